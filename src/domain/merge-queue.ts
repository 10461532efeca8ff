import { hasNoCheck } from './checks.ts';
import { hasOpenPullRequest, isMergeable, pullRequestOf } from './pull-request.ts';
import type { Reason } from './records.ts';
import type { Settings } from './settings.ts';
import { isHandWork, isIn, isProved, proofOf, refusalOf } from './state.ts';
import type { Failure, Task } from './task.ts';

/** Returns the ready lanes in landing order: first those being verified, then the rest as they became ready. */
export function mergeQueue(tasks: readonly Task[]): Task[] {
  const ready = tasks.filter((task) => isIn(task, 'ready'));
  const ids = new Set(ready.map(({ id }) => id));
  // A lane can be ready before its dependency, if the dependency was removed from the target and done again.
  const place = ({ status, spec }: Task): number =>
    status.is === 'landing' ? 0 : spec.after.some((id) => ids.has(id)) ? 2 : 1;
  return ready.sort((a, b) => place(a) - place(b) || (a.endedAt ?? 0) - (b.endedAt ?? 0) || a.key - b.key);
}

/** Returns true if the run will take this lane to the merge stage without a further request. */
export function landsByItself(task: Task, settings: Settings): boolean {
  if (refusalOf(task)) return false;
  if (isIn(task, 'ready')) return isToBeMerged(task, settings);
  return isIn(task, 'submitted') && isMergeable(task) && Boolean(task.selection?.merge) && mayLand(task, settings);
}

/** Returns true if the run is to land or submit this lane once it is ready, and may do so. */
export function isToBeMerged(task: Task, settings: Settings): boolean {
  const { selection } = task;
  // More work on an open pull request is always pushed to it.
  if (selection && settings.land === 'pr' && hasOpenPullRequest(task)) return true;
  return Boolean(selection?.merge || selection?.submit) && mayLand(task, settings);
}

function mayLand(task: Task, settings: Settings): boolean {
  return Boolean(task.selection?.allowUnverified) || !isUnverified(task, settings);
}

/** Returns true while the forge is checking a submitted lane. */
export function awaitsChecks(task: Task): boolean {
  return isIn(task, 'submitted') && pullRequestOf(task)?.checks === 'pending';
}

/** Returns true if the task has no check, or none that applies to what it changed. */
export function isUnverified(task: Task, settings: Settings): boolean {
  return hasNoCheck(task.spec, settings) || proofOf(task)?.unverified === true;
}

/** Returns true if nothing more happens to a lane until a person acts. */
export function waitsForPerson(task: Task, settings: Settings): boolean {
  if (task.status.lease || awaitsChecks(task)) return false;
  return isIn(task, 'failed', 'open', 'cancelled') || (isProved(task) && !landsByItself(task, settings));
}

/** Returns the retry limit that applies to a lane that fails to land in this way, unless it is used up. */
export function automaticRetry(
  task: Task,
  failure: Pick<Failure, 'reason' | 'cause'>,
  { retry }: Settings,
): { reason: Reason; limit: number } | undefined {
  if (isHandWork(task)) return undefined;
  // Under `collisions: hold`, nearly every conflict is reported as a collision first.
  const applies = (reason: Reason): boolean =>
    reason === failure.reason || (reason === 'conflict' && failure.cause === 'also-conflicts');
  const reason = (['conflict', 'collision', 'integration'] as const).find(
    (each) => applies(each) && (task.progress.retries[each] ?? 0) < retry[each],
  );
  return reason && { reason, limit: retry[reason] };
}
