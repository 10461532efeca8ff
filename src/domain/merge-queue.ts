import { isUnverified } from './plan/admit.ts';
import type { Reason } from './records.ts';
import type { Settings } from './settings.ts';
import { failureOf, isHandWork, isIn, refusalOf } from './state.ts';
import type { Task } from './task.ts';

/** Returns the ready lanes in landing order: first those being verified, then the rest as they became ready. */
export function mergeQueue(tasks: readonly Task[]): Task[] {
  const ready = tasks.filter((task) => isIn(task, 'ready'));
  const ids = new Set(ready.map(({ id }) => id));
  // A lane can be ready before its dependency, if the dependency was removed from the target and done again.
  const place = ({ status, spec }: Task): number =>
    status.is === 'landing' ? 0 : spec.after.some((id) => ids.has(id)) ? 2 : 1;
  return ready.sort((a, b) => place(a) - place(b) || (a.endedAt ?? 0) - (b.endedAt ?? 0) || a.key - b.key);
}

/** Returns true if the run will land this lane without a further request. */
export function landsByItself(task: Task, settings: Settings): boolean {
  if (!isIn(task, 'ready') || !task.selection?.merge || refusalOf(task)) return false;
  return task.selection.allowUnverified || !isUnverified(task.spec, settings);
}

/** Returns the retry limit that applies to a lane that has just failed to land, unless it is used up. */
export function automaticRetry(task: Task, { retry }: Settings): { reason: Reason; limit: number } | undefined {
  const failure = failureOf(task);
  if (!failure || isHandWork(task)) return undefined;
  // Under `collisions: hold`, nearly every conflict is reported as a collision first.
  const applies = (reason: Reason): boolean =>
    reason === failure.reason || (reason === 'conflict' && failure.cause === 'also-conflicts');
  const reason = (['conflict', 'collision', 'integration'] as const).find(
    (each) => applies(each) && (task.progress.retries[each] ?? 0) < retry[each],
  );
  return reason && { reason, limit: retry[reason] };
}
