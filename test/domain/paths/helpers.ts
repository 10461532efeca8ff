import fc from 'fast-check';
import { resolvePaths } from '../../../src/domain/paths/resolve.ts';
import { treeOf } from '../../../src/domain/paths/tree.ts';

export const EMPTY = treeOf([]);
export const setOf = (...patterns: string[]) => resolvePaths(patterns, EMPTY);
export const seeded = (numRuns: number) => ({
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: numRuns * Number(process.env.PROPERTY_SCALE ?? 1),
});

const atom = fc.constantFrom('a', 'a', 'b', 'b', '.', '*', '*', '?', '[ab]', '[!a]', '[a-c]', '[^b.]', '[[:alpha:]]');
const segment = fc
  .array(atom, { minLength: 1, maxLength: 3 })
  // Git reads `a**/b` as `a` and then `**/b`, against its own manual, so runs of stars are left out here.
  .map((atoms) => atoms.join('').replace(/\*+/g, '*'))
  .filter((text) => text !== '.' && text !== '..');

/** Resolved patterns over a tiny alphabet, so that they often meet. Each has a wildcard. */
export const glob = fc
  .array(fc.oneof({ arbitrary: segment, weight: 3 }, fc.constant('**')), { minLength: 1, maxLength: 3 })
  .map((segments) => segments.join('/'))
  .filter((pattern) => /[*?[]/.test(pattern));

export const globSet = fc
  .record({ include: fc.array(glob, { minLength: 1, maxLength: 2 }), exclude: fc.array(glob, { maxLength: 2 }) })
  .map((clause) => [clause]);
