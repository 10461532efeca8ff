const KEPT_AT_START = 1_100_000;
const KEPT_AT_END = 100_000;

/** An answer that arrives in pieces. It is whole up to about 1 MB; past that, only its middle is lost. */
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
    const room = KEPT_AT_START - this.#start.length;
    this.#length += piece.length;
    this.#start += piece.slice(0, room);
    this.#end += piece.slice(room);
    if (this.#end.length > 2 * KEPT_AT_END) this.#end = this.#end.slice(-KEPT_AT_END);
  }

  toString(): string {
    const lost = this.#length - this.#start.length - this.#end.length;
    return `${this.#start}${lost ? `\n[… ${lost} characters left out …]\n` : ''}${this.#end}`.trim();
  }
}
