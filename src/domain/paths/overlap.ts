import { type CompiledSet, compile, contains } from './compile.ts';
import { existingMatches } from './existing.ts';
import type { Glob } from './glob.ts';
import { GlobIndex } from './glob-index.ts';
import { boundedMemo, weakMemo } from './memo.ts';
import { commonPath, holds, newBudget, obstruction, type Part, partsOf } from './parts.ts';
import type { PathSet } from './types.ts';

// Up to this many parts, trying each is cheaper than an index.
const FEW = 16;
const answers = boundedMemo<{ path: string | null }>(50_000);

/** Whether any path, existing or not, is in both sets and not in `shared`; or a file of one is a folder of the other. */
export function overlaps(a: PathSet, b: PathSet, shared: PathSet): boolean {
  return anyPath(compile(a), compile(b), compile(shared)) !== null;
}

/** A path at which the sets overlap: one of `files` where there is one. */
export function witness(a: PathSet, b: PathSet, shared: PathSet, files?: () => readonly string[]): string | null {
  const sets = [compile(a), compile(b), compile(shared)] as const;
  const path = anyPath(...sets);
  return path !== null && files ? (existingPath(...sets, files()) ?? path) : path;
}

function anyPath(a: CompiledSet, b: CompiledSet, shared: CompiledSet): string | null {
  return answers(`${a.id} ${b.id} ${shared.id}`, () => {
    const budget = newBudget();
    let clash: string | null = null;
    for (const [partA, partB] of pairsOf(a, b)) {
      const path = commonPath(partA, partB, shared, budget);
      if (path !== null) return { path };
      clash ??= obstruction(partA, partB, a, shared, budget) ?? obstruction(partB, partA, b, shared, budget);
    }
    return { path: clash };
  }).path;
}

function existingPath(a: CompiledSet, b: CompiledSet, shared: CompiledSet, files: readonly string[]): string | null {
  if (areLarge(a, b)) {
    const [inA, inB] = [heldFiles(files)(a), heldFiles(files)(b)];
    for (const file of inA) if (inB.has(file) && !contains(shared, file.folded)) return file.path;
    return null;
  }
  for (const [partA, partB] of pairsOf(a, b)) {
    if (!partA.glob.mayMeet(partB.glob)) continue;
    const fewer = narrowerMatches(partA.glob, partB.glob, files);
    const found = fewer.find(({ folded }) => holds(partA, folded, shared) && holds(partB, folded, shared));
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
  return Math.min(partsOf(a).length, partsOf(b).length) > FEW;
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
