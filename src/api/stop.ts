import { releaseLane } from '../engine/lane/release.ts';
import { taskNamed } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { recover } from '../engine/run/recover.ts';
import { endRun, writeRunFiles } from '../engine/run/run-record.ts';
import { endProcessesOfTask } from '../exec/end-processes.ts';
import type { Owner } from '../store/board.ts';
import { liveOwner } from '../store/owners.ts';
import { currentRun, updateRun } from '../store/runs.ts';
import { isFinished, moveTask } from '../store/transitions.ts';
import type { Task } from '../store/types.ts';
import { untilBoard } from '../store/watch.ts';
import { EXIT, LanesError } from '../support/errors.ts';
import { wrongState } from './act.ts';
import { Insistence, PATIENCE_MS } from './insist.ts';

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

/** Sees every one through, also when another fails. */
export async function stopTasks(ws: Workspace, ids: readonly string[]): Promise<Task[]> {
  const stops = ids.map((id) => stopTask(ws, id));
  await Promise.allSettled(stops);
  return Promise.all(stops);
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
  const insistence = new Insistence(board, null);
  return untilBoard(board, async () => {
    const now = board.runs.get(String(run.id));
    const supervisor = liveOwner(board, now?.supervisor);
    if (supervisor) {
      const hooksMs = now?.endedAt ? (ws.settings.hooks.runEnd?.length ?? 0) * ws.settings.timeoutMs : 0;
      const awaited = hooksMs > 0 ? 'finish the runEnd hook' : 'stop the run';
      if (insistence.isInVain(supervisor, awaited, PATIENCE_MS + hooksMs)) insistence.kill(supervisor);
      return undefined;
    }
    await recover(ws);
    const ended = board.transact(() => (currentRun(board)?.id === run.id ? endRun(ws) : undefined));
    if (ended) writeRunFiles(ws, ended);
    return true;
  });
}

/** Asks whoever works on a task to let go of it, then calls `action` in the transaction that finds it idle. */
function whenIdle(ws: Workspace, key: number, action: (task: Task) => Task): Promise<Task> {
  const { board } = ws;
  const insistence = new Insistence(board, board.task(key).id);
  return untilBoard(board, async () => {
    await recover(ws);
    const idle = board.transact(() => {
      const task = board.task(key);
      if (!task.owner) return action(task);
      if (!task.cancelRequested && !isFinished(task)) board.update(key, { cancelRequested: true });
      return undefined;
    });
    const owner = idle ? undefined : liveOwner(board, board.task(key).owner);
    // This process lets go of its own by itself, as when the live view stops a merge that it began.
    if (owner && owner.token !== ws.token && insistence.isInVain(owner, 'stop it')) await giveUp(ws, key, owner);
    return idle;
  });
}

/** Ends what runs for the task, and spares its owner, on which other tasks may depend. */
async function giveUp({ board }: Workspace, key: number, { token, pid }: Owner): Promise<never> {
  const { id } = board.task(key);
  await endProcessesOfTask(token, id);
  const next = currentRun(board)?.supervisor === token ? 'lanes stop --all' : `kill -KILL ${pid}`;
  throw new LanesError(`Process ${pid} has not let go of ${id}, though its agent and checks have been ended.`, {
    fix: `It will if it goes on. To end that process and keep all work, run \`${next}\`.`,
    exitCode: EXIT.failed,
  });
}
