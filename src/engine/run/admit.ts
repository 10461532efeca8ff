import { isDeepStrictEqual } from 'node:util';
import { landsByItself } from '../../domain/merge-queue.ts';
import { admissible, widthOf } from '../../domain/plan/admit.ts';
import { limitReached } from '../../domain/run.ts';
import { pathSetOf } from '../../domain/scope.ts';
import type { Task } from '../../domain/task.ts';
import type { LeasedTask } from '../../store/board.ts';
import { currentRun } from '../../store/runs.ts';
import { needsTargetCheck } from '../checks/red-target.ts';
import { followTarget } from '../merge/follow.ts';
import { planInput } from '../project.ts';
import type { Workspace } from '../workspace.ts';

/**
 * Starts every task that can start. Checking that its paths are free and taking them happen in one transaction. If the
 * target must be checked first, it starts none and calls `checkTargetFor` with the task that is next.
 */
export async function admitTasks(ws: Workspace, checkTargetFor: (task: Task) => void): Promise<LeasedTask[]> {
  const { board } = ws;
  const candidates = (): Task[] => {
    const run = currentRun(board);
    if (!run || run.paused || run.stopRequested || limitReached(run)) return [];
    // At width 1, each task waits for the previous one to land, so that it starts from all earlier work.
    const isLanding = (task: Task): boolean => landsByItself(task, ws.settings);
    if (widthOf(ws.settings, run.parallel).width === 1 && board.tasks().some(isLanding)) return [];
    const passesLeft = run.maxPasses === null ? undefined : run.maxPasses - run.passes;
    return admissible(planInput(ws))
      .filter(({ status }) => !status.lease)
      .slice(0, passesLeft);
  };
  const due = candidates();
  if (!due[0]) return [];
  if (await needsTargetCheck(ws)) {
    checkTargetFor(due[0]);
    return [];
  }
  if (due.some(({ spec }) => spec.after.length > 0)) await followTarget(ws);
  const tree = await ws.target.files();

  return board.transact(() => {
    for (;;) {
      // The meaning of a plain path depends on the target, which may have moved since the task was added.
      const tasks = candidates();
      const changed = tasks
        .map((task) => ({ task, pathSet: pathSetOf(task, tree) }))
        .filter(({ task, pathSet }) => !isDeepStrictEqual(pathSet, task.pathSet));
      for (const { task, pathSet } of changed) board.dispatch(task.key, { type: 'resolve-paths', pathSet });
      if (changed.length > 0) continue;
      return tasks.map((task) => board.acquire(task.key, { type: 'start', owner: ws.token }));
    }
  });
}
