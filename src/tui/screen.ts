import { Writable } from 'node:stream';

export interface Size {
  columns: number;
  rows: number;
}

// The alternate screen, with no cursor and no wrapping at the edge; and the same undone.
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l';
const LEAVE = '\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l';
// Terminals that know these show all that lies between them at once.
const [HOLD, SHOW] = ['\x1b[?2026h', '\x1b[?2026l'];

/**
 * Stands between Ink and the terminal. It takes whole frames and writes only the rows that changed, each in its place.
 * Ink itself would clear the terminal for every frame that fills it, which flickers.
 */
export class Screen extends Writable {
  /** The width of Ink's canvas, which holds only the rows' numbers. */
  readonly columns = 4;
  private numbered: string[] = [];
  private shown: string[] = [];
  private isOpen = false;

  constructor(private readonly terminal: NodeJS.WriteStream) {
    super({ decodeStrings: false });
  }

  get size(): Size {
    return { columns: this.terminal.columns || 80, rows: this.terminal.rows || 24 };
  }

  /**
   * Keeps a finished row for the coming frame, and gives the number that stands for it there. Given the row itself,
   * Ink would take it apart into cells and join them again, which on a large and busy screen takes most of a core.
   */
  readonly standIn = (row: string): string => String(this.numbered.push(row) - 1);

  open(): void {
    this.isOpen = true;
    this.forget();
    process.on('exit', this.close);
    this.terminal.write(ENTER);
  }

  readonly close = (): void => {
    if (this.isOpen) this.terminal.write(LEAVE);
    this.isOpen = false;
    process.off('exit', this.close);
  };

  /** Has the next frame drawn whole, for when the terminal may have lost or moved what it showed. */
  forget(): void {
    this.shown = [];
  }

  override _write(frame: string, _encoding: string, done: () => void): void {
    if (this.isOpen && this.numbered.length > 0)
      this.draw(frame.split('\n').map((number) => (number && this.numbered[Number(number)]) || ''));
    this.numbered = [];
    done();
  }

  private draw(frame: string[]): void {
    const rows = Array.from({ length: this.size.rows }, (_, index) => frame[index] ?? '');
    const changes = rows
      .map((row, index) => (row === this.shown[index] ? '' : `\x1b[${index + 1}H\x1b[2K${row}`))
      .join('');
    this.shown = rows;
    if (changes) this.terminal.write(HOLD + changes + SHOW);
  }
}
