import { closeSync, fstatSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fromWholeCharacter, gapNotice, HEAD_BYTES, readGap, readRange } from './read-log.ts';

export const LOG_CAP_BYTES = 8 * 1024 * 1024;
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
    if (size <= LOG_CAP_BYTES) return;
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
