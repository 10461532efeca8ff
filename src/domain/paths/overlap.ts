import { boundedMemo, weakMemo } from '../../support/memo.ts';
import type { Glob } from './glob.ts';
import { GlobIndex } from './glob-index.ts';
import type { PathSet } from './path-set.ts';
import { type CompiledSet, compile, contains, type GlobList } from './path-set.ts';
import { type Budget, type Exclusion, shortestPath } from './search.ts';
import { fold } from './syntax.ts';
import { existingMatches } from './tree.ts';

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

/** Narrows many path sets down to those that might overlap a given one. Confirm each result with `overlaps`. */
export class SetIndex<T> {
  readonly #globs = new GlobIndex<T>();
  readonly #globsOf: (set: CompiledSet) => readonly Glob[];

  constructor(shared: PathSet) {
    this.#globsOf = unsharedGlobs(compile(shared));
  }

  add(set: PathSet, value: T): void {
    for (const glob of this.#globsOf(compile(set))) this.#globs.add(glob, value);
  }

  /** Yields lists of values, each oldest first. A value may appear in several lists. */
  *near(set: PathSet): Generator<readonly T[]> {
    if (this.#globs.isEmpty) return;
    for (const glob of this.#globsOf(compile(set))) yield* this.#globs.near(glob);
  }
}

// Shared paths stay out of the index. Otherwise a changelog that every task names would make every task a candidate.
const unsharedGlobs = weakMemo((shared: CompiledSet) =>
  weakMemo((set: CompiledSet) =>
    partsOf(set)
      .filter(
        (part) =>
          !partsOf(shared).some(({ glob }) => glob.mayIntersect(part.glob) && couldCover(glob, part.glob)) ||
          commonPath(part, part, shared, newBudget()) !== null,
      )
      .map(({ glob }) => glob),
  ),
);

function couldCover(outer: Glob, inner: Glob): boolean {
  return inner.prefix.startsWith(outer.prefix) && inner.suffix.endsWith(outer.suffix);
}

/** One included pattern of a set, together with the exclusions of its clause. */
interface Part {
  readonly glob: Glob;
  readonly exclude: GlobList;
}

const partsOf: (set: CompiledSet) => readonly Part[] = weakMemo(({ clauses }) =>
  clauses.flatMap(({ include, exclude }) => include.all.map((glob) => ({ glob, exclude }))),
);

/** The steps that one comparison of two sets may spend on intersecting patterns, and on avoiding their exclusions. */
interface Budgets {
  readonly intersection: Budget;
  readonly exclusions: Budget;
}

function newBudget(): Budgets {
  return { intersection: { left: 5_000_000 }, exclusions: { left: 1_000_000 } };
}

function partContains({ glob, exclude }: Part, foldedPath: string, shared: CompiledSet): boolean {
  return glob.test(foldedPath) && !exclude.find(foldedPath) && !contains(shared, foldedPath);
}

/**
 * Returns a path that both parts contain and that is not shared. An exclusion is added to the search only when it rules
 * out the last path found, so a long list of exclusions costs little. If the budget runs out, the parts are assumed to
 * overlap, which is safe and only costs parallelism.
 */
function commonPath(a: Part, b: Part, shared: CompiledSet, budget: Budgets): string | null {
  if (!a.glob.mayIntersect(b.glob)) return null;
  const isInBoth = (path: string): boolean => [a, b].every((part) => partContains(part, fold(path), shared));
  const file = a.glob.file ?? b.glob.file;
  if (file !== null) return isInBoth(file) ? file : null;

  if (budget.intersection.left < 0) return intersect(a.glob, a.glob).path;
  const exclusions: Exclusion[] = [];
  let { path, steps } = intersect(a.glob, b.glob);
  budget.intersection.left -= steps;
  while (path !== null) {
    const exclusion = exclusionFor(fold(path), a, b, shared);
    if (!exclusion) return path;
    exclusions.push(exclusion);
    const next = shortestPath(a.glob, b.glob, exclusions, budget.exclusions);
    if (budget.exclusions.left < 0) return path;
    path = next && readable(next, isInBoth);
  }
  return null;
}

interface Intersection {
  readonly path: string | null;
  /** The steps are charged even for a cached result, so that every process gives up at the same point. */
  readonly steps: number;
}

const intersections = boundedMemo<Intersection>(1_000_000, (key) => key.length);

// Without exclusions the search is no larger than the product of the two patterns, so it needs no limit.
function intersect(a: Glob, b: Glob): Intersection {
  return intersections(`${a.pattern}\0${b.pattern}`, () => {
    const budget = { left: Number.MAX_SAFE_INTEGER };
    const path = shortestPath(a, b, [], budget);
    return {
      path: path && readable(path, (named) => a.test(fold(named)) && b.test(fold(named))),
      steps: Number.MAX_SAFE_INTEGER - budget.left,
    };
  });
}

/** Returns the file that `a` names if `b` needs a folder of the same name, since git cannot store both. */
function fileFolderConflict(a: Part, b: Part, set: CompiledSet, shared: CompiledSet, budget: Budgets): string | null {
  if (!a.glob.conflictsWithFolder(b.glob) || !partContains(a, a.glob.prefix, shared)) return null;
  // A new name without an extension is also held as a folder, in which case only the paths under it can overlap.
  const asFolder = `${a.glob.pattern}/**`;
  if (partsOf(set).some(({ glob }) => glob.pattern === asFolder)) return null;
  return commonPath(b, b, shared, budget) === null ? null : a.glob.file;
}

function exclusionFor(foldedPath: string, a: Part, b: Part, shared: CompiledSet): Exclusion | null {
  const excluded = a.exclude.find(foldedPath) ?? b.exclude.find(foldedPath);
  if (excluded) return { glob: excluded, unless: [] };
  for (const { include, exclude } of shared.clauses) {
    const glob = include.find(foldedPath);
    if (glob && !exclude.find(foldedPath))
      return { glob, unless: exclude.all.filter((other) => other.mayIntersect(glob)) };
  }
  return null;
}

/**
 * Pads an example path for display. The shortest match of `src/*.ts` is `src/.ts`, but `src/x.ts` is easier to read.
 */
function readable(path: string, fits: (path: string) => boolean): string {
  let best = path;
  for (const { index } of [...path.matchAll(/(?<=^|\/)[.\-_]|(?<=[.\-_])(?=$|[./])/g)].reverse()) {
    const named = `${best.slice(0, index)}x${best.slice(index)}`;
    if (fits(named)) best = named;
  }
  return best;
}
