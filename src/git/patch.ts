import { closeSync, readSync } from 'node:fs';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Treeish } from '../domain/ids.ts';
import { openNamelessFile } from '../support/files.ts';
import { DIFF_TREE } from './changes.ts';
import type { Git } from './git.ts';

// A patch to read on screen. It stays in a temporary file, and memory holds only an index and the lines in sight.

export interface PatchLine {
  /** `@` starts a hunk, and `\` is git's remark on a missing line break. */
  sign: ' ' | '+' | '-' | '@' | '\\';
  text: string;
  /** The bytes that were cut from the end of a very long line. */
  omitted: number;
  /** A line that one side lacks has the number of that side's next line. */
  oldNumber: number;
  newNumber: number;
}

/** Consecutive lines of one file, which are read together. */
interface Block extends Pick<PatchLine, 'omitted' | 'oldNumber' | 'newNumber'> {
  /** The index of its first line among the file's. */
  index: number;
  start: number;
  end: number;
}

const MAX_LINE_BYTES = 10_000;
const BLOCK_LINES = 400;
const BLOCK_BYTES = 64 * 1024;
/** This much of a line tells what kind it is. */
const HEAD_BYTES = 64;
const CHUNK_BYTES = 512 * 1024;
const POLL_MS = 20;
const HUNK_HEADER = /^@@ -(\d+)\S* \+(\d+)/;

/** One file's part of a patch. */
export class FilePatch {
  isBinary = false;
  added = 0;
  removed = 0;
  /** The number of lines, including the hunks' headers. */
  length = 0;
  highestNumber = 0;
  /** The index of the first changed line in each hunk. */
  readonly hunks: number[] = [];
  readonly blocks: Block[] = [];

  constructor(
    private readonly file: number,
    readonly status: 'A' | 'D' | 'M' | 'R' | 'T',
    readonly path: string,
    readonly oldPath: string,
    /** Git's mode on each side, such as `100644`. */
    readonly modes: readonly [old: string, new: string],
    /** The id of the new content. */
    readonly blob: string,
  ) {}

  /** Returns the lines around the one at `index`, with the index of the first. */
  linesAround(index: number): { first: number; lines: PatchLine[] } {
    const block = this.blocks.findLast((each) => each.index <= index);
    return { first: block?.index ?? 0, lines: block ? linesOf(block, this.textOf(block)) : [] };
  }

  /** Yields the lines that contain `pattern` with their indexes, from the line at `from` in either direction. */
  *search(pattern: RegExp, from = 0, direction: 1 | -1 = 1): Generator<[number, PatchLine]> {
    const inOrder = <T>(items: T[]): T[] => (direction > 0 ? items : items.toReversed());
    for (const block of inOrder(this.blocks)) {
      if (direction > 0 ? block.index + BLOCK_LINES <= from : block.index > from) continue;
      const text = this.textOf(block);
      if (!pattern.test(text)) continue;
      for (const [offset, line] of inOrder([...linesOf(block, text).entries()])) {
        const index = block.index + offset;
        if ((index - from) * direction >= 0 && line.sign !== '@' && pattern.test(line.text)) yield [index, line];
      }
    }
  }

  private textOf({ start, end }: Block): string {
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.toString('utf8', 0, readSync(this.file, bytes, 0, bytes.length, start));
  }
}

export interface Patch {
  /** Their lines and counts fill in while git writes them. */
  files: FilePatch[];
  /** Settles when all lines are there, or when git has failed. */
  complete: Promise<void>;
  /** Frees the temporary file. No line can be read afterwards. */
  close(): void;
}

/** With `asText`, the patch has only those paths, and has their lines even if git takes them for binary. */
export async function openPatch(git: Git, from: Treeish, to: Treeish, asText: readonly string[] = []): Promise<Patch> {
  const closing = new AbortController();
  const plain = git.in(git.cwd, {}, ['diff.suppressBlankEmpty=false']).withSignal(closing.signal);
  const flags = [...DIFF_TREE, '--find-renames', ...(asText.length > 0 ? ['--text'] : [])];
  const range = [from, to, '--', ...asText.map((path) => `:(literal)${path}`)];
  const fields = await plain.fields([...flags, '--raw', '-z', ...range]);
  const file = openNamelessFile();
  const files = filesIn(fields, file);
  const writing = plain.output([...flags, '--patch', ...range], { outputFile: file });
  const complete = forEachLine(growing(file, writing, closing.signal), indexer(files));
  // A patch may be closed before anyone has waited for it.
  complete.catch(() => {});
  const close = (): void => {
    if (!closing.signal.aborted) closeSync(file);
    closing.abort();
  };
  return { files, complete, close };
}

