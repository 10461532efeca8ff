import { isDeepStrictEqual } from 'node:util';
import { collisionsLeft } from '../board/collisions.ts';
import { savePass, unfinishedPass } from '../board/evidence.ts';
import { isFinished, moveTask } from '../board/transitions.ts';
import type { Task } from '../board/types.ts';
import { executeAgain, requeueTask } from '../lane/endings.ts';
import type { TargetTree } from '../paths/types.ts';
import { holdsPaths } from '../plan/holders.ts';
import { pathSetOf, requireFreePaths } from '../project/planning.ts';
import { targetOf, taskNamed } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { editSpec, type TaskFlags } from '../tasks/from-flags.ts';
import type { TaskSpec } from '../tasks/types.ts';
import { wrongState } from './act.ts';
import { checkAgainstBoard } from './add.ts';

/** Changes a task that is not running. A ready lane whose task or checks change is no longer ready. */
export async function editTask(ws: Workspace, id: string, flags: TaskFlags): Promise<Task> {
  return applyEdit(ws, id, flags, await ws.target.files(targetOf(ws)));
}

export function applyEdit(ws: Workspace, id: string, flags: TaskFlags, tree: TargetTree): Task {
  const { board } = ws;
  return board.transact(() => {
    const task = taskNamed(ws, id);
    if (task.owner || isFinished(task)) throw wrongState(task, 'it cannot be edited');
    const spec = editSpec(task.spec, flags, ws.repo.checkout);
    checkAgainstBoard(ws, [{ spec }]);
    const claimed = flags.paths ? [] : task.claimed;
    const pathSet = flags.paths ? pathSetOf({ spec, claimed }, tree) : task.pathSet;
    if (flags.paths && holdsPaths(task)) requireFreePaths(ws, task.id, pathSet);
    const collisions = collisionsLeft(task, pathSet);
    const edited = board.update(task.key, { spec, claimed, pathSet, collisions });

    const differs = (...keys: (keyof TaskSpec)[]): boolean =>
      keys.some((key) => !isDeepStrictEqual(task.spec[key], spec[key]));
    const isOtherTask = differs('prompt', 'run', 'context');
    if (!isOtherTask && !differs('verify', 'review')) return edited;
    const interrupted = unfinishedPass(board, task);
    if (interrupted) savePass(board, task, { ...interrupted, review: null });
    if (isOtherTask) executeAgain(board, task);
    if (task.state !== 'ready') {
      const isQueued = isOtherTask && task.state === 'todo';
      return board.update(task.key, { provenTree: null, ...(isQueued && { passesBefore: task.passes }) });
    }
    if (isOtherTask) return requeueTask(board, task.key, 'Its task has changed, so it runs again on top of its work.');
    return moveTask(board, task.key, 'open', 'Its checks have changed, so it must pass them again.', {
      provenTree: null,
    });
  });
}
