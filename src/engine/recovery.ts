import { setTimeout as sleep } from 'node:timers/promises';
import type { Landing } from '../domain/records.ts';
import { isFinished, isIn, refusedPatterns } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { killOrphans, signalAll } from '../exec/end-processes.ts';
import { markerName } from '../exec/environment.ts';
import { processesWithMarker } from '../exec/platform.ts';
import { temporaryRoot } from '../exec/temporary-folder.ts';
import { deleteTree } from '../git/worktrees-dir.ts';
import type { Board, LeasedTask } from '../store/board.ts';
import { withLock } from '../store/locks.ts';
import {
  belongsToOriginalRepository,
  deadOwners,
  isInOtherContainer,
  registerOwner,
  removeOwner,
} from '../store/owners.ts';
import type { Owner } from '../store/records.ts';
import { latestRun, updateRun } from '../store/runs.ts';
import { messageOf } from '../support/errors.ts';
import { formatDuration, plural } from '../support/text.ts';
import { awakeNow } from '../support/timer.ts';
import { removeProgram } from './environment/program.ts';
import { leaveFolderIfQueued } from './lane/folder.ts';
import { releaseTask } from './lane/limits.ts';
import { removeLane } from './lane/remove-lane.ts';
import { isFatal, keepWork } from './lane/run-lane.ts';
import { recordLanding, settleLanding } from './merge/landing.ts';
import { writeRunFiles } from './run/report.ts';
import { removeLaneLocks, removePackedRefsLock } from './stale-locks.ts';
import { closeWorkers } from './workers/workers.ts';
import type { Workspace } from './workspace.ts';
import { gitTokenOf } from './workspace.ts';

const GIT_NOTICE_AFTER_MS = 3000;
const GIT_TIMEOUT_MS = 60_000;
/** A container that is gone never cleans up, so only the latest owners are remembered. */
const MAX_STRANDED = 20;

/** Registers this process on the board, cleans up after any process that died, and runs `action`. */
export async function asOwner<T>(ws: Workspace, action: () => Promise<T>): Promise<T> {
  const unlock = registerOwner(ws.board, ws.token);
  try {
    await recover(ws);
    return await action();
  } finally {
    try {
      await closeWorkers(ws);
      await releaseTasksOf(ws, ws.token);
      if (ws.board.tasks().some(isUnsettled)) await recover(ws);
      await forgetOwner(ws, ws.token);
    } catch {
      // The next command finds this owner's lock free, and cleans up as after a crash.
    }
    unlock();
    await ws.pool.waitForDeletions();
  }
}

export function needsRecovery(board: Board): boolean {
  return deadOwners(board).length > 0 || board.tasks().some(isUnsettled) || strandedHere(board).length > 0;
}

/**
 * Cleans up after every Laneway process that died: ends its children, saves its lanes' work, and finds out whether its
 * landings happened. Every step is safe to repeat, and the dead owner's record is removed last.
 */
export async function recover(ws: Workspace): Promise<void> {
  const { board } = ws;
  if (!needsRecovery(board)) return;
  await withLock(board.dir, 'recovery', async () => {
    const owners = deadOwners(board);
    // All children are ended first, because one owner may have died while cleaning up after another.
    for (const owner of owners) await endChildren(board, owner);
    for (const owner of strandedHere(board)) {
      await endChildren(board, owner);
      setStranded(board, (all) => all.filter(({ token }) => token !== owner.token));
    }
    if (owners.length > 0) await removePackedRefsLock(ws);
    for (const { token } of owners) await releaseTasksOf(ws, token);
    for (const { key, status } of board.tasks()) if (status.is === 'unsettled') await settle(ws, key, status.intent);
    for (const { token } of owners) await forgetOwner(ws, token);
  });
}

const isUnsettled = ({ status }: Task): boolean => status.is === 'unsettled';

/** Returns the dead owners whose children a command in another container could not end, and this one can. */
function strandedHere(board: Board): Owner[] {
  return (board.fact('stranded') ?? []).filter(
    (owner) => !isInOtherContainer(owner) && !process.env[markerName(owner.token)],
  );
}

function setStranded(board: Board, change: (owners: Owner[]) => Owner[]): void {
  board.transact(() => board.setFact('stranded', change(board.fact('stranded') ?? []).slice(-MAX_STRANDED)));
}

