import { highlight, wrap } from '../text/fit.ts';
import { type Line, textOf } from '../text/line.ts';

interface Viewport {
  width: number;
  height: number;
}

interface Wrapped {
  from: [lines: readonly Line[], width: number, query: string];
  rows: Line[];
  /** The row on which each line that matches the query starts. */
  hits: number[];
}

/** Scrolls and searches a text. One that grows is followed, and held still while a person reads further up. */
export class Pager {
  viewport: Viewport = { width: 80, height: 10 };
  query = '';
  private top = 0;
  private hit = -1;
  private held: readonly Line[] | undefined;
  private wrapped: Wrapped | undefined;

  constructor(
    /** Given a number, it may leave out all but that many last lines. */
    private readonly source: (last?: number) => readonly Line[],
    readonly grows = false,
  ) {}

  get isFollowing(): boolean {
    return this.grows && !this.held;
  }

  visible(): Line[] {
    const { width, height } = this.viewport;
    if (!this.isFollowing) return this.layOut().rows.slice(this.clamp(this.top), this.clamp(this.top) + height);
    // Only the end is laid out, so that a noisy log costs no more than a quiet one.
    const last = this.source(height).slice(-height);
    return last.flatMap((each) => wrap(each, width)).slice(-height);
  }

  /** Where in the text the reader is, in words. */
  position(): string {
    if (this.isFollowing) return '';
    const { rows, hits } = this.layOut();
    const end = Math.min(rows.length, this.clamp(this.top) + this.viewport.height);
    if (this.query) return hits.length > 0 ? `match ${this.hit + 1} of ${hits.length}` : 'no match';
    return rows.length > this.viewport.height ? `${this.clamp(this.top) + 1}-${end} of ${rows.length}` : '';
  }

  scroll(by: number): void {
    this.hold();
    this.top = this.clamp(this.clamp(this.top) + by);
    if (this.grows && !this.query && this.top === this.clamp(Infinity)) this.follow();
  }

  follow(): void {
    this.query = '';
    this.held = undefined;
  }

  /** Goes to the nearest match: in a log the newest, elsewhere the first from here on. */
  search(query: string): void {
    this.hold();
    this.query = query;
    const { hits } = this.layOut();
    const ahead = Math.max(
      0,
      hits.findIndex((row) => row >= this.top),
    );
    this.hit = this.grows ? hits.length - 1 : ahead;
    this.nextMatch(0);
  }

  nextMatch(by: number): void {
    const { hits } = this.layOut();
    if (hits.length === 0) return;
    this.hit = (this.hit + by + hits.length) % hits.length;
    this.top = this.clamp((hits[this.hit] ?? 0) - Math.floor(this.viewport.height / 3));
  }

  private hold(): void {
    if (!this.isFollowing) return;
    this.held = this.source();
    this.top = this.clamp(Infinity);
  }

  private clamp(top: number): number {
    return Math.max(0, Math.min(top, this.layOut().rows.length - this.viewport.height));
  }

  private layOut(): Wrapped {
    const from: Wrapped['from'] = [this.held ?? this.source(), this.viewport.width, this.query];
    if (this.wrapped?.from.every((part, index) => part === from[index])) return this.wrapped;
    const [lines, width, query] = from;
    const rows: Line[] = [];
    const hits: number[] = [];
    for (const each of lines) {
      const isHit = query !== '' && textOf(each).toLowerCase().includes(query.toLowerCase());
      if (isHit) hits.push(rows.length);
      rows.push(...wrap(isHit ? highlight(each, query) : each, width));
    }
    this.wrapped = { from, rows, hits };
    return this.wrapped;
  }
}
