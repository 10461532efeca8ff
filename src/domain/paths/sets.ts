import { escaped } from './syntax.ts';
import type { Clause, PathSet } from './types.ts';

export const NOTHING: PathSet = [];

/** Returns the union of two sets. Clauses with equal exclusions are merged, so that claims do not add a clause each. */
export function unite(a: PathSet, b: PathSet): PathSet {
  const byExclusions = new Map<string, Clause>();
  for (const { include, exclude } of [...a, ...b]) {
    const key = JSON.stringify(exclude);
    const earlier = byExclusions.get(key)?.include ?? [];
    byExclusions.set(key, { include: [...new Set([...earlier, ...include])], exclude });
  }
  return [...byExclusions.values()];
}

export function exactFiles(files: readonly string[]): PathSet {
  return files.length === 0 ? NOTHING : [{ include: [...new Set(files)].map(escaped), exclude: [] }];
}
