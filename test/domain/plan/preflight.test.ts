import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/config/defaults.ts';
import { manualStepWarnings, preflight, recoveries } from '../../../src/domain/plan/preflight.ts';
import { board, task } from './helpers.ts';

const BY_HAND = { selection: { merge: false, allowUnverified: false } };
const stops = (tasks, options?) => manualStepWarnings(board(tasks, options));

test('each unanswered question says what would answer it', () => {
  const tasks = [task('a', { paths: [] }), task('b', { verify: [] }), task('c', { paths: [], selection: null })];
  expect(preflight(board(tasks))).toEqual([
    {
      question: 'isolation',
      answer: 'a has no paths, so it runs alone.',
      fix: expect.stringContaining('edit a --paths'),
    },
    { question: 'quota', answer: '3 lanes at once, by default.', fix: expect.stringContaining('limits') },
    {
      question: 'evidence',
      answer: 'b has no check, so it runs alone.',
      fix: expect.stringContaining('edit b --verify'),
    },
    { question: 'recovery', answer: expect.stringContaining('the defaults'), fix: expect.stringContaining('retry') },
  ]);
});

test('answered questions have no fix', () => {
  const settings = { verify: ['npm test'], limits: { provider: 2 }, written: { limits: true, retry: true } };
  const answers = preflight(board([task('a', { verify: [] })], { settings }));
  expect(answers.map(({ fix }) => fix)).toEqual([null, null, null, null]);
  expect(answers[1].answer).toBe('2 lanes at once, set by limits.provider.');
});

test('strict names the keys that are missing', () => {
  expect(preflight(board([], { settings: { preflight: 'strict' } }))[1].fix).toContain('limits and retry');
});

test('every failure has a command, after the retries that the settings allow', () => {
  const rows = recoveries(DEFAULT_SETTINGS);
  const counted = Object.keys(DEFAULT_SETTINGS.retry).filter((key) => !key.startsWith('quota'));
  expect(rows.map(({ failure }) => failure)).toEqual(expect.arrayContaining([...counted, 'spent quota']));
  expect(rows.filter(({ retry }) => !retry.includes('lanes '))).toEqual([]);
  expect(rows).toContainEqual({ failure: 'agent', retry: 'retried 2 times, then lanes retry <id>' });
});

test('a run that needs nobody has no stops', () => {
  expect(stops([task('a'), task('b', { after: ['a'] })], { settings: { limits: { review: 1 } } })).toEqual([]);
  expect(stops([task('a', BY_HAND), task('b', BY_HAND)], { settings: { limits: { review: 2 } } })).toEqual([]);
  expect(stops([task('a', { verify: [], selection: { merge: true, allowUnverified: true } })])).toEqual([]);
});

test.each([
  [[task('a', BY_HAND), task('b', { paths: ['a/'] })], {}, /^b will wait for a to be merged/],
  [[task('a', { verify: [] }), task('b', { after: ['a'] })], {}, /^a will not land without a check, and b will wait/],
  [[task('b', { paths: ['a/'] }), task('a', { state: 'open' })], {}, /^b will wait for a, open/],
  [[task('a', BY_HAND), task('b', BY_HAND)], { limits: { review: 1 } }, /^limits.review stops the run at 1 /],
])('stop %# is announced', (tasks, settings, sentence) => {
  expect(stops(tasks, { settings })).toEqual([expect.stringMatching(sentence)]);
});
