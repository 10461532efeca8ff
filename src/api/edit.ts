import { editSpec, type TaskFlags } from '../config/from-flags.ts';
import type { TargetTree } from '../domain/paths/types.ts';
import { holdsPaths } from '../domain/plan/holders.ts';
import { scopeCollisions } from '../engine/lane/scope.ts';
import { pathSetOf, requireFreePaths } from '../engine/project/planning.ts';
import { targetOf, taskNamed } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { changesBetween } from '../git/changes.ts';
import { collisionsLeft } from '../store/collisions.ts';
import { isFinished } from '../store/transitions.ts';
import type { Task } from '../store/types.ts';
import { LanesError } from '../support/errors.ts';
import { listSome, shellQuote } from '../support/text.ts';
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
