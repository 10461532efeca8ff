import { isDeepStrictEqual } from 'node:util';
import { landsByItself } from '../../domain/merge-queue.ts';
import { admissible, widthOf } from '../../domain/plan/admit.ts';
import { limitReached } from '../../domain/run.ts';
import { pathSetOf } from '../../domain/scope.ts';
import { isIn } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import type { LeasedTask } from '../../store/board.ts';
import { currentRun } from '../../store/runs.ts';
import { followTarget } from '../merge/follow.ts';
import { planInput, worktreesDir } from '../project.ts';
import type { Workspace } from '../workspace.ts';

/** Starts every task that can start. Checking that its paths are free and taking them happen in one transaction. */
export async function admitTasks(ws: Workspace): Promise<LeasedTask[]> {
  const { board } = ws;
  const candidates = (): Task[] => {
    const run = currentRun(board);
    if (!run || run.paused || run.stopRequested || limitReached(run)) return [];
    // At width 1, each task waits for the previous one to land, so that it starts from all earlier work.
    const isLanding = (task: Task): boolean => landsByItself(task, ws.settings);
    if (widthOf(ws.settings, run.parallel).width === 1 && board.tasks().some(isLanding)) return [];
    const passesLeft = run.maxPasses === null ? undefined : run.maxPasses - run.passes;
    return withFolders(
      ws,
      admissible(planInput(ws))
        .filter(({ status }) => !status.lease)
        .slice(0, passesLeft),
    );
  };
  const due = candidates();
  if (due.length === 0) return [];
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
      return tasks.map((task) => {
        takeFolder(ws, task);
        return board.acquire(task.key, { type: 'start', owner: ws.token });
      });
    }
  });
}

const MIN_FOLDER_WAIT_MS = 400;

/** Records since when each supervisor has had a task to start but no free folder for it. */
const waitingForFolderSince = new WeakMap<Workspace, number>();

/**
 * Returns the tasks that should start now. While lanes are landing, a folder becomes free sooner than a new checkout
 * could be made, so the other tasks wait about that long. This also stops quick tasks from outrunning the merge stage.
 */
function withFolders(ws: Workspace, tasks: Task[]): Task[] {
  const isLanding = (task: Task): boolean =>
    landsByItself(task, ws.settings) || (isIn(task, 'merged') && task.status.lease !== undefined);
  if (tasks.length === 0 || !ws.board.tasks().some(isLanding)) {
    waitingForFolderSince.delete(ws);
    return tasks;
  }
  const folders = ws.board.folders.all().filter(({ kind }) => kind === 'lane');
  const maxWaitMs = Math.max(MIN_FOLDER_WAIT_MS, ...folders.map(({ makeMs }) => makeMs));
  const since = waitingForFolderSince.get(ws) ?? Date.now();
  waitingForFolderSince.set(ws, since);
  if (Date.now() - since > maxWaitMs) return tasks;
  let free = folders.filter(({ holder, visited }) => holder === null && !visited).length;
  return tasks.filter(({ lane }) => lane !== null || free-- > 0);
}

/** Call it in the transaction that admits the task, so that the count of free folders is always right. */
function takeFolder(ws: Workspace, { key, lane }: Task): void {
  if (lane || ws.board.folders.all().some(({ holder }) => holder === key)) return;
  ws.pool.take('lane', key, worktreesDir(ws));
  waitingForFolderSince.delete(ws);
}
