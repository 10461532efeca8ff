const HEAD_LENGTH = 1_100_000;
const TAIL_LENGTH = 100_000;

/** Collects a response that arrives in pieces. Beyond about 1 MB, the middle is dropped to bound memory. */
export class ResponseText {
  #start = '';
  #end = '';
  #length = 0;

  static of(whole: string): string {
    const text = new ResponseText();
    text.add(whole);
    return text.toString();
  }

  add(piece: string): void {
    const room = HEAD_LENGTH - this.#start.length;
    this.#length += piece.length;
    this.#start += piece.slice(0, room);
    this.#end += piece.slice(room);
    if (this.#end.length > 2 * TAIL_LENGTH) this.#end = this.#end.slice(-TAIL_LENGTH);
  }

  toString(): string {
    const lost = this.#length - this.#start.length - this.#end.length;
    return `${this.#start}${lost ? `\n[… ${lost} characters left out …]\n` : ''}${this.#end}`.trim();
  }
}
