import type { Line, Styled } from './output.ts';

type Cell = string | Styled;

const plainOf = (cell: Cell): string => (typeof cell === 'string' ? cell : cell.plain);

/** Lines up all columns but the last. A column that is empty in every row is left out. */
export async function table(rows: Cell[][]): Promise<Line[]> {
  // Measuring wide characters takes a table that is slow to load, and most boards have none.
  const isNarrow = rows.every((row) => row.slice(0, -1).every((cell) => /^[ -~]*$/.test(plainOf(cell))));
  const widthOf = isNarrow ? (text: string): number => text.length : (await import('string-width')).default;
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
