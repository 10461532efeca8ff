import { globOf } from '../paths/glob.ts';
import { SetIndex } from '../paths/overlap.ts';
import type { PathSet } from '../paths/path-set.ts';
import { resolvePaths } from '../paths/resolve.ts';
import type { TargetTree } from '../paths/tree.ts';
import { existingMatches } from '../paths/tree.ts';
import { TaskIndex } from './holders.ts';
import { isUnfinished } from './queue.ts';
import type { PlanInput, PlannedTask } from './types.ts';

interface Candidate {
  readonly task: PlannedTask;
  readonly pattern: string;
  readonly set: PathSet;
}

// Exact counts are costly, so every pattern gets an estimate from the index, and only the worst few are counted.
const MAX_SAMPLED = 200;
const MAX_COUNTED = 12;
const MAX_COMPARISONS = 20_000;

/** Returns the declared pattern that overlaps the most other tasks, ignoring tasks that `after` already orders. */
export function costliestPattern(
  { tasks, shared }: PlanInput,
  tree: TargetTree,
): { task: string; pattern: string; blocks: number } | null {
  const declaring = tasks.filter((task) => isUnfinished(task) && task.spec.paths.length > 0);
  const index = new SetIndex<PlannedTask>(shared);
  for (const task of declaring) index.add(task.pathSet, task);
  const shortlist = candidatesIn(declaring, tree)
    .map((candidate) => ({ ...candidate, estimate: estimate(candidate, index) }))
    .filter((candidate) => candidate.estimate > 0)
    .sort((a, b) => b.estimate - a.estimate)
    .slice(0, Math.min(MAX_COUNTED, Math.ceil(MAX_COMPARISONS / declaring.length)));
  if (shortlist.length === 0) return null;

  const byPaths = new TaskIndex(shared, declaring);
  const [worst] = shortlist
    .map(({ task, pattern, set }) => {
      const blocks = byPaths.overlapping(set).filter((other) => couldRunTogether(task, other)).length;
      return { task: task.id, pattern, blocks };
    })
    .sort((a, b) => b.blocks - a.blocks || breadthOf(b.pattern, tree) - breadthOf(a.pattern, tree));
  return worst && worst.blocks > 0 ? worst : null;
}

/** Returns each distinct pattern, minus its task's exclusions, with the first task that declares it. */
function candidatesIn(tasks: readonly PlannedTask[], tree: TargetTree): Candidate[] {
  const candidates = new Map<string, Candidate>();
  for (const task of tasks) {
    const exclusions = task.spec.paths.filter((pattern) => pattern.startsWith('!'));
    const rest = exclusions.join('\n');
    for (const pattern of task.spec.paths) {
      const key = `${pattern}\n${rest}`;
      if (pattern.startsWith('!') || candidates.has(key)) continue;
      candidates.set(key, { task, pattern, set: resolvePaths([pattern, ...exclusions], tree) });
    }
  }
  return [...candidates.values()];
}

function estimate({ task, set }: Candidate, index: SetIndex<PlannedTask>): number {
  let [count, sampled] = [0, 0];
  for (const near of index.near(set)) {
    count += near.length > MAX_COUNTED ? near.length : near.filter((other) => couldRunTogether(task, other)).length;
    if (++sampled === MAX_SAMPLED) break;
  }
  return count;
}

function couldRunTogether(a: PlannedTask, b: PlannedTask): boolean {
  return a !== b && !a.spec.after.includes(b.id) && !b.spec.after.includes(a.id);
}

/** Counts the files that a pattern matches. Of two patterns that block equally many tasks, the wider is reported. */
function breadthOf(pattern: string, tree: TargetTree): number {
  const include = resolvePaths([pattern], tree).flatMap((clause) => clause.include);
  return include.reduce((sum, each) => sum + existingMatches(globOf(each), tree.files()).length, 0);
}
