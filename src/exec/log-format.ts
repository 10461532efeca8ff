// A log that exceeds its limit consists of its first HEAD_BYTES, a notice of the bytes left out, and the newest output.
import { readSync } from 'node:fs';

export const HEAD_BYTES = 256 * 1024;

interface Gap {
  leftOut: number;
  /** The offset in the file at which the output continues. */
  tailStart: number;
}

export function gapNotice(leftOut: number): string {
  return `\n[… ${leftOut} bytes left out of this log …]\n`;
}

export function readGap(fd: number): Gap {
  const text = readRange(fd, HEAD_BYTES, HEAD_BYTES + 80).toString();
  const leftOut = Number(/\d+/.exec(text)?.[0]);
  const notice = gapNotice(leftOut);
  return leftOut > 0 && text.startsWith(notice)
    ? { leftOut, tailStart: HEAD_BYTES + Buffer.byteLength(notice) }
    : { leftOut: 0, tailStart: HEAD_BYTES };
}

export function readRange(fd: number, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, end - start));
  return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, start));
}

/** Drops the leading bytes of a UTF-8 character that was cut in two. */
export function fromWholeCharacter(bytes: Buffer): Buffer {
  let start = 0;
  while (start < 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
  return bytes.subarray(start);
}
