import { setTimeout as sleep } from 'node:timers/promises';
import { endLeftovers, signalAll } from '../../exec/end-processes.ts';
import { processesMarked } from '../../exec/platform.ts';
import type { Owner } from '../../store/board.ts';
import { withLock } from '../../store/locks.ts';
import { deadOwners, isOfOriginal, recordOwner } from '../../store/owners.ts';
import { latestRun, updateRun } from '../../store/runs.ts';
import { isFinished } from '../../store/transitions.ts';
import type { Task } from '../../store/types.ts';
import { messageOf } from '../../support/errors.ts';
import { formatDuration, plural } from '../../support/text.ts';
import { awakeNow } from '../../support/timer.ts';
import { suspendTask } from '../lane/endings.ts';
import { releaseLane } from '../lane/release.ts';
import { isFatal, keepWork } from '../lane/run-lane.ts';
import { settleIntent } from '../merge/landing.ts';
import { letGo } from '../merge/setbacks.ts';
import { removeProgram } from '../project/program.ts';
import { gitTokenOf, type Workspace } from '../project/workspace.ts';
import { writeRunFiles } from './run-record.ts';
import { removeLaneLocks, removePackedRefsLock } from './stale-locks.ts';
import { finishTornLanding } from './torn-checkout.ts';

const GIT_TELL_AFTER_MS = 3000;
const GIT_PATIENCE_MS = 60_000;

/** Clears up after every Laneway process that died: ends its children, keeps its lanes' work, and squares the board with git. */
export async function recover(ws: Workspace): Promise<void> {
  if (deadOwners(ws.board).length === 0) return;
  await withLock(ws.board.dir, 'recovery', async () => {
    const owners = deadOwners(ws.board);
    if (owners.length === 0) return;
    // All are ended first: one may have died while it cleared up after another.
    for (const owner of owners) {
      if (isOfOriginal(ws.board, owner)) leaveToOriginal(ws, owner);
      else await endChildren(ws, owner.token);
    }
    await removePackedRefsLock(ws);
    for (const { token } of owners) await releaseOwned(ws, token);
  });
}

/** Runs `action` as a process that the board knows, after clearing up for any that died. */
export async function asOwner<T>(ws: Workspace, action: () => Promise<T>): Promise<T> {
  recordOwner(ws.board, ws.token);
  try {
    await recover(ws);
    return await action();
  } finally {
    // If this fails too, the next command finds this process dead and does it.
    await releaseOwned(ws, ws.token).catch(() => {});
    await ws.pool.settle();
  }
}

/** The pool, for its part, knows the original's worktrees for another's, and makes new ones from the branches. */
function leaveToOriginal({ board }: Workspace, { pid }: Owner): void {
  const text = `This repository is a copy. Process ${pid} and its lanes belong to the original, and are left alone.`;
  board.emit({ type: 'note', task: null, text });
}

async function endChildren({ board }: Workspace, token: string): Promise<void> {
  const ended = await endLeftovers(token, board.children.all(`${token}/`));
  // A git call that is left to finish has either happened or not.
  const gitToken = gitTokenOf(token);
  signalAll(processesMarked(gitToken), 'SIGCONT');
  if (await outlasts(gitToken, GIT_TELL_AFTER_MS)) {
    const text = `Waiting up to ${formatDuration(GIT_PATIENCE_MS)} for a git call of a run that died.`;
    board.emit({ type: 'note', task: null, text });
    if (await outlasts(gitToken, GIT_PATIENCE_MS)) await endLeftovers(gitToken, []);
  }
  const text = `Ended ${plural(ended, 'process', 'processes')} left by a run that died.`;
  if (ended > 0) board.emit({ type: 'note', task: null, text });
}

async function outlasts(token: string, ms: number): Promise<boolean> {
  for (const deadline = awakeNow() + ms; processesMarked(token).length > 0; await sleep(20)) {
    if (awakeNow() > deadline) return true;
  }
  return false;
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

  removeProgram(board, token);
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
