import { type Line, patternFor, span, textOf, wrap } from './text.ts';

export interface Viewport {
  width: number;
  height: number;
}

/** What the keys that scroll and search act on. */
export interface Pane {
  readonly viewport: Viewport;
  readonly query: string;
  /** Moves the cursor, or scrolls where there is none. */
  move(by: number): void;
  scroll(by: number): void;
  search(query: string): void;
  nextMatch(by: number): void;
  endSearch(): void;
}

/** The part of a text that is in sight. */
export interface Page {
  rows: Line[];
  /** Where the reader is, such as "1-20 of 80" or "match 2 of 5". It is empty when there is nothing to say. */
  position: string;
  query: string;
  isFollowing: boolean;
}

interface Wrapped {
  from: [lines: readonly Line[], width: number, query: string];
  rows: Line[];
  /** The row on which each line that matches the query starts. */
  matches: number[];
}

/** Returns the first row in sight of a list, moved no further from `top` than it takes to show the row at `index`. */
export function scrolledTo(
  index: number,
  { top, height, length }: Record<'top' | 'height' | 'length', number>,
): number {
  return Math.max(0, index - height + 1, Math.min(top, index, length - height));
}

/** Scrolls and searches a text. A text that grows is followed, and is frozen while the user reads further up. */
export class Pager implements Pane {
  viewport: Viewport = { width: 80, height: 10 };
  query = '';
  private top = 0;
  private match = -1;
  private frozen: readonly Line[] | undefined;
  private wrapped: Wrapped | undefined;

  constructor(
    /** When `last` is given, the source may return only that many of its last lines. */
    private readonly source: (width: number, last?: number) => readonly Line[],
    readonly grows = false,
  ) {}

  get isFollowing(): boolean {
    return this.grows && !this.frozen;
  }

  /** Returns the page for a pane of this size, and remembers the size for the keys that scroll. */
  pageFor(viewport: Viewport): Page {
    this.viewport = viewport;
    return { rows: this.visibleRows(), position: this.position(), query: this.query, isFollowing: this.isFollowing };
  }

  private visibleRows(): Line[] {
    const { width, height } = this.viewport;
    if (height < 1) return [];
    if (!this.isFollowing) return this.layout().rows.slice(this.clamp(this.top), this.clamp(this.top) + height);
    // Only the end is laid out, so that a noisy log costs no more than a quiet one.
    const last = this.source(width, height).slice(-height);
    return last.flatMap((each) => wrap(each, width)).slice(-height);
  }

  private position(): string {
    if (this.isFollowing) return '';
    const { rows, matches } = this.layout();
    const end = Math.min(rows.length, this.clamp(this.top) + this.viewport.height);
    if (this.query) return matches.length > 0 ? `match ${this.match + 1} of ${matches.length}` : 'no match';
    return rows.length > this.viewport.height ? `${this.clamp(this.top) + 1}-${end} of ${rows.length}` : '';
  }

  scroll(by: number): void {
    this.freeze();
    this.top = this.clamp(this.clamp(this.top) + by);
    if (this.grows && !this.query && this.top === this.clamp(Infinity)) this.follow();
  }

  move(by: number): void {
    this.scroll(by);
  }

  endSearch(): void {
    this.follow();
  }

  follow(): void {
    this.query = '';
    this.frozen = undefined;
  }

  /** Goes to the nearest match: the newest one in a log, and elsewhere the first from the current row on. */
  search(query: string): void {
    this.freeze();
    this.query = query;
    const { matches } = this.layout();
    const ahead = Math.max(
      0,
      matches.findIndex((row) => row >= this.top),
    );
    this.match = this.grows ? matches.length - 1 : ahead;
    this.nextMatch(0);
  }

  nextMatch(by: number): void {
    const { matches } = this.layout();
    if (matches.length === 0) return;
    this.match = (this.match + by + matches.length) % matches.length;
    this.top = this.clamp((matches[this.match] ?? 0) - Math.floor(this.viewport.height / 3));
  }

  private freeze(): void {
    if (!this.isFollowing) return;
    this.frozen = this.source(this.viewport.width);
    this.top = this.clamp(Infinity);
  }

  private clamp(top: number): number {
    return Math.max(0, Math.min(top, this.layout().rows.length - this.viewport.height));
  }

  private layout(): Wrapped {
    const from: Wrapped['from'] = [this.frozen ?? this.source(this.viewport.width), this.viewport.width, this.query];
    if (this.wrapped?.from.every((part, index) => part === from[index])) return this.wrapped;
    const [lines, width, query] = from;
    const rows: Line[] = [];
    const matches: number[] = [];
    for (const each of lines) {
      const isMatch = query !== '' && textOf(each).toLowerCase().includes(query.toLowerCase());
      if (isMatch) matches.push(rows.length);
      rows.push(...wrap(isMatch ? highlight(each, query) : each, width));
    }
    this.wrapped = { from, rows, matches };
    return this.wrapped;
  }
}

/** Marks each place where `query` occurs, in any letter case. */
function highlight(spans: Line, query: string): Line {
  const pattern = patternFor(query);
  return spans.flatMap((each) => {
    const pieces = each.text.split(pattern);
    if (pieces.length === 1) return each;
    return pieces.map((piece, index) => (index % 2 ? span(piece, 'inverse') : span(piece, ...each.styles)));
  });
}
