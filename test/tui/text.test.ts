import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { diffLines } from '../../src/tui/model/tabs.ts';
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

test('a diff keeps changed lines that look like headers', () => {
  const patch = [
    'diff --git a/a b.sql b/a b.sql',
    'index 1..2',
    '--- a/a b.sql',
    '+++ b/a b.sql',
    '@@ -1 +1 @@',
    '--- old',
    '+++ new',
  ];
  expect(diffLines(patch.join('\n')).map(([first]) => [first?.text, ...(first?.styles ?? [])])).toEqual([
    ['a b.sql', 'bold'],
    ['@@ -1 +1 @@', 'cyan'],
    ['--- old', 'red'],
    ['+++ new', 'green'],
  ]);
});
