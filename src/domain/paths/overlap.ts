import { type CompiledSet, compile, contains } from './compile.ts';
import { existingMatches } from './existing.ts';
import type { Glob } from './glob.ts';
import { GlobIndex } from './glob-index.ts';
import { boundedMemo, weakMemo } from './memo.ts';
import { commonPath, fileFolderConflict, newBudget, type Part, partContains, partsOf } from './parts.ts';
import type { PathSet } from './types.ts';

// With this many parts or fewer, trying every pair is cheaper than building an index.
const INDEX_THRESHOLD = 16;
const overlapCache = boundedMemo<{ path: string | null }>(50_000);

/**
 * Returns whether any path, existing or not, is in both sets and not in `shared`. The sets also overlap if one names a
 * file where the other needs a folder.
 */
export function overlaps(a: PathSet, b: PathSet, shared: PathSet): boolean {
  return anyPath(compile(a), compile(b), compile(shared)) !== null;
}

/** Returns an example of a path at which the sets overlap, or null. It prefers an existing path from `files`. */
export function witness(a: PathSet, b: PathSet, shared: PathSet, files?: () => readonly string[]): string | null {
  const sets = [compile(a), compile(b), compile(shared)] as const;
  const path = anyPath(...sets);
  return path !== null && files ? (existingPath(...sets, files()) ?? path) : path;
}

function anyPath(a: CompiledSet, b: CompiledSet, shared: CompiledSet): string | null {
  return overlapCache(`${a.id} ${b.id} ${shared.id}`, () => {
    const budget = newBudget();
    let conflict: string | null = null;
    for (const [partA, partB] of pairsOf(a, b)) {
      const path = commonPath(partA, partB, shared, budget);
      if (path !== null) return { path };
      conflict ??=
        fileFolderConflict(partA, partB, a, shared, budget) ?? fileFolderConflict(partB, partA, b, shared, budget);
    }
    return { path: conflict };
  }).path;
}

function existingPath(a: CompiledSet, b: CompiledSet, shared: CompiledSet, files: readonly string[]): string | null {
  if (areLarge(a, b)) {
    const [inA, inB] = [heldFiles(files)(a), heldFiles(files)(b)];
    for (const file of inA) if (inB.has(file) && !contains(shared, file.folded)) return file.path;
    return null;
  }
  for (const [partA, partB] of pairsOf(a, b)) {
    if (!partA.glob.mayIntersect(partB.glob)) continue;
    const fewer = narrowerMatches(partA.glob, partB.glob, files);
    const found = fewer.find(
      ({ folded }) => partContains(partA, folded, shared) && partContains(partB, folded, shared),
    );
    if (found) return found.path;
  }
  return null;
}

/** For large sets, listing the files of each once is cheaper than trying every pair of patterns. */
const heldFiles = weakMemo((files: readonly string[]) =>
  weakMemo(
    (set: CompiledSet) =>
      new Set(
        partsOf(set).flatMap(({ glob, exclude }) =>
          existingMatches(glob, files).filter(({ folded }) => !exclude.find(folded)),
        ),
      ),
  ),
);

function areLarge(a: CompiledSet, b: CompiledSet): boolean {
  return Math.min(partsOf(a).length, partsOf(b).length) > INDEX_THRESHOLD;
}

function narrowerMatches(a: Glob, b: Glob, files: readonly string[]): ReturnType<typeof existingMatches> {
  if (a.prefix.length !== b.prefix.length) return existingMatches(a.prefix.length > b.prefix.length ? a : b, files);
  const [inA, inB] = [existingMatches(a, files), existingMatches(b, files)];
  return inA.length < inB.length ? inA : inB;
}

function* pairsOf(a: CompiledSet, b: CompiledSet): Generator<[Part, Part]> {
  const [partsA, partsB] = [partsOf(a), partsOf(b)];
  const isIndexed = areLarge(a, b);
  for (const partA of partsA) {
    for (const near of isIndexed ? indexOf(b).near(partA.glob) : [partsB]) {
      for (const partB of near) yield [partA, partB];
    }
  }
}

const indexOf = weakMemo((set: CompiledSet) => {
  const index = new GlobIndex<Part>();
  for (const part of partsOf(set)) index.add(part.glob, part);
  return index;
});
