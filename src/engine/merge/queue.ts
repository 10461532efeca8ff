import { isUnverified } from '../../domain/plan/alone.ts';
import type { Settings } from '../../domain/settings.ts';
import type { Task } from '../../store/types.ts';

/** The ready lanes in the order that they land: those being verified, then first come, first served. */
export function mergeQueue(tasks: readonly Task[]): Task[] {
  const ready = tasks.filter(({ state }) => state === 'ready');
  const ids = new Set(ready.map(({ id }) => id));
  // A lane is ready before one that it comes after when that was taken off the target and done again.
  const place = ({ phase, spec }: Task): number =>
    phase === 'merge' ? 0 : spec.after.some((id) => ids.has(id)) ? 2 : 1;
  return ready.sort((a, b) => place(a) - place(b) || (a.endedAt ?? 0) - (b.endedAt ?? 0) || a.key - b.key);
}

/** Whether a run lands this lane without being asked again. */
export function landsByItself({ state, selection, refusal, spec }: Task, settings: Settings): boolean {
  if (state !== 'ready' || !selection?.merge || refusal) return false;
  return selection.allowUnverified || !isUnverified(spec, settings);
}
