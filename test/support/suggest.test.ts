import { expect, test } from 'vitest';
import { closest, didYouMean } from '../../src/support/suggest.ts';

const words = ['run', 'paths', 'passes', 'parallel', 'runStart', 'a'];

test.each([
  ['path', 'paths'],
  ['paralell', 'parallel'],
  ['rnu', 'run'],
  ['PATHS', 'paths'],
  ['run_start', 'runStart'],
  ['deploy', undefined],
  ['b', undefined],
  ['', undefined],
])('the closest to "%s" is %s', (word, expected) => {
  expect(closest(word, words)).toBe(expected);
});

test('a suggestion is a sentence to append, or nothing', () => {
  expect(didYouMean('pases', words)).toBe(' Did you mean "passes"?');
  expect(didYouMean('pases', [])).toBe('');
});
