import { isDeepStrictEqual } from 'node:util';
import type { TaskSpec } from '../domain/settings.ts';
import { executeAgain, requeueTask } from '../engine/lane/endings.ts';
import type { Board } from '../store/board.ts';
import { savePass, unfinishedPass } from '../store/evidence.ts';
import { moveTask } from '../store/transitions.ts';
import type { Task } from '../store/types.ts';

/** Gives an idle task another spec, and voids the evidence that was for the old one. Call it in a transaction. */
export function reviseTask(board: Board, task: Task, patch: Partial<Task> & { spec: TaskSpec }): Task {
  const { key, state, lane } = task;
  const revised = board.update(key, patch);
  const differs = (...keys: (keyof TaskSpec)[]): boolean =>
    keys.some((each) => !isDeepStrictEqual(task.spec[each], patch.spec[each]));
  const isOtherTask = differs('prompt', 'run', 'context');
  if (!isOtherTask && !differs('verify', 'review')) return revised;

  const interrupted = unfinishedPass(board, task);
  if (interrupted) savePass(board, task, { ...interrupted, review: null });
  if (isOtherTask && lane) {
    executeAgain(board, task);
    // An agent can build on work that was done for another prompt, and a command cannot.
    board.update(key, patch.spec.run === undefined ? { owesChange: { from: null } } : { onAdmission: 'start-over' });
  }
  if (state !== 'ready') {
    const isQueued = isOtherTask && state === 'todo';
    return board.update(key, { provenTree: null, ...(isQueued && { passesBefore: task.passes }) });
  }
  if (isOtherTask) return requeueTask(board, key, 'Its task has changed, so it runs again.');
  return moveTask(board, key, 'open', 'Its checks have changed, so it must pass them again.', { provenTree: null });
}
