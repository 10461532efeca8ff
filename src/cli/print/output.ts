import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { printable } from '../../support/text.ts';

type Style = Parameters<typeof styleText>[0];

/** Text that has been made safe, with its colour. Only this may put escapes on the terminal. */
export interface Styled {
  readonly plain: string;
  readonly style: Style;
}

export type Line = string | Styled | (string | Styled)[];

export function styled(style: Style, text: string): Styled {
  return { plain: printable(text), style };
}

function write(stream: NodeJS.WriteStream, lines: Line[]): void {
  const hasColour = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  const show = (part: string | Styled): string => {
    if (typeof part === 'string') return printable(part);
    return hasColour ? styleText(part.style, part.plain, { validateStream: false }) : part.plain;
  };
  stream.write(lines.map((line) => `${[line].flat().map(show).join('')}\n`).join(''));
}

export function print(...lines: Line[]): void {
  printAll(lines);
}

/** For a list of any length: a long one, such as a patch, would overflow the stack as arguments. */
export function printAll(lines: Line[]): void {
  write(process.stdout, lines);
}

/** Prints to stderr, for anything that is not the command's result. */
export function note(...lines: Line[]): void {
  write(process.stderr, lines);
}

export function warningLine(text: string): Line {
  return [styled('yellow', 'warning: '), text];
}

export function nextStepLine(command: string): Styled {
  return styled('cyan', `→ ${command}`);
}

export function printJson(value: unknown, { oneLine = false } = {}): void {
  // JSON leaves these controls as they are, and a terminal would act on them.
  const escaped = JSON.stringify(value, null, oneLine ? undefined : 2).replace(
    /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  process.stdout.write(`${escaped}\n`);
}

export function indent(text: string, by = '  '): string {
  return text.replace(/^(?=.)/gm, by);
}

type Cell = string | Styled;

const plainOf = (cell: Cell): string => (typeof cell === 'string' ? cell : cell.plain);

/** Lines up all columns but the last. A column that is empty in every row is left out. */
export function table(rows: Cell[][]): Line[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, stringWidth(plainOf(row[column] ?? ''))), 0),
  );
  return rows.map((row) => {
    const end = row.findLastIndex((cell) => plainOf(cell) !== '');
    return row.slice(0, end + 1).flatMap((cell, column) => {
      const width = widths[column] ?? 0;
      return column === end || width === 0 ? [cell] : [cell, ' '.repeat(width - stringWidth(plainOf(cell)) + 2)];
    });
  });
}
