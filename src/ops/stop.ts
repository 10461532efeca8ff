import { isOwnerAlive } from '../board/owners.ts';
import { currentRun, updateRun } from '../board/runs.ts';
import { isFinished, moveTask } from '../board/transitions.ts';
import type { Task } from '../board/types.ts';
import { untilBoard } from '../board/watch.ts';
import { releaseLane } from '../lane/release.ts';
import { taskNamed } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { recover } from '../run/recover.ts';
import { endRun, writeRunFiles } from '../run/run-record.ts';
import { wrongState } from './act.ts';

/** Cancels one task, and returns once nothing of it runs. Its work stays in its lane. */
export async function stopTask(ws: Workspace, id: string): Promise<Task> {
  const task = taskNamed(ws, id);
  if (task.reverting) throw wrongState(task, 'only Ctrl-C in its `lanes revert` stops that');
  if (isFinished(task) || task.state === 'failed') throw wrongState(task, 'there is nothing to stop');
  return whenIdle(ws, task.key, (idle) =>
    ['todo', 'open', 'ready'].includes(idle.state)
      ? moveTask(ws.board, idle.key, 'cancelled', 'Stopped. Its work is kept.')
      : idle,
  );
}

/** Gives a task up. Its work is saved under a ref, and its branch and folder are freed. */
export async function dropTask(ws: Workspace, id: string): Promise<Task> {
  const { board, pool } = ws;
  const { key, lane } = await whenIdle(ws, taskNamed(ws, id).key, (task) => {
    if (isFinished(task))
      throw wrongState(task, task.state === 'merged' ? '`lanes revert` takes it back out' : 'it cannot be dropped');
    return moveTask(board, task.key, 'dropped', 'Given up.', { owner: ws.token });
  });
  await releaseLane(ws, key);
  // Saved now and not at the folder's next use, so that the user is told here. It is held meanwhile.
  const folder = lane?.worktree;
  if (
    folder &&
    board.transact(() => board.folders.get(folder)?.holder === null && pool.update(folder, { holder: ws.token }))
  ) {
    await pool.saveLeftovers(folder);
    pool.update(folder, { holder: null });
  }
  return board.task(key);
}

/** Ends the run as Ctrl-C does, and returns once it has. False when there was none. */
export async function stopRun(ws: Workspace): Promise<boolean> {
  const { board } = ws;
  const run = updateRun(board, () => ({ stopRequested: true }));
  if (!run) return false;
  return untilBoard(board, async () => {
    await recover(ws);
    if (isOwnerAlive(board, board.runs.get(String(run.id))?.supervisor ?? null)) return undefined;
    const ended = board.transact(() => (currentRun(board)?.id === run.id ? endRun(ws) : undefined));
    if (ended) writeRunFiles(ws, ended);
    return true;
  });
}

/** Asks whoever works on a task to let go of it, then calls `action` in the transaction that finds it idle. */
function whenIdle(ws: Workspace, key: number, action: (task: Task) => Task): Promise<Task> {
  const { board } = ws;
  return untilBoard(board, async () => {
    await recover(ws);
    return board.transact(() => {
      const task = board.task(key);
      if (!task.owner) return action(task);
      if (!task.cancelRequested && !isFinished(task)) board.update(key, { cancelRequested: true });
      return undefined;
    });
  });
}
