import { closeSync, fstatSync, openSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { codeOf } from '../support/errors.ts';
import { fromWholeCharacter, gapNotice, HEAD_BYTES, readGap, readRange } from './log-format.ts';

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