async function endChildren(board: Board, owner: Owner): Promise<void> {
  const { token, pid } = owner;
  if (belongsToOriginalRepository(board, owner)) {
    // The pool also leaves the original's worktrees alone, and creates new ones from the branches.
    board.note(
      null,
      `This repository is a copy. Process ${pid} and its lanes belong to the original, and are left alone.`,
    );
    return;
  }

  const children = board.children.all(`${token}/`);
  const ended = await killOrphans(token, isInOtherContainer(owner) ? [] : children);
  // Git calls are allowed to finish, so that none is left half done.
  const gitToken = gitTokenOf(token);
  signalAll(processesWithMarker(gitToken), 'SIGCONT');
  if (await isStillRunningAfter(gitToken, GIT_NOTICE_AFTER_MS)) {
    board.note(null, `Waiting up to ${formatDuration(GIT_TIMEOUT_MS)} for a git call of a run that died.`);
    if (await isStillRunningAfter(gitToken, GIT_TIMEOUT_MS)) await killOrphans(gitToken, []);
  }

  if (ended > 0) board.note(null, `Ended ${plural(ended, 'process', 'processes')} left by a run that died.`);
  else if (isInOtherContainer(owner)) {
    // Even if no child is on record: the owner may have died between starting one and recording it.
    setStranded(board, (all) => [...all.filter((other) => other.token !== token), owner]);
    board.warn(
      null,
      'A run died in another container, or outside this one. If its processes still run, `lanes status` ends them there.',
    );
  }
}

async function isStillRunningAfter(token: string, ms: number): Promise<boolean> {
  for (const deadline = awakeNow() + ms; processesWithMarker(token).length > 0; await sleep(20)) {
    if (awakeNow() > deadline) return true;
  }
  return false;
}

async function releaseTasksOf(ws: Workspace, token: string): Promise<void> {
  const { board, pool } = ws;
  const owned = board.tasks().filter(({ status }) => status.lease?.owner === token);
  // A worktree that git was creating when it was killed can break every other git call, so those are removed first.
  const holders = [token, ...owned.map(({ key }) => key)];
  for (const { path, holder, gitDir } of board.folders.all()) {
    if (holder !== null && holders.includes(holder) && !gitDir) await orWarn(board, null, () => pool.remove(path));
  }

  for (const { key } of owned) {
    const held = board.acquire(key, { type: 'take-over', owner: ws.token });
    if (isIn(held.task, 'running')) {
      removeLaneLocks(ws, held.task);
      await keepWork(ws, held);
      if (refusedPatterns(held.task).length > 0) await orWarn(board, held.id, () => leaveFolderIfQueued(ws, held));
    }
    await endLease(ws, held);
  }
}

/** The task stays unsettled until git can tell whether it landed. Every later command tries again. */
async function settle(ws: Workspace, key: number, intent: Landing): Promise<void> {
  const { board } = ws;
  const answer = await settleLanding(ws, intent);
  // The task may have been dropped in the meantime.
  if (answer === 'unknown' || !isUnsettled(board.task(key))) return;

  const event = { type: 'settled', hasLanded: answer === 'landed', owner: ws.token } as const;
  if (event.hasLanded)
    await endLease(
      ws,
      recordLanding(board, intent, () => board.acquire(key, event)),
    );
  else board.dispatch(key, event);
}

/** Ends a lease. If the task has landed or been dropped, its branch and folder are removed first. */
async function endLease(ws: Workspace, held: LeasedTask): Promise<void> {
  const { task } = held;
  if (isFinished(task) && task.status.is !== 'reverting' && task.lane?.branch !== null) {
    removeLaneLocks(ws, task);
    await orWarn(ws.board, task.id, () => removeLane(ws, held));
  }
  if (held.isHeld) releaseTask(ws.board, held);
}

async function forgetOwner(ws: Workspace, token: string): Promise<void> {
  const { board, pool } = ws;
  removeProgram(board, token);
  await orWarn(board, null, () => deleteTree(temporaryRoot(token)));
  const run = latestRun(board);
  if (run?.supervisor === token && token !== ws.token) writeRunFiles(ws, { ...run, supervisor: null });
  board.transact(() => {
    for (const { path, holder } of board.folders.all()) if (holder === token) pool.update(path, { holder: null });
    for (const port of board.ports.all()) if (port.token === token) board.ports.delete(String(port.first));
    for (const { pid } of board.children.all(`${token}/`)) board.children.delete(`${token}/${pid}`);
    updateRun(board, ({ supervisor }) => (supervisor === token ? { supervisor: null } : {}));
    removeOwner(board, token);
  });
}

/**
 * Turns a failure into a warning. Every command runs recovery first, so a step that always fails would block them all.
 */
async function orWarn(board: Board, task: string | null, step: () => Promise<void>): Promise<void> {
  try {
    await step();
  } catch (error) {
    if (isFatal(error)) throw error;
    board.warn(task, `Part of the clean-up failed: ${messageOf(error)}`);
  }
}
