import { existingMatches } from '../paths/existing.ts';
import { globOf } from '../paths/glob.ts';
import { resolvePaths } from '../paths/resolve.ts';
import { SetIndex } from '../paths/set-index.ts';
import type { PathSet, TargetTree } from '../paths/types.ts';
import { Claims } from './claims.ts';
import { isUnfinished } from './queue.ts';
import type { PlanInput, PlannedTask } from './types.ts';

interface Suspect {
  readonly task: PlannedTask;
  readonly pattern: string;
  readonly set: PathSet;
}

// Every pattern gets a rough count from the index, and only the worst few an exact one.
const MOST_SAMPLED = 200;
const MOST_COUNTED = 12;
const MOST_COMPARISONS = 20_000;

/** The declared pattern that overlaps the most other tasks, leaving out those that `after` keeps apart anyway. */
export function costliestPattern(
  { tasks, shared }: PlanInput,
  tree: TargetTree,
): { task: string; pattern: string; blocks: number } | null {
  const declaring = tasks.filter((task) => isUnfinished(task) && task.spec.paths.length > 0);
  const index = new SetIndex<PlannedTask>(shared);
  for (const task of declaring) index.add(task.pathSet, task);
  const shortlist = suspectsIn(declaring, tree)
    .map((suspect) => ({ ...suspect, estimate: estimate(suspect, index) }))
    .filter((suspect) => suspect.estimate > 0)
    .sort((a, b) => b.estimate - a.estimate)
    .slice(0, Math.min(MOST_COUNTED, Math.ceil(MOST_COMPARISONS / declaring.length)));
  if (shortlist.length === 0) return null;

  const claims = new Claims(shared, declaring);
  const [worst] = shortlist
    .map(({ task, pattern, set }) => {
      const blocks = claims.overlapping(set).filter((other) => couldRunTogether(task, other)).length;
      return { task: task.id, pattern, blocks };
    })
    .sort((a, b) => b.blocks - a.blocks || breadthOf(b.pattern, tree) - breadthOf(a.pattern, tree));
  return worst && worst.blocks > 0 ? worst : null;
}

/** Each distinct pattern, less its task's exclusions, with the first task that declares it. */
function suspectsIn(tasks: readonly PlannedTask[], tree: TargetTree): Suspect[] {
  const suspects = new Map<string, Suspect>();
  for (const task of tasks) {
    const exclusions = task.spec.paths.filter((pattern) => pattern.startsWith('!'));
    const rest = exclusions.join('\n');
    for (const pattern of task.spec.paths) {
      const key = `${pattern}\n${rest}`;
      if (pattern.startsWith('!') || suspects.has(key)) continue;
      suspects.set(key, { task, pattern, set: resolvePaths([pattern, ...exclusions], tree) });
    }
  }
  return [...suspects.values()];
}

function estimate({ task, set }: Suspect, index: SetIndex<PlannedTask>): number {
  let [count, sampled] = [0, 0];
  for (const near of index.near(set)) {
    count += near.length > MOST_COUNTED ? near.length : near.filter((other) => couldRunTogether(task, other)).length;
    if (++sampled === MOST_SAMPLED) break;
  }
  return count;
}

function couldRunTogether(a: PlannedTask, b: PlannedTask): boolean {
  return a !== b && !a.spec.after.includes(b.id) && !b.spec.after.includes(a.id);
}

/** Of two patterns that block equally many, the one that holds more files is the one to narrow. */
function breadthOf(pattern: string, tree: TargetTree): number {
  const include = resolvePaths([pattern], tree).flatMap((clause) => clause.include);
  return include.reduce((sum, each) => sum + existingMatches(globOf(each), tree.files()).length, 0);
}
