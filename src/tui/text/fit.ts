import { blank, charactersOf, columnsOf, type Line, type Span, span, textOf, widthOf } from './line.ts';

const MOST_HANGING_INDENT = 8;

/** The first `width` columns, and the rest. A wide character is never cut in two. */
export function splitAt(spans: Line, width: number): [Line, Line] {
  let room = width;
  for (const [index, each] of spans.entries()) {
    if (each.width <= room) {
      room -= each.width;
      continue;
    }
    let [length, used] = [0, 0];
    for (const character of charactersOf(each.text.slice(0, Math.max(0, room + 1) * 16))) {
      if (used + columnsOf(character) > room) break;
      used += columnsOf(character);
      length += character.length;
    }
    const head = { ...each, text: each.text.slice(0, length), width: used };
    const tail = { ...each, text: each.text.slice(length), width: each.width - used };
    return [
      [...spans.slice(0, index), head],
      [tail, ...spans.slice(index + 1)],
    ];
  }
  return [spans, []];
}

/** At most `width` columns, with an ellipsis where some were left out. */
export function cut(spans: Line, width: number): Line {
  if (widthOf(spans) <= width) return spans;
  if (width < 1) return [];
  const [head] = splitAt(spans, width - 1);
  return [...head, span('…', ...(head.at(-1)?.styles ?? []))];
}

/** Exactly `width` columns. */
export function fit(spans: Line, width: number, align: 'left' | 'right' = 'left'): Line {
  const kept = cut(spans, width);
  const padding = blank(width - widthOf(kept));
  return align === 'left' ? [...kept, padding] : [padding, ...kept];
}

/** Breaks at a space where there is one near the edge, and keeps the line's indent. */
export function wrap(spans: Line, width: number): Line[] {
  const room = Math.max(width, 2);
  if (widthOf(spans) <= room) return [spans];
  const indent = Math.max(0, Math.min(textOf(spans).search(/\S/), MOST_HANGING_INDENT, Math.floor(room / 4)));
  const rows: Line[] = [];
  let rest = spans;
  while (widthOf(rest) > room) {
    const text = textOf(splitAt(rest, room)[0]);
    const toLastSpace = span(text.slice(0, text.lastIndexOf(' ') + 1)).width;
    const [row, tail] = splitAt(rest, toLastSpace > room / 2 ? toLastSpace : room);
    rows.push(row);
    rest = [blank(indent), ...tail];
  }
  return [...rows, rest];
}

/** The parts that are not empty, with a separator between them. */
export function joined(parts: readonly Line[], separator: Span): Line {
  return parts.filter((part) => widthOf(part) > 0).flatMap((part, index) => (index > 0 ? [separator, ...part] : part));
}

/** Puts as many parts on each row as fit. */
export function flow(parts: readonly Line[], separator: Span, width: number): Line[] {
  const rows: Line[] = [];
  for (const part of parts.filter((each) => widthOf(each) > 0)) {
    const longer = [...(rows.at(-1) ?? []), separator, ...part];
    if (rows.length > 0 && widthOf(longer) <= width) rows[rows.length - 1] = longer;
    else rows.push(cut(part, width));
  }
  return rows;
}

/** Marks each place where `query` occurs, in any letter case. */
export function highlight(spans: Line, query: string): Line {
  const pattern = new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'i');
  return spans.flatMap((each) => {
    const pieces = each.text.split(pattern);
    if (pieces.length === 1) return each;
    return pieces.map((piece, index) => (index % 2 ? span(piece, 'inverse') : span(piece, ...each.styles)));
  });
}
