import { StringDecoder } from 'node:string_decoder';
import { fromWholeCharacter } from './log.ts';

const LF = 0x0a;
const MAX_LINE_BYTES = 8 * 1024 * 1024;

/** Keeps the start and the end of a stream of any length, in a fixed amount of memory. */
export class Excerpt {
  readonly #headBytes: number;
  readonly #kept: Buffer;
  #total = 0;

  constructor(headBytes: number, tailBytes: number) {
    this.#headBytes = headBytes;
    this.#kept = Buffer.allocUnsafe(headBytes + tailBytes);
  }

  add(chunk: Buffer): void {
    const kept = this.#kept;
    const fitted = this.#total < kept.length ? chunk.copy(kept, this.#total) : 0;
    this.#total += chunk.length;
    const rest = chunk.subarray(Math.max(fitted, chunk.length - (kept.length - this.#headBytes)));
    if (rest.length === 0) return;
    kept.copyWithin(this.#headBytes, this.#headBytes + rest.length);
    rest.copy(kept, kept.length - rest.length);
  }

  text(): string {
    const leftOut = this.#total - this.#kept.length;
    if (leftOut <= 0) return this.#kept.toString('utf8', 0, this.#total);
    const head = new StringDecoder('utf8').write(this.#kept.subarray(0, this.#headBytes));
    const tail = fromWholeCharacter(this.#kept.subarray(this.#headBytes)).toString();
    return head ? `${head}\n[… ${leftOut} bytes left out …]\n${tail}` : tail;
  }
}

/**
 * Splits a stream into lines, and skips overlong ones. `node:readline` does not suit, because it has no length limit
 * and also splits at CR, which may be inside a line.
 */
export function splitLines(onLine: (line: string) => void): { add(chunk: Buffer): void; end(): void } {
  let parts: Buffer[] = [];
  let length = 0;

  const hold = (part: Buffer): void => {
    length += part.length;
    if (length > MAX_LINE_BYTES) parts = [];
    else parts.push(part);
  };
  const release = (): void => {
    const line = length > MAX_LINE_BYTES ? undefined : Buffer.concat(parts).toString();
    parts = [];
    length = 0;
    if (line !== undefined) onLine(line);
  };

  return {
    add(chunk) {
      const first = chunk.indexOf(LF);
      const last = chunk.lastIndexOf(LF);
      if (first >= 0) {
        hold(chunk.subarray(0, first));
        release();
      }
      if (last > first) {
        for (const line of chunk.toString('utf8', first + 1, last).split('\n')) onLine(line);
      }
      hold(chunk.subarray(last + 1));
    },
    end() {
      if (length > 0) release();
    },
  };
}
