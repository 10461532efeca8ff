import { isDeepStrictEqual } from 'node:util';
import { admissible } from '../../domain/plan/admit.ts';
import { widthOf } from '../../domain/plan/width.ts';
import { currentRun, limitReached } from '../../store/runs.ts';
import { moveTask } from '../../store/transitions.ts';
import type { Task } from '../../store/types.ts';
import { listSome } from '../../support/text.ts';
import { followTarget } from '../merge/follow.ts';
import { landsByItself } from '../merge/queue.ts';
import { pathSetOf, planInput } from '../project/planning.ts';
import { targetOf } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { takeFolder, withFolders } from './folder-supply.ts';

/** Starts every task that can start. Finding its paths free and taking them is one transaction. */
export async function admitTasks(ws: Workspace): Promise<Task[]> {
  const { board } = ws;
  const candidates = (): Task[] => {
    const run = currentRun(board);
    if (!run || run.paused || run.stopRequested || limitReached(run)) return [];
    // At width 1, each task starts from all that came before it.
    const isLanding = (task: Task): boolean => landsByItself(task, ws.settings);
    if (widthOf(ws.settings, run.parallel).width === 1 && board.tasks().some(isLanding)) return [];
    const passesLeft = run.maxPasses === null ? undefined : run.maxPasses - run.passes;
    return withFolders(ws, admissible(planInput(ws)).slice(0, passesLeft));
  };
  const due = candidates();
  if (due.length === 0) return [];
  if (due.some(({ spec }) => spec.after.length > 0)) await followTarget(ws);
  const tree = await ws.target.files(targetOf(ws));

  return board.transact(() => {
    for (;;) {
      // What a plain path means depends on the target, which has moved since the task was added.
      const tasks = candidates();
      const changed = tasks
        .map((task) => ({ task, pathSet: pathSetOf(task, tree) }))
        .filter(({ task, pathSet }) => !isDeepStrictEqual(pathSet, task.pathSet));
      for (const { task, pathSet } of changed) board.update(task.key, { pathSet });
      if (changed.length > 0) continue;
      const holds = ({ spec, claimed }: Task): string =>
        `Holds ${spec.paths.length > 0 ? listSome([...spec.paths, ...claimed]) : 'every path'}.`;
      return tasks.map((task) => {
        takeFolder(ws, task);
        return moveTask(board, task.key, 'running', holds(task), { owner: ws.token, phase: 'setup' });
      });
    }
  });
}
