import type { Task } from '../board/types.ts';
import { isUnverified } from '../plan/alone.ts';
import type { Settings } from '../tasks/types.ts';

/** The ready lanes in the order that they land: those being verified, then first come, first served. */
export function mergeQueue(tasks: readonly Task[]): Task[] {
  const place = (task: Task): number => Number(task.phase !== 'merge');
  return tasks
    .filter(({ state }) => state === 'ready')
    .sort((a, b) => place(a) - place(b) || (a.endedAt ?? 0) - (b.endedAt ?? 0) || a.key - b.key);
}

/** Whether a run lands this lane without being asked again. */
export function landsByItself({ state, selection, refusal, spec }: Task, settings: Settings): boolean {
  if (state !== 'ready' || !selection?.merge || refusal) return false;
  return selection.allowUnverified || !isUnverified(spec, settings);
}

/** Such a lane's checks never ran, since the scope is judged first. */
export function failedOnScope({ state, collisions, provenTree }: Task): boolean {
  return state === 'failed' && collisions.length > 0 && provenTree === null;
}
