import type { Comment, PatchLine, ReviewFile } from '../../api/index.ts';
import { type Line, patternFor, wrap } from '../model/text.ts';
import { changedWords, type Stretch } from './changed-words.ts';
import { codeRows, commentRows, headingRows } from './rows.ts';

/** The notices above the files are file -1, and a file's heading is its line -1. */
export interface Place {
  file: number;
  line: number;
}

/** A row on the screen. A place takes several if it is long, or has a comment. */
export interface Row {
  text: Line;
  comment?: Comment;
}

interface Block {
  file: ReviewFile['patch'];
  first: number;
  lines: PatchLine[];
  changed: Map<PatchLine, Stretch[]>;
}

export const TOP: Place = { file: -1, line: -1 };
/** This is more than the files that a tall screen shows at once. */
const MAX_CACHED_BLOCKS = 80;
const MAX_CODE_LENGTH = 300;

const keyOf = ({ file, line }: Place): string => `${file} ${line}`;

/** A lane's diff as one long text, of which only the rows that are asked for are ever read or laid out. */
export class DiffDocument {
  notices: readonly Line[] = [];
  private comments: readonly Comment[] = [];
  private commentsAt = new Map<string, Comment[]>();
  private blocks: Block[] = [];
  /** One key asks for the same rows several times. They are forgotten with their block. */
  private readonly laidOut = new WeakMap<PatchLine, { key: string; rows: Line[] }>();

  constructor(
    readonly files: readonly ReviewFile[],
    /** The paths of the files that the user has folded or unfolded. */
    private readonly toggled: Set<string>,
  ) {}

  isFolded(file: ReviewFile): boolean {
    return (file.kind !== null) !== this.toggled.has(file.patch.path);
  }

  setFolded(file: ReviewFile, isFolded: boolean): void {
    if (isFolded === (file.kind !== null)) this.toggled.delete(file.patch.path);
    else this.toggled.add(file.patch.path);
  }

  /** Returns the index of the last line that shows of a file. */
  lastLineOf(index: number): number {
    const file = this.files[index];
    return !file || this.isFolded(file) ? -1 : file.patch.length - 1;
  }

  get end(): Place {
    const file = this.files.length - 1;
    return { file, line: this.lastLineOf(file) };
  }

  neighbour({ file, line }: Place, direction: 1 | -1): Place | undefined {
    if (direction < 0 ? line >= 0 : line < this.lastLineOf(file)) return { file, line: line + direction };
    const next = file + direction;
    if (next < TOP.file || next >= this.files.length) return undefined;
    return { file: next, line: direction < 0 ? this.lastLineOf(next) : -1 };
  }

  /** Returns the first changed line of the next hunk in a direction. A file with no hunk in sight counts as one. */
  nextHunk(from: Place, direction: 1 | -1): Place | undefined {
    for (let file = Math.max(0, from.file); this.files[file]; file += direction) {
      const starts = this.lastLineOf(file) < 0 ? [-1] : (this.files[file]?.patch.hunks ?? []);
      const isAhead = (line: number): boolean => (file - from.file || line - from.line) * direction > 0;
      const line = direction > 0 ? starts.find(isAhead) : starts.findLast(isAhead);
      if (line !== undefined) return { file, line };
    }
    return undefined;
  }

  /** Returns the next name or line that has the text, going round at the end. Folded files are searched too. */
  nextMatch(query: string, from: Place, direction: 1 | -1): Place | undefined {
    const pattern = patternFor(query);
    const count = this.files.length;
    const first = Math.max(0, from.file);
    for (let step = 0; count > 0 && step <= count; step++) {
      const file = (first + step * direction + count) % count;
      const patch = this.files[file]?.patch;
      if (!patch) continue;
      const isOwn = step === 0 && file === from.file;
      const start = isOwn ? from.line + direction : direction > 0 ? -1 : patch.length;
      const hasName = (direction > 0 ? start < 0 : start >= -1) && pattern.test(patch.path);
      if (hasName && direction > 0) return { file, line: -1 };
      const [match] = patch.search(pattern, start, direction);
      if (match || hasName) return { file, line: match?.[0] ?? -1 };
    }
    return undefined;
  }

