import type { Comment, ReviewFile } from '../../api/index.ts';
import { type Pane, scrolledTo, type Viewport } from '../model/pager.ts';
import { type Line, span } from '../model/text.ts';
import { DiffDocument, type Place, type Row, TOP } from './document.ts';
import { fileRow } from './rows.ts';

/** One row of a place. */
interface Position extends Place {
  row: number;
}

/** The cursor keeps this many rows in sight ahead of it. */
const MARGIN = 2;

const compare = (a: Position, b: Position): number => a.file - b.file || a.line - b.line || a.row - b.row;
const earlier = (a: Position, b: Position): Position => (compare(a, b) < 0 ? a : b);
const later = (a: Position, b: Position): Position => (compare(a, b) > 0 ? a : b);
const startOf = (place: Place): Position => ({ ...place, row: 0 });

/** Moves a cursor through a diff. Positions are relative to files and lines, so nothing out of sight is laid out. */
export class DiffPane implements Pane {
  viewport: Viewport = { width: 80, height: 10 };
  query = '';
  /** Set once the user has moved or commented, after which the diff must not change under them. */
  isInUse = false;
  document = new DiffDocument([], new Set());
  cursor = startOf(TOP);
  private hasMatch = false;
  private top = startOf(TOP);
  private firstListed = 0;

  get file(): ReviewFile | undefined {
    return this.document.files[this.cursor.file];
  }

  /** Shows another version of the diff, from its top or at the same file if it still has that. */
  show(document: DiffDocument, keepsPlace: boolean): void {
    const carry = (position: Position): Position => {
      const path = keepsPlace ? this.document.files[position.file]?.patch.path : undefined;
      const file = document.files.findIndex(({ patch }) => patch.path === path);
      return file < 0 ? startOf(TOP) : { ...position, file };
    };
    [this.cursor, this.top, this.document] = [carry(this.cursor), carry(this.top), document];
    // The cursor starts on the first change, unless that could scroll the notices out of sight.
    const first = keepsPlace ? undefined : document.nextHunk(TOP, 1);
    if (first && compare(startOf(first), this.step(this.top, this.viewport.height / 2)) <= 0)
      this.cursor = startOf(first);
    // The search may have been made before all lines were there.
    if (this.query && !this.hasMatch) this.nextMatch(1);
  }

  /** Returns the rows for a pane of this size, and remembers the size for the keys that scroll. */
  rowsFor(viewport: Viewport): Line[] {
    this.viewport = viewport;
    this.settle();
    const rows: Line[] = [];
    for (const [position, { text }] of this.walk(this.top, 1)) {
      if (rows.length >= viewport.height) break;
      rows.push([compare(position, this.cursor) === 0 ? span('▸', 'cyan', 'bold', 'inverse') : span(' '), ...text]);
    }
    return rows;
  }

  /** Returns the rows of the file list, scrolled no further than it takes to show the cursor's file. */
  fileRows(width: number, height: number): Line[] {
    const { document, cursor } = this;
    const { length } = document.files;
    this.firstListed = scrolledTo(Math.max(0, cursor.file), { top: this.firstListed, height, length });
    return document.files
      .slice(this.firstListed, this.firstListed + height)
      .map((file) => fileRow(file, { isSelected: file === this.file, comments: document.commentCountOf(file) }, width));
  }

  get position(): string {
    const { cursor, document, query, hasMatch } = this;
    if (query && !hasMatch) return 'no match';
    if (!this.file) return '';
    const { hunks } = this.file.patch;
    const hunk = Math.max(1, hunks.findLastIndex((start) => start <= cursor.line) + 1);
    const ofHunks = hunks.length > 1 && !document.isFolded(this.file) ? `, hunk ${hunk} of ${hunks.length}` : '';
    return `file ${cursor.file + 1} of ${document.files.length}${ofHunks}`;
  }

  move(by: number): void {
    this.goTo(this.step(this.cursor, by), Math.min(MARGIN, Math.floor((this.viewport.height - 1) / 2)));
  }

  scroll(by: number): void {
    this.top = this.step(this.top, by);
    this.goTo(this.step(this.cursor, by));
  }

  nextFile(direction: 1 | -1): void {
    const { file, line } = this.cursor;
    // From inside a file, going back leads first to its own heading.
    const next = direction < 0 && line >= 0 ? file : file + direction;
    if (next < TOP.file || next >= this.document.files.length) return;
    this.top = startOf({ file: next, line: -1 });
    this.goTo(this.top);
  }

  nextHunk(direction: 1 | -1): void {
    const place = this.document.nextHunk(this.cursor, direction);
    if (place) this.jumpTo(place);
  }

  search(query: string): void {
    this.query = query;
    this.nextMatch(1);
  }

  nextMatch(by: number): void {
    const { document } = this;
    const place = document.nextMatch(this.query, this.cursor, by < 0 ? -1 : 1);
    const file = place && document.files[place.file];
    this.hasMatch = place !== undefined;
    if (!place || !file) return;
    if (place.line >= 0) document.setFolded(file, false);
    this.jumpTo(place);
  }

  endSearch(): void {
    this.query = '';
  }

  /** Returns the comment under the cursor, or an empty one for that place. */
  get comment(): Comment {
    return this.rowsAt(this.cursor)[this.cursor.row]?.comment ?? this.document.commentFor(this.cursor);
  }

  /** Goes to a place, with what follows it in sight. */
  private jumpTo(place: Place): void {
    const { height } = this.viewport;
    const target = startOf(place);
    const isWellPlaced = compare(target, this.top) >= 0 && compare(target, this.step(this.top, height / 2)) <= 0;
    if (!isWellPlaced) this.top = this.step(target, -Math.min(height / 3, 6));
    this.goTo(target);
  }

  private goTo(cursor: Position, margin = 0): void {
    this.cursor = cursor;
    this.isInUse = true;
    this.settle(margin);
  }

  /** Scrolls just enough to show the cursor's line with its comment, and leaves no empty rows under the end. */
  private settle(margin = 0): void {
    const { height } = this.viewport;
    this.cursor = this.step(this.cursor, 0);
    const bottom = later(this.step(this.cursor, margin), this.step({ ...this.cursor, row: Infinity }, 0));
    const top = earlier(later(this.top, this.step(bottom, 1 - height)), this.step(this.cursor, -margin));
    this.top = this.step(this.step(top, height - 1), 1 - height);
  }

  /** Returns the position that is some rows away, or the nearest one that exists. */
  private step(from: Position, by: number): Position {
    if (by === -Infinity) return startOf(TOP);
    if (by === Infinity) return this.step({ ...this.document.end, row: Infinity }, 0);
    let [reached, left] = [from, Math.floor(Math.abs(by))];
    for ([reached] of this.walk(from, by < 0 ? -1 : 1)) if (left-- === 0) break;
    return reached;
  }

  /** Yields the rows from a position on. Folding or resizing may have left that position past the end of its file. */
  private *walk(from: Position, direction: 1 | -1): Generator<[Position, Row]> {
    const { document } = this;
    const isGone = from.line > document.lastLineOf(from.file);
    let place: Place | undefined = { file: from.file, line: isGone ? -1 : from.line };
    for (let first = isGone ? 0 : from.row; place; place = document.neighbour(place, direction)) {
      const rows = this.rowsAt(place);
      for (let row = Math.min(first, rows.length - 1); row in rows; row += direction)
        yield [{ ...place, row }, rows[row] as Row];
      first = direction > 0 ? 0 : Infinity;
    }
  }

  private rowsAt(place: Place): Row[] {
    return this.document.rowsAt(place, this.viewport.width - 1, this.query);
  }
}
