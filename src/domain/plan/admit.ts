import { witness } from '../paths/overlap.ts';
import { Admission } from './admission.ts';
import { filesOnce } from './files.ts';
import { queueOf } from './queue.ts';
import type { PlanInput, PlannedTask, Wait } from './types.ts';

const MAX_TASKS_NAMED = 10;

/** Returns the tasks that can start now, in order. */
export function admissible<T extends PlannedTask>(input: PlanInput<T>): T[] {
  const admission = new Admission(input);
  const starting: T[] = [];
  if (admission.isClosed) return starting;
  for (const queued of queueOf(input)) {
    if (queued.willRun && admission.consider(queued, 1).length === 0) starting.push(queued.task);
    if (admission.isClosed) break;
  }
  return starting;
}

/**
 * Returns every reason why each `todo` task cannot start now. Live lanes are listed before tasks that are only ahead in
 * the queue. A task that is not selected gets the reasons that would apply to it, and no entry if there are none.
 */
export function waitsOf(input: PlanInput): Map<string, Wait[]> {
  const admission = new Admission(input);
  const files = filesOnce(input);
  const waits = new Map<string, Wait[]>();
  for (const queued of queueOf(input)) {
    const reasons = admission.consider(queued, MAX_TASKS_NAMED).map(({ task, why, set }) => {
      return { task, why, path: set ? witness(set, queued.task.pathSet, input.shared, files) : null };
    });
    if (reasons.length > 0) waits.set(queued.task.id, reasons);
  }
  return waits;
}
