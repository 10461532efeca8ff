import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { withControlsShown } from '../../src/support/invisible.ts';
import { span, textOf, widthOf, wrap } from '../../src/tui/model/text.ts';

const pieces = fc.constantFrom(
  'a',
  'word',
  ' ',
  '  ',
  '漢',
  '👩‍👩‍👧',
  '🇸🇪',
  'e\u0301',
  '\t',
  '\n',
  '\x1b[31m',
  '\x07',
  '…',
);
const lines = fc.array(
  fc.array(pieces, { maxLength: 30 }).map((parts) => span(parts.join(''))),
  { maxLength: 4 },
);
const widths = fc.integer({ min: 2, max: 40 });

test('a line knows its width on a terminal', () => {
  const property = fc.property(lines, (line) => widthOf(line) === stringWidth(textOf(line)));
  fc.assert(property, { seed: 5 });
});

test('wrap keeps every character, on rows that fit', () => {
  const property = fc.property(lines, widths, (line, width) => {
    const rows = wrap(line, width).map(textOf);
    expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(width);
    expect(rows.join('').replaceAll(' ', '')).toBe(textOf(line).replaceAll(' ', ''));
  });
  fc.assert(property, { seed: 5 });
});

test('once its invisible characters are spelt out, the screen loses nothing of a text', () => {
  const hidden = [
    '\x1b',
    '\0',
    '\r',
    '\n',
    '\x9b',
    '\u202e',
    '\u2066',
    '\u200b',
    '\u200d',
    '\u061c',
    '\ufeff',
    '\u0301',
  ];
  const piece = fc.constantFrom(...hidden, '\u{e0041}', '\u3164', '\ufe0f', '\u2028', 'a', '[2J', '漢', '👩', '\t');
  const property = fc.property(fc.array(piece), (pieces) => {
    const shown = withControlsShown(pieces.join(''));
    expect(textOf([span(shown)])).toBe(shown.replaceAll('\t', '    '));
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
  expect(withControlsShown('e\u0301 👩‍👩‍👧 ❤️ a\u200db\u{e0041}\r')).toBe('e\u0301 👩‍👩‍👧 ❤️ a<U+200D>b<U+E0041>^M');
});
