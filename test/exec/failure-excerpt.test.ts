import fc from 'fast-check';
import { expect, test } from 'vitest';
import { failureExcerpt } from '../../src/exec/failure-excerpt.ts';

const many = (line: string, count = 2000) =>
  Array.from({ length: count }, (_, n) => line.replace('%', String(n))).join('\n');

test.each([
  ['TAP', 'ok % - reports an error', 'not ok 7 - rounds\n  wanted: 3'],
  ['Vitest', ' ✓ fails politely % 2ms', ' FAIL  sum.test.ts > rounds\nAssertionError: expected 2 to be 3'],
  ['Jest', 'PASS src/case%.test.js', '  ● sum › rounds\n\n    Expected: 3'],
  ['pytest', 'test_error.py::test_% PASSED [ 10%]', 'test_sum.py::test_rounds FAILED\nE   assert 2 == 3'],
  ['Go', '--- PASS: TestCase% (0.00s)', '--- FAIL: TestRounds (0.00s)\n    sum_test.go:9: got 2'],
  ['Cargo', 'test errors::case_% ... ok', "thread 'rounds' panicked at src/lib.rs:4:5:\n  left: 2"],
  ['a compiler', 'Compiling module %', "src/a.ts(3,1): error TS2304: Cannot find name 'x'."],
  ['a script', 'checked file %', 'TypeError: x is not a function\n    at run (a.js:3:1)'],
  ['a noisy logger', 'error: retrying connection %', 'FAIL rounds\n  wanted 3'],
])('finds the failure amid the output of %s, also in an excerpt of the excerpt', (_, filler, failure) => {
  const excerpt = failureExcerpt([many(filler), failure, many(filler), 'the end'].join('\n'), 6000);
  for (const text of [excerpt, failureExcerpt(excerpt, 900)]) {
    expect(text).toContain(failure);
    expect(text).toMatch(/the end$/);
  }
});

test('tests that passed are left out, and each gap is marked', () => {
  const output = [many('ok %'), 'not ok a', many('ok %'), 'not ok b', many('ok %')].join('\n');
  expect(failureExcerpt(output, 6000)).toBe('[…]\nnot ok a\n[…]\nnot ok b\n[…]');
});

test('of many failures, the first come with their details', () => {
  expect(failureExcerpt(many('not ok %\n  because\n  of this'), 900)).toMatch(
    /^not ok 0\n {2}because\n {2}of this\nnot ok 1\n/,
  );
});

test('with no sign of a failure, keeps the start and the end', () => {
  expect(failureExcerpt(many('line %'), 200)).toMatch(/^line 0\n.*\[…\].*line 1999$/s);
});

test('finds a failure in colour, and within one huge line', () => {
  expect(failureExcerpt(`${many('a %')}\n\u001b[31m✗\u001b[0m rounds\n${many('b %')}`, 900)).toContain('✗ rounds');
  expect(failureExcerpt(`${'x '.repeat(1e6)}FAIL rounds${' y'.repeat(1e6)}`, 900)).toContain('FAIL rounds');
});

test('short output stays whole', () => {
  expect(failureExcerpt('ok 1\nnot ok 2\n', 900)).toBe('ok 1\nnot ok 2');
});

test('is never longer than asked', () => {
  const line = fc.oneof(fc.constantFrom('ok 1', 'FAIL', 'an error', '', 'x'.repeat(700)), fc.string());
  fc.assert(
    fc.property(
      fc.array(line, { size: 'large', maxLength: 200 }),
      fc.integer({ min: 10, max: 3000 }),
      (lines, most) => {
        expect(failureExcerpt(lines.join('\n'), most).length).toBeLessThanOrEqual(most);
      },
    ),
    { seed: 1 },
  );
});
