import { type CompiledSet, contains, type GlobList } from './compile.ts';
import { fold } from './fold.ts';
import type { Glob } from './glob.ts';
import { boundedMemo, weakMemo } from './memo.ts';
import { type Budget, type Exclusion, shortestPath } from './search.ts';

/** One included pattern of a set, together with the exclusions of its clause. */
export interface Part {
  readonly glob: Glob;
  readonly exclude: GlobList;
}

export const partsOf: (set: CompiledSet) => readonly Part[] = weakMemo(({ clauses }) =>
  clauses.flatMap(({ include, exclude }) => include.all.map((glob) => ({ glob, exclude }))),
);

/** The steps that one comparison of two sets may spend on intersecting patterns, and on avoiding their exclusions. */
interface Budgets {
  readonly intersection: Budget;
  readonly exclusions: Budget;
}

export function newBudget(): Budgets {
  return { intersection: { left: 5_000_000 }, exclusions: { left: 1_000_000 } };
}

export function partContains({ glob, exclude }: Part, foldedPath: string, shared: CompiledSet): boolean {
  return glob.test(foldedPath) && !exclude.find(foldedPath) && !contains(shared, foldedPath);
}

/**
 * Returns a path that both parts contain and that is not shared. An exclusion is added to the search only when it rules
 * out the last path found, so a long list of exclusions costs little. If the budget runs out, the parts are assumed to
 * overlap, which is safe and only costs parallelism.
 */
export function commonPath(a: Part, b: Part, shared: CompiledSet, budget: Budgets): string | null {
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
export function fileFolderConflict(
  a: Part,
  b: Part,
  set: CompiledSet,
  shared: CompiledSet,
  budget: Budgets,
): string | null {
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
