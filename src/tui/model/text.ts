import stringWidth from 'string-width';
import { escapeRegExp, printable } from '../../support/text.ts';

/** Only the colours that the user's theme defines are used, so that light and dark themes both work. */
export type Colour = 'red' | 'green' | 'yellow' | 'blue' | 'magenta' | 'cyan';
export type Style = Colour | 'bold' | 'dim' | 'inverse' | 'underline';

/** A piece of text in one style, with the number of columns that it takes. */
export interface Span {
  readonly text: string;
  readonly width: number;
  readonly styles: readonly Style[];
}

export type Line = readonly Span[];

const PLAIN_ASCII = /^[ -~]*$/;
const CAN_COMBINE = /[\p{M}\p{Cf}\p{Emoji_Modifier}\p{Regional_Indicator}\u0e33\u0eb3\u1100-\u11ff\uff9e\uff9f]/u;
const MAX_CACHED_WIDTHS = 10_000;
const MAX_HANGING_INDENT = 8;
/** A generous bound on the code units of one character, which keeps `splitAt` from reading all of a long line. */
const MAX_CHARACTER_LENGTH = 16;

const segmenter = new Intl.Segmenter();
const cachedWidths = new Map<string, number>();

/**
 * Removes escape sequences, control characters and line breaks, because Ink would pass some of them to the terminal.
 * Characters of no width go too: Ink gives each of them a cell, which would shift the rest of the row.
 */
export function sanitize(raw: string): string {
  if (PLAIN_ASCII.test(raw)) return raw;
  const safe = printable(raw).replaceAll('\t', '    ').replaceAll('\n', ' ');
  return charactersOf(safe)
    .filter((character) => characterWidth(character) > 0)
    .join('');
}

export function span(raw: string, ...styles: Style[]): Span {
  if (PLAIN_ASCII.test(raw)) return { text: raw, width: raw.length, styles };
  const text = sanitize(raw);
  return { text, width: charactersOf(text).reduce((sum, character) => sum + characterWidth(character), 0), styles };
}

export const line = (raw: string, ...styles: Style[]): Line => [span(raw, ...styles)];

export const widthOf = (spans: Line): number => spans.reduce((sum, { width }) => sum + width, 0);

export const textOf = (spans: Line): string => spans.map(({ text }) => text).join('');

/** Returns a pattern that finds a search's text in any letter case. */
export const patternFor = (query: string, flags = ''): RegExp => new RegExp(`(${escapeRegExp(query)})`, `i${flags}`);

/** Joins the parts that are not empty, with a separator between them. */
export function join(parts: readonly Line[], separator: Span): Line {
  return parts.filter((part) => widthOf(part) > 0).flatMap((part, index) => (index > 0 ? [separator, ...part] : part));
}

/** Splits text into graphemes. Segmenting is slow, so it is done only where code points can combine. */
export function charactersOf(text: string): string[] {
  return CAN_COMBINE.test(text) ? Array.from(segmenter.segment(text), ({ segment }) => segment) : [...text];
}

/** Widths are cached because a search measures every character of a long log at once. */
function characterWidth(character: string): number {
  let width = cachedWidths.get(character);
  if (width === undefined) {
    if (cachedWidths.size >= MAX_CACHED_WIDTHS) cachedWidths.clear();
    width = stringWidth(character);
    cachedWidths.set(character, width);
  }
  return width;
}

/**
 * Breaks a line into rows, at a space where there is one near the edge, and keeps its indent.
 * Ink can wrap text but does not say where it did, so this is for text whose rows must be counted or scrolled.
 */
export function wrap(spans: Line, width: number): Line[] {
  const room = Math.max(width, 2);
  if (widthOf(spans) <= room) return [spans];
  const indent = Math.max(0, Math.min(textOf(spans).search(/\S/), MAX_HANGING_INDENT, Math.floor(room / 4)));
  const rows: Line[] = [];
  let rest = spans;
  while (widthOf(rest) > room) {
    const text = textOf(splitAt(rest, room)[0]);
    const toLastSpace = span(text.slice(0, text.lastIndexOf(' ') + 1)).width;
    const [row, tail] = splitAt(rest, toLastSpace > room / 2 ? toLastSpace : room);
    rows.push(row);
    rest = [span(' '.repeat(indent)), ...tail];
  }
  return [...rows, rest];
}

/** Shortens a line to a width by cutting its start, since the end of a path says the most. */
export function keepEnd(spans: Line, width: number): Line {
  const excess = widthOf(spans) - width;
  if (excess <= 0) return spans;
  // The second column makes up for a wide character that cannot be cut.
  return [span('…', 'dim'), ...splitAt(spans, excess + 2)[1]];
}

/** Returns the first `width` columns and the rest. A wide character is never cut in two. */
function splitAt(spans: Line, width: number): [Line, Line] {
  let room = width;
  for (const [index, each] of spans.entries()) {
    if (each.width <= room) {
      room -= each.width;
      continue;
    }
    let [length, used] = [0, 0];
    for (const character of charactersOf(each.text.slice(0, (room + 1) * MAX_CHARACTER_LENGTH))) {
      if (used + characterWidth(character) > room) break;
      used += characterWidth(character);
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
