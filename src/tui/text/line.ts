import { printable } from '../../support/text.ts';
import measureWidth from '../../support/width.ts';

/** Only what the user's theme defines, so that light and dark ones both work. */
const SGR = { bold: 1, dim: 2, inverse: 7, red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36 };

export type Style = keyof typeof SGR;

/** Text that is safe to draw, with the number of columns that it takes. */
export interface Span {
  readonly text: string;
  readonly width: number;
  readonly styles: readonly Style[];
}

export type Line = readonly Span[];

const PLAIN_ASCII = /^[ -~]*$/;
const MOST_KNOWN_WIDTHS = 10_000;
const COLOURLESS: readonly Style[] = ['bold', 'dim', 'inverse'];

const segmenter = new Intl.Segmenter();
const knownWidths = new Map<string, number>();

/** The only way for text to reach the screen: it leaves no escape, control or line break in it. */
export function span(raw: string, ...styles: Style[]): Span {
  if (PLAIN_ASCII.test(raw)) return { text: raw, width: raw.length, styles };
  const safe = printable(raw).replaceAll('\t', '    ').replaceAll('\n', ' ');
  const shown = charactersOf(safe).filter((character) => columnsOf(character) > 0);
  return { text: shown.join(''), width: shown.reduce((sum, character) => sum + columnsOf(character), 0), styles };
}

/** A line of one span. */
export const line = (raw: string, ...styles: Style[]): Line => [span(raw, ...styles)];

export const blank = (width: number): Span => span(' '.repeat(Math.max(0, width)));

export const widthOf = (spans: Line): number => spans.reduce((sum, { width }) => sum + width, 0);

export const textOf = (spans: Line): string => spans.map(({ text }) => text).join('');

/** What a person takes for single characters. */
export function charactersOf(text: string): string[] {
  // Segmenting is slow, and needed only where code points can combine.
  const canCombine = /[\p{M}\p{Cf}\p{Emoji_Modifier}\p{Regional_Indicator}\u0e33\u0eb3\u1100-\u11ff\uff9e\uff9f]/u.test(
    text,
  );
  return canCombine ? Array.from(segmenter.segment(text), ({ segment }) => segment) : [...text];
}

export function columnsOf(character: string): number {
  let columns = knownWidths.get(character);
  if (columns === undefined) {
    if (knownWidths.size >= MOST_KNOWN_WIDTHS) knownWidths.clear();
    columns = measureWidth(character);
    knownWidths.set(character, columns);
  }
  return columns;
}

/** The line with the escapes for its styles. */
export function paint(spans: Line): string {
  const hasColour = !process.env.NO_COLOR;
  const paintSpan = ({ text, styles }: Span): string => {
    const codes = styles.filter((style) => hasColour || COLOURLESS.includes(style)).map((style) => SGR[style]);
    return codes.length > 0 ? `\x1b[${codes.join(';')}m${text}\x1b[0m` : text;
  };
  return spans.map(paintSpan).join('');
}
