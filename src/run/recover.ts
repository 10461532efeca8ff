import { setTimeout as sleep } from 'node:timers/promises';
import { withLock } from '../board/locks.ts';
import { deadOwners } from '../board/owners.ts';
import { latestRun, updateRun } from '../board/runs.ts';
import { isFinished } from '../board/transitions.ts';
import type { Task } from '../board/types.ts';
import { suspendTask } from '../lane/endings.ts';
import { releaseLane } from '../lane/release.ts';
import { isFatal, keepWork } from '../lane/run-lane.ts';
import { settleIntent } from '../merge/landing.ts';
import { letGo } from '../merge/setbacks.ts';
import { endLeftovers } from '../process/end-processes.ts';
import { processesMarked } from '../process/platform.ts';
import { gitTokenOf, registerOwner, type Workspace } from '../project/workspace.ts';
import { messageOf } from '../support/errors.ts';
import { plural } from '../support/text.ts';
import { awakeNow } from '../support/timer.ts';
import { writeRunFiles } from './run-record.ts';
import { removeLaneLocks, removePackedRefsLock } from './stale-locks.ts';
import { finishTornLanding } from './torn-checkout.ts';

const GIT_PATIENCE_MS = 60_000;

/** Clears up after every Laneway process that died: ends its children, keeps its lanes' work, and squares the board with git. */
export async function recover(ws: Workspace): Promise<void> {
  if (deadOwners(ws.board).length === 0) return;
  await withLock(ws.board.dir, 'recovery', async () => {
    const tokens = deadOwners(ws.board).map(({ token }) => token);
    if (tokens.length === 0) return;
    // All are ended first: one may have died while it cleared up after another.
    for (const token of tokens) await endChildren(ws, token);
    await removePackedRefsLock(ws);
    for (const token of tokens) await releaseOwned(ws, token);
  });
}

/** Runs `action` as a process that the board knows, after clearing up for any that died. */
export async function asOwner<T>(ws: Workspace, action: () => Promise<T>): Promise<T> {
  registerOwner(ws);
  try {
    await recover(ws);
    return await action();
  } finally {
    // If this fails too, the next command finds this process dead and does it.
    await releaseOwned(ws, ws.token).catch(() => {});
    await ws.pool.settle();
  }
}

async function endChildren({ board }: Workspace, token: string): Promise<void> {
  const ended = await endLeftovers(token, board.children.all(`${token}/`));
  // A git call that is left to finish has either happened or not.
  const gitToken = gitTokenOf(token);
  const deadline = awakeNow() + GIT_PATIENCE_MS;
  while (processesMarked(gitToken).length > 0) {
    if (awakeNow() > deadline) {
      await endLeftovers(gitToken, []);
      break;
    }
    await sleep(20);
  }
  const text = `Ended ${plural(ended, 'process', 'processes')} left by a run that died.`;
  if (ended > 0) board.emit({ type: 'note', task: null, text });
}

/** Every step is safe to repeat, and the owner's own record goes last. */
async function releaseOwned(ws: Workspace, token: string): Promise<void> {
  const { board, pool } = ws;
  const owned = (): Task[] => board.tasks().filter(({ owner }) => owner === token);

  // One that git was making when it was killed can make every other git call fail, so these go first.
  const holders = [token, ...owned().map(({ key }) => key)];
  for (const { path, holder, gitDir } of board.folders.all()) {
    if (holder !== null && holders.includes(holder) && !gitDir) await orWarn(ws, null, () => pool.remove(path));
  }
  await settleLanding(ws, token);
  for (const task of owned()) await releaseTask(ws, task);

  const run = latestRun(board);
  if (run?.supervisor === token && token !== ws.token) writeRunFiles(ws, { ...run, supervisor: null });
  board.change(() => {
    for (const { path, holder } of board.folders.all()) if (holder === token) pool.update(path, { holder: null });
    for (const port of board.ports.all()) if (port.token === token) board.ports.delete(String(port.first));
    for (const { pid } of board.children.all(`${token}/`)) board.children.delete(`${token}/${pid}`);
    updateRun(board, ({ supervisor }) => (supervisor === token ? { supervisor: null } : {}));
    board.owners.delete(token);
  });
}

async function settleLanding(ws: Workspace, token: string): Promise<void> {
  const landing = ws.board.fact('landing');
  // A train that fails lets go of its task, also when it could not record the landing.
  if (!landing || ![token, null].includes(ws.board.task(landing.task).owner)) return;
  await orWarn(ws, landing.id, () => finishTornLanding(ws, landing));
  await settleIntent(ws);
}

async function releaseTask(ws: Workspace, task: Task): Promise<void> {
  const { key, id, state, reverting, lane } = task;
  if (state === 'running') {
    removeLaneLocks(ws, task);
    await keepWork(ws, key);
    suspendTask(ws.board, key, 'Its run ended before it did. Its work is kept.');
    return;
  }
  if (isFinished(task) && !reverting && (lane?.branch || !lane)) {
    removeLaneLocks(ws, task);
    await orWarn(ws, id, () => releaseLane(ws, key));
  }
  if (ws.board.task(key).owner === task.owner) letGo(ws, key);
}

/** Every command recovers first, so one step that can never succeed must not shut them all out. */
async function orWarn({ board }: Workspace, task: string | null, step: () => Promise<void>): Promise<void> {
  try {
    await step();
  } catch (error) {
    if (isFatal(error)) throw error;
    board.emit({ type: 'warning', task, text: `Part of the clearing up was left undone: ${messageOf(error)}` });
  }
}
