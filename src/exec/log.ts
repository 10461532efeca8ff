import { closeSync, fstatSync, mkdirSync, openSync, readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { codeOf } from '../support/errors.ts';

export const MAX_LOG_BYTES = 8 * 1024 * 1024;
const TAIL_BYTES = 1024 * 1024;

export interface Log {
  /** The data is in the file when this returns. Throws the system's error, such as `ENOSPC`. */
  write(data: string | Uint8Array): void;
  close(): void;
}

/** Opens a log for appending. Only its owner can read it, and its middle is dropped when it exceeds the size limit. */
export function openLog(file: string): Log {
  const open = (): number => {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    return openSync(file, 'a+', 0o600);
  };
  let fd: number | undefined = open();

  const close = (): void => {
    if (fd !== undefined) closeSync(fd);
    fd = undefined;
  };
  const append = (data: string | Uint8Array): void => {
    // Another writer may have compacted the log, which replaces the file.
    if (fd !== undefined && fstatSync(fd).nlink === 0) close();
    fd ??= open();
    writeFileSync(fd, data);
    const { size } = fstatSync(fd);
    if (size <= MAX_LOG_BYTES) return;
    compact(file, fd, size);
    close();
  };

  return {
    write(data) {
      try {
        append(data);
      } catch (error) {
        // The system's error for a write does not name the file.
        if (error instanceof Error) error.message = `Cannot write the log ${file}: ${error.message}`;
        throw error;
      }
    },
    close,
  };
}

export function appendLog(file: string, text: string): void {
  const log = openLog(file);
  try {
    log.write(text);
  } finally {
    log.close();
  }
}

/** Drops the middle of a log. The file is replaced atomically, so neither a reader nor a crash can see half of it. */
function compact(file: string, fd: number, size: number): void {
  const { leftOut, tailStart } = readGap(fd);
  const tail = fromWholeCharacter(readRange(fd, size - TAIL_BYTES, size));
  const notice = gapNotice(leftOut + size - tailStart - tail.length);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, readRange(fd, 0, HEAD_BYTES), { mode: 0o600 });
    for (const part of [notice, tail]) writeFileSync(draft, part, { flag: 'a' });
    renameSync(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

// A log that exceeds its limit consists of its first HEAD_BYTES, a notice of the bytes left out, and the newest output.

const HEAD_BYTES = 256 * 1024;

/** Returns the end of a log, or an empty string if the file does not exist. */
export function readLogTail(file: string, maxBytes: number): string {
  return withLog(file, (fd, size) => fromWholeCharacter(readRange(fd, Math.max(0, size - maxBytes), size)).toString());
}

/** Follows a log. Each `read` returns what was added since the previous one. The file need not exist yet. */
export function followLog(file: string): { read(): string } {
  // The position counts every byte ever written, including those dropped since, so that compaction does not move it.
  let position = 0;
  const decoder = new StringDecoder('utf8');

  const readNew = (fd: number, size: number): string => {
    const { leftOut, tailStart } = readGap(fd);
    const shift = HEAD_BYTES + leftOut - tailStart;
    const take = (start: number, end: number): string => {
      const bytes = readRange(fd, start, end);
      position += bytes.length;
      return decoder.write(bytes);
    };

    if (position > size + shift) {
      // The log was deleted and started again.
      position = 0;
      decoder.end();
    }
    let text = position < HEAD_BYTES ? take(position, Math.min(size, HEAD_BYTES)) : '';
    if (position < HEAD_BYTES) return text;
    const missed = HEAD_BYTES + leftOut - position;
    if (missed > 0) {
      decoder.end();
      text += gapNotice(missed);
      position += missed;
    }
    return text + take(position - shift, size);
  };

  return { read: () => withLog(file, readNew) };
}

function withLog(file: string, read: (fd: number, size: number) => string): string {
  let fd: number;
  try {
    fd = openSync(file, 'r');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return '';
    throw error;
  }
  try {
    return read(fd, fstatSync(fd).size);
  } finally {
    closeSync(fd);
  }
}

interface Gap {
  leftOut: number;
  /** The offset in the file at which the output continues. */
  tailStart: number;
}

function gapNotice(leftOut: number): string {
  return `\n[… ${leftOut} bytes left out of this log …]\n`;
}

function readGap(fd: number): Gap {
  const text = readRange(fd, HEAD_BYTES, HEAD_BYTES + 80).toString();
  const leftOut = Number(/\d+/.exec(text)?.[0]);
  const notice = gapNotice(leftOut);
  return leftOut > 0 && text.startsWith(notice)
    ? { leftOut, tailStart: HEAD_BYTES + Buffer.byteLength(notice) }
    : { leftOut: 0, tailStart: HEAD_BYTES };
}

function readRange(fd: number, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, end - start));
  return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, start));
}

/** Drops the leading bytes of a UTF-8 character that was cut in two. */
export function fromWholeCharacter(bytes: Buffer): Buffer {
  let start = 0;
  while (start < 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
  return bytes.subarray(start);
}
