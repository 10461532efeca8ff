import widthOf from '../../support/width.ts';
import type { Line, Styled } from './output.ts';

type Cell = string | Styled;

const plainOf = (cell: Cell): string => (typeof cell === 'string' ? cell : cell.plain);

/** Lines up all columns but the last. A column that is empty in every row is left out. */
export function table(rows: Cell[][]): Line[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, widthOf(plainOf(row[column] ?? ''))), 0),
  );
  return rows.map((row) => {
    const end = row.findLastIndex((cell) => plainOf(cell) !== '');
    return row.slice(0, end + 1).flatMap((cell, column) => {
      const width = widths[column] ?? 0;
      return column === end || width === 0 ? [cell] : [cell, ' '.repeat(width - widthOf(plainOf(cell)) + 2)];
    });
  });
}