  lineAt(place: Place): PatchLine | undefined {
    const block = this.blockAt(place);
    return block?.lines[place.line - block.first];
  }

  rowsAt(place: Place, width: number, query: string): Row[] {
    const comments = (this.commentsAt.get(keyOf(place)) ?? []).flatMap((comment) =>
      commentRows(comment, width, place.file < 0).map((text) => ({ text, comment })),
    );
    return [...this.ownRowsAt(place, width, query).map((text) => ({ text })), ...comments];
  }

  /** Returns the comment that a place has, or else an empty one for it. */
  commentFor(place: Place): Comment {
    const path = this.files[place.file]?.patch.path ?? null;
    const line = this.lineAt(place);
    const isCode = line && line.sign !== '@' && line.sign !== '\\';
    const at = keyOf(isCode ? place : { file: place.file, line: -1 });
    const existing = this.commentsAt.get(at)?.find((comment) => comment.path === path);
    return existing ?? { path, line: isCode ? anchorOf(line) : null, text: '' };
  }

  commentCountOf({ patch }: ReviewFile): number {
    return this.comments.filter(({ path }) => path === patch.path).length;
  }

  setComments(comments: readonly Comment[]): void {
    if (JSON.stringify(comments) === JSON.stringify(this.comments)) return;
    this.comments = comments;
    this.commentsAt = new Map();
    for (const comment of comments) {
      const key = keyOf(this.findPlace(comment));
      this.commentsAt.set(key, [...(this.commentsAt.get(key) ?? []), comment]);
    }
  }

  /** A comment whose line is not in this diff goes among the notices, so that every comment can be seen and changed. */
  private findPlace({ path, line }: Comment): Place {
    const file = this.files.findIndex(({ patch }) => patch.path === path);
    if (!line) return { file, line: -1 };
    for (const [index, each] of this.files[file]?.patch.search(patternFor(line.code)) ?? []) {
      const { number, code, isRemoved } = anchorOf(each);
      if (each.sign !== '\\' && number === line.number && code === line.code && isRemoved === line.isRemoved)
        return { file, line: index };
    }
    return TOP;
  }

  private ownRowsAt(place: Place, width: number, query: string): Line[] {
    const file = this.files[place.file];
    if (!file) return this.notices.flatMap((notice) => wrap(notice, width));
    const line = this.lineAt(place);
    if (!line) return headingRows(file, this.isFolded(file), width, query);
    const digits = Math.max(2, String(file.patch.highestNumber).length);
    const key = `${width} ${digits} ${query}`;
    const known = this.laidOut.get(line);
    if (known?.key === key) return known.rows;
    const rows = codeRows(line, { width, digits, query, changed: this.blockAt(place)?.changed.get(line) });
    this.laidOut.set(line, { key, rows });
    return rows;
  }

  private blockAt(place: Place): Block | undefined {
    const file = this.files[place.file]?.patch;
    if (!file || place.line < 0) return undefined;
    const holds = (block: Block): boolean => block.file === file && place.line - block.first in block.lines;
    const cached = this.blocks.find(holds);
    if (cached) return cached;
    const { first, lines } = file.linesAround(place.line);
    this.blocks = [{ file, first, lines, changed: changedWords(lines) }, ...this.blocks.slice(0, MAX_CACHED_BLOCKS)];
    return this.blocks[0];
  }
}

function anchorOf({ sign, text, oldNumber, newNumber }: PatchLine): NonNullable<Comment['line']> {
  return {
    number: sign === '-' ? oldNumber : newNumber,
    code: text.slice(0, MAX_CODE_LENGTH),
    isRemoved: sign === '-',
  };
}
