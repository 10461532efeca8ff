import { expect, test } from 'vitest';
import { soakRound } from './soak-round.ts';

test.each([
  [1, 'squash at depth 1'],
  [2, 'merge commits at depth 3'],
])('killed at random, every task still lands once (seed %i, %s)', { timeout: 600_000 }, async (seed) => {
  const { failure, kills, landed } = await soakRound(seed, { mostKills: 6 });
  expect(failure).toBeUndefined();
  expect(kills).toBeGreaterThan(0);
  expect(landed).toBe(5);
});

test('killed at each wait, question and result, a backlog still finishes', { timeout: 600_000 }, async () => {
  const { failure, cues, landed } = await soakRound(4, { plot: 'obstacles', mostKills: 0, aim: 1 });
  expect(failure).toBeUndefined();
  expect(cues).toContain('guidance');
  // The kill for one cue can keep another from being printed.
  expect(cues.length).toBeGreaterThan(4);
  expect(landed).toBe(9);
});
