import { witness } from '../paths/overlap.ts';
import { Admission } from './admission.ts';
import { filesOnce } from './files.ts';
import { queueOf } from './queue.ts';
import type { PlanInput, PlannedTask, Wait } from './types.ts';

const MOST_NAMED = 10;

/** The tasks to start now, in order. */
export function admissible<T extends PlannedTask>(input: PlanInput<T>): T[] {
  const admission = new Admission(input);
  const starting: T[] = [];
  if (admission.isClosed) return starting;
  for (const queued of queueOf(input)) {
    if (queued.due && admission.consider(queued, 1).length === 0) starting.push(queued.task);
    if (admission.isClosed) break;
  }
  return starting;
}

/**
 * Every reason why each `todo` task cannot start now, with live lanes named before tasks that are only ahead of it.
 * A task that is not selected is told what it would wait for, and has no entry if that is nothing.
 */
export function waitsOf(input: PlanInput): Map<string, Wait[]> {
  const admission = new Admission(input);
  const files = filesOnce(input);
  const waits = new Map<string, Wait[]>();
  for (const queued of queueOf(input)) {
    const reasons = admission.consider(queued, MOST_NAMED).map(({ task, why, set }) => {
      return { task, why, path: set ? witness(set, queued.task.pathSet, input.shared, files) : null };
    });
    if (reasons.length > 0) waits.set(queued.task.id, reasons);
  }
  return waits;
}
