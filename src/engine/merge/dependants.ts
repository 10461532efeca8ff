import type { Board } from '../../store/board.ts';
import { lastLanded } from '../../store/namesakes.ts';
import type { Task } from '../../store/types.ts';
import { listSome } from '../../support/text.ts';
import { withoutWaitingFor } from '../lane/next-step.ts';
import type { MergeRequest, Present, Refusal, Verdict } from './types.ts';

/** Why a lane cannot land, if a task that it came after has left the target since. `ahead` will have landed by then. */
export function missingGround(board: Board, task: Task, ahead: readonly Task[] = []): Refusal | undefined {
  const gone = task.spec.after
    .filter((id) => !ahead.some((other) => other.id === id))
    .flatMap((id) => lastLanded(board, id) ?? [])
    .filter(({ state }) => state !== 'merged');
  if (gone.length === 0) return undefined;
  const ids = gone.map(({ id }) => id);
  const restore = gone.toSorted((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0)).map(({ lost }) => lost?.restore);
  const first = restore.every(Boolean) ? `Bring that back with \`${restore.join(' && ')}\`` : 'Land that again';
  return {
    kind: 'refused',
    message: `It comes after ${listSome(ids)}, which is no longer on the target.`,
    fix: `${first}, or do without it by \`${withoutWaitingFor(task, ids)}\``,
  };
}

/** A verdict, given what has left the target while the task waited or was verified. */
export function inLightOfTarget(
  board: Board,
  { key, kind }: MergeRequest,
  verdict: Verdict | Present,
): Verdict | Present {
  const task = board.task(key);
  if (kind === 'revert' && task.state !== 'merged')
    return { kind: 'refused', message: 'It has left the target meanwhile.', fix: 'If it comes back' };
  const missing = kind === 'merge' && verdict.kind !== 'present' && missingGround(board, task);
  if (!missing) return verdict;
  // A lane that fails frees its paths, which the earlier task may need in order to be done again.
  return verdict.kind === 'failed' ? { ...verdict, summary: `${missing.message} ${verdict.summary}` } : missing;
}

/** Lets a run try again the lanes that were refused while this task was off the target. */
export function wakeDependants(board: Board, id: string): void {
  for (const { key, refusal, spec } of board.tasks()) {
    if (refusal && spec.after.includes(id)) board.update(key, { refusal: null });
  }
}
