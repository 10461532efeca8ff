import { type CompiledSet, contains, type GlobList } from './compile.ts';
import { fold } from './fold.ts';
import type { Glob } from './glob.ts';
import { boundedMemo, weakMemo } from './memo.ts';
import { type Budget, shortestPath, type Veto } from './search.ts';

/** One included pattern of a set, with what its clause takes out of it. */
export interface Part {
  readonly glob: Glob;
  readonly exclude: GlobList;
}

export const partsOf: (set: CompiledSet) => readonly Part[] = weakMemo(({ clauses }) =>
  clauses.flatMap(({ include, exclude }) => include.all.map((glob) => ({ glob, exclude }))),
);

/** The search that one comparison of two sets may take: for where patterns meet, and for a way past exclusions. */
interface Budgets {
  readonly meeting: Budget;
  readonly vetoes: Budget;
}

export function newBudget(): Budgets {
  return { meeting: { left: 5_000_000 }, vetoes: { left: 1_000_000 } };
}

export function holds({ glob, exclude }: Part, foldedPath: string, shared: CompiledSet): boolean {
  return glob.test(foldedPath) && !exclude.find(foldedPath) && !contains(shared, foldedPath);
}

/**
 * A path that both parts hold and that is not shared. Exclusions join the search one at a time, and only when
 * they rule out the path last found, so a long list of them costs little. When the budget runs out the answer errs
 * towards an overlap, which costs only parallelism.
 */
export function commonPath(a: Part, b: Part, shared: CompiledSet, budget: Budgets): string | null {
  if (!a.glob.mayMeet(b.glob)) return null;
  const holdsBoth = (path: string): boolean => [a, b].every((part) => holds(part, fold(path), shared));
  const file = a.glob.file ?? b.glob.file;
  if (file !== null) return holdsBoth(file) ? file : null;

  if (budget.meeting.left < 0) return meetingPoint(a.glob, a.glob).path;
  const vetoes: Veto[] = [];
  let { path, steps } = meetingPoint(a.glob, b.glob);
  budget.meeting.left -= steps;
  while (path !== null) {
    const veto = vetoOf(fold(path), a, b, shared);
    if (!veto) return path;
    vetoes.push(veto);
    const next = shortestPath(a.glob, b.glob, vetoes, budget.vetoes);
    if (budget.vetoes.left < 0) return path;
    path = next && readable(next, holdsBoth);
  }
  return null;
}

interface Meeting {
  readonly path: string | null;
  /** Charged also when the answer is remembered, so that every process gives up at the same point. */
  readonly steps: number;
}

const meetingPoints = boundedMemo<Meeting>(1_000_000, (key) => key.length);

// Without vetoes the search is no larger than the product of the two patterns, so it is always finished.
function meetingPoint(a: Glob, b: Glob): Meeting {
  return meetingPoints(`${a.pattern}\0${b.pattern}`, () => {
    const budget = { left: Number.MAX_SAFE_INTEGER };
    const path = shortestPath(a, b, [], budget);
    return {
      path: path && readable(path, (named) => a.test(fold(named)) && b.test(fold(named))),
      steps: Number.MAX_SAFE_INTEGER - budget.left,
    };
  });
}

/** The file that `a` names, where `b` needs a folder of that name: git cannot hold both. */
export function obstruction(a: Part, b: Part, set: CompiledSet, shared: CompiledSet, budget: Budgets): string | null {
  if (!a.glob.obstructs(b.glob) || !holds(a, a.glob.prefix, shared)) return null;
  // A new name without an extension is held as a folder too, and then only what lies under it can overlap.
  const asFolder = `${a.glob.pattern}/**`;
  if (partsOf(set).some(({ glob }) => glob.pattern === asFolder)) return null;
  return commonPath(b, b, shared, budget) === null ? null : a.glob.file;
}

function vetoOf(foldedPath: string, a: Part, b: Part, shared: CompiledSet): Veto | null {
  const excluded = a.exclude.find(foldedPath) ?? b.exclude.find(foldedPath);
  if (excluded) return { glob: excluded, unless: [] };
  for (const { include, exclude } of shared.clauses) {
    const glob = include.find(foldedPath);
    if (glob && !exclude.find(foldedPath)) return { glob, unless: exclude.all.filter((other) => other.mayMeet(glob)) };
  }
  return null;
}

/** The shortest match of `src/*.ts` is `src/.ts`; a person would rather read `src/x.ts`. */
function readable(path: string, fits: (path: string) => boolean): string {
  let best = path;
  for (const { index } of [...path.matchAll(/(?<=^|\/)[.\-_]|(?<=[.\-_])(?=$|[./])/g)].reverse()) {
    const named = `${best.slice(0, index)}x${best.slice(index)}`;
    if (fits(named)) best = named;
  }
  return best;
}