function filesIn(rawFields: readonly string[], file: number): FilePatch[] {
  const files: FilePatch[] = [];
  for (let at = 0; at < rawFields.length; at++) {
    const [oldMode = '', newMode = '', , blob = '', letters = ''] = (rawFields[at] ?? '').slice(1).split(' ');
    const status = letters[0] as FilePatch['status'];
    const oldPath = rawFields[++at] ?? '';
    const path = status === 'R' ? (rawFields[++at] ?? '') : oldPath;
    files.push(new FilePatch(file, status, path, oldPath, [oldMode, newMode], blob));
  }
  return files;
}

/** Yields a file's bytes as they arrive, until its writer has ended. */
async function* growing(file: number, writing: Promise<unknown>, signal: AbortSignal): AsyncGenerator<Buffer> {
  const bytes = Buffer.allocUnsafe(CHUNK_BYTES);
  const ended = Promise.allSettled([writing]).then(() => true);
  for (let offset = 0, hasEnded = false; ; await nextTurn()) {
    signal.throwIfAborted();
    const length = readSync(file, bytes, 0, bytes.length, offset);
    offset += length;
    if (length > 0) yield bytes.subarray(0, length);
    else if (hasEnded) return void (await writing);
    else hasEnded = await Promise.race([ended, sleep(POLL_MS, false)]);
  }
}

/** Takes the start of a line, the offset of its first byte and that of its line break. */
type LineVisitor = (head: string, start: number, end: number) => void;

/** Node's `readline` would also end a line at a carriage return, and would hold the whole of a long one. */
async function forEachLine(chunks: AsyncIterable<Buffer>, visit: LineVisitor): Promise<void> {
  let [head, start, offset] = ['', 0, 0];
  for await (const chunk of chunks) {
    const text = chunk.toString('latin1');
    for (let from = 0, end = 0; end >= 0; from = end + 1) {
      end = text.indexOf('\n', from);
      if (head.length < HEAD_BYTES) head += text.slice(from, end < 0 ? undefined : end);
      if (end < 0) break;
      visit(head, start, offset + end);
      head = '';
      start = offset + end + 1;
    }
    offset += text.length;
  }
}

/** Returns a visitor that counts each file's lines, and notes where they are. */
function indexer(files: readonly FilePatch[]): LineVisitor {
  // Git prints a change of type as a deletion and then an addition.
  const sections = files.flatMap((file) => (file.status === 'T' ? [file, file] : [file])).values();
  const numbers = { oldNumber: 0, newNumber: 0 };
  let file: FilePatch | undefined;
  let block: Block | undefined;
  let place: 'header' | 'context' | 'change' = 'header';

  return (head, start, end) => {
    const sign = head[0];
    if (sign === 'd' && head.startsWith('diff --git '))
      [file, block, place] = [sections.next().value, undefined, 'header'];
    if (!file) return;
    if (sign === '@') place = 'context';
    if (place === 'header') {
      file.isBinary ||= head.startsWith('Binary files ');
      return;
    }

    if (!block || block.omitted || file.length - block.index >= BLOCK_LINES || start - block.start >= BLOCK_BYTES) {
      block = { index: file.length, start, end, omitted: 0, ...numbers };
      file.blocks.push(block);
    }
    block.end = Math.min(end, start + MAX_LINE_BYTES);
    block.omitted = end - block.end;
    if (sign === '+') file.added++;
    if (sign === '-') file.removed++;
    if (place === 'context' && (sign === '+' || sign === '-')) {
      file.hunks.push(file.length);
      place = 'change';
    }
    file.length++;
    advance(numbers, head);
    file.highestNumber = Math.max(file.highestNumber, numbers.oldNumber - 1, numbers.newNumber - 1);
  };
}

/** Moves the line numbers past one line of a patch. */
function advance(numbers: Pick<PatchLine, 'oldNumber' | 'newNumber'>, line: string): void {
  const sign = line[0];
  if (sign === ' ' || sign === '-') numbers.oldNumber++;
  if (sign === ' ' || sign === '+') numbers.newNumber++;
  if (sign !== '@') return;
  const [, oldStart, newStart] = HUNK_HEADER.exec(line) ?? [];
  Object.assign(numbers, { oldNumber: Number(oldStart), newNumber: Number(newStart) });
}

function linesOf({ oldNumber, newNumber, omitted }: Block, text: string): PatchLine[] {
  const numbers = { oldNumber, newNumber };
  return text.split('\n').map((line, index, all) => {
    const sign = line[0] as PatchLine['sign'];
    const parsed = { sign, text: line.slice(1), omitted: index === all.length - 1 ? omitted : 0, ...numbers };
    advance(numbers, line);
    return parsed;
  });
}
