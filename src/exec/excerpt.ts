import { StringDecoder } from 'node:string_decoder';
import { fromWholeCharacter } from './log-format.ts';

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
