import { collisionsLeft } from '../board/collisions.ts';
import { isFinished } from '../board/transitions.ts';
import type { Task } from '../board/types.ts';
import { changesBetween } from '../git/changes.ts';
import { scopeCollisions } from '../lane/scope.ts';
import type { TargetTree } from '../paths/types.ts';
import { holdsPaths } from '../plan/holders.ts';
import { pathSetOf, requireFreePaths } from '../project/planning.ts';
import { targetOf, taskNamed } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { LanesError } from '../support/errors.ts';
import { listSome, shellQuote } from '../support/text.ts';
import { editSpec, type TaskFlags } from '../tasks/from-flags.ts';
import { wrongState } from './act.ts';
import { checkAgainstBoard } from './add-steps.ts';
import { reviseTask } from './revise.ts';

/** Changes a task that is not running. A ready lane whose task or checks change is no longer ready. */
export async function editTask(ws: Workspace, id: string, flags: TaskFlags): Promise<Task> {
  const tree = await ws.target.files(targetOf(ws));
  const { lane } = taskNamed(ws, id);
  const changes = flags.paths && lane ? await changesBetween(ws.git, lane.base, lane.head) : [];
  return ws.board.transact(() => {
    const edited = applyEdit(ws, id, flags, tree);
    const files = edited.state === 'ready' ? changes.map(({ path }) => path) : [];
    const outside = scopeCollisions(ws, edited, files).map(({ path }) => path);
    if (outside.length === 0) return edited;
    throw new LanesError(`${edited.id} is ready, and has changed what these paths leave out: ${listSome(outside)}.`, {
      fix: `Name that too, or first send the lane back with \`lanes retry ${shellQuote(edited.id)} --note <text>\`.`,
    });
  });
}

export function applyEdit(ws: Workspace, id: string, flags: TaskFlags, tree: TargetTree): Task {
  return ws.board.transact(() => {
    const task = taskNamed(ws, id);
    if (task.owner || isFinished(task)) throw wrongState(task, 'it cannot be edited');
    const spec = editSpec(task.spec, flags, ws.repo.checkout);
    checkAgainstBoard(ws, [{ spec }]);
    const claimed = flags.paths ? [] : task.claimed;
    const pathSet = flags.paths ? pathSetOf({ spec, claimed }, tree) : task.pathSet;
    if (flags.paths && holdsPaths(task)) requireFreePaths(ws, task.id, pathSet);
    const unedited = task.unedited ?? task.spec;
    const granted = flags.paths ? undefined : task.granted;
    return reviseTask(ws.board, task, {
      spec,
      unedited,
      claimed,
      granted,
      pathSet,
      collisions: collisionsLeft(task, pathSet),
    });
  });
}
