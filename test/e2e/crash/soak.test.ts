import { expect, test } from 'vitest';
import { soakRound } from './soak-round.ts';

test.each([
  [1, 'squash at depth 1'],
  [2, 'merge commits at depth 3'],
])('killed at random, every task still lands once (seed %i, %s)', { timeout: 600_000 }, async (seed) => {
  const { failure, kills, landed } = await soakRound(seed, 6);
  expect(failure).toBeUndefined();
  expect(kills).toBeGreaterThan(0);
  expect(landed).toBe(5);
});
