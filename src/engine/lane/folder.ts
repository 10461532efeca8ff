import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { idKey } from '../../config/ids.ts';
import type { BranchName, CommitId } from '../../domain/ids.ts';
import { isToBeMerged, waitsForPerson } from '../../domain/merge-queue.ts';
import { coneOf } from '../../domain/paths/cone.ts';
import { isRunningByHand, isStopRequested, laneOf, proofOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { safeNameOf } from '../../domain/task.ts';
import { readBranches, type Tip } from '../../git/commits.ts';
import { isForeignWorktree } from '../../git/registrations.ts';
import type { Worktree } from '../../git/worktree.ts';
import { isUntouched } from '../../pass/checkpoint.ts';
import { widenLane } from '../../pass/sparse-lane.ts';
import type { LeasedTask } from '../../store/board.ts';
import type { Folder } from '../../store/records.ts';
import { messageOf } from '../../support/errors.ts';
import { worktreesDir } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { isStillSetUp } from '../worktrees/setup.ts';
import { writeConflictNote } from './prepare.ts';
import { isFatal } from './run-lane.ts';

// Which folder a lane has. A lane that is queued needs only its branch, and one that waits for a person has a folder.

/**
 * Returns an admitted task's worktree. A missing one is recreated from its branch, and a new one starts at the target's
 * tip. The tip is read after the task has taken its paths, so it includes every earlier change to them.
 */
export async function openWorktree(
  ws: Workspace,
  held: LeasedTask,
  signal?: AbortSignal,
): Promise<{ worktree: Worktree; tip: Tip; isNew: boolean }> {
  const { board, pool } = ws;
  const isNew = !held.task.lane;
  const [tip, branches] = await Promise.all([ws.target.tip(), readBranches(ws.git, 'lanes', 'lanes-*')]);
  const ownBranch = held.task.lane?.branch;
  const folder = await takeFolder(ws, held.task, ownBranch ? branches.get(ownBranch)?.commit : undefined);

  const task = board.transact(() => {
    const { lane, logs } = held.task;
    const worktree = folder.path;
    if (lane)
      return lane.worktree === worktree
        ? held.task
        : board.dispatch(held.key, { type: 'folder-moved', worktree, logs });
    const taken = [...branches.keys(), ...board.tasks().flatMap((other) => other.lane?.branch ?? [])];
    const position = { base: tip.commit, head: tip.commit, tree: tip.tree };
    return held.dispatch({ type: 'lane-created', branch: freeBranchName(held.id, taken), worktree, position });
  });
  const lane = laneOf(task);
  const existing = pool.openFilled(folder.path);
  if (existing) return { worktree: existing, tip, isNew };

  if (folder.filled) {
    pool.update(folder.path, { leftBy: { id: task.id, record: task.record, head: lane.head } });
    board.note(task.id, `Its folder is gone, and is made again from ${lane.branch}.`);
  }
  const checkout = branches.has(lane.branch) ? ['--no-guess', lane.branch] : ['-b', lane.branch, lane.head];
  const cone = coneOf(task, ws.settings);
  const worktree = await pool.fill(folder.path, lane.head, checkout, ws.settings.worktrees.keep, signal, cone);
  await widenLane(worktree, task, lane, ws.settings);
  writeConflictNote(lane, worktree);
  return { worktree, tip, isNew };
}

/** Returns the folder that the task holds, or else the one that it left if that is still free, or else any. */
async function takeFolder(ws: Workspace, task: Task, branchTip: CommitId | undefined): Promise<Folder> {
  const { board, pool } = ws;
  const { key, record, lane } = task;
  const own = await folderHeldBy(ws, task);
  if (own) return own;
  const former = lane?.formerFolder;
  const untouched = board.transact(() => {
    const folder = former ? board.folders.get(former) : undefined;
    if (!folder?.filled || folder.holder !== null || folder.visited) return undefined;
    const isAsLeft = folder.leftBy?.record === record && folder.leftBy.head === branchTip;
    return isAsLeft ? pool.update(folder.path, { holder: key, leftBy: null }) : undefined;
  });
  const worktree = untouched && pool.open(untouched.path);
  if (worktree) await worktree.returnTo(laneOf(task).branch);
  return untouched ?? pool.take('lane', key, worktreesDir(ws), former);
}

async function folderHeldBy(
  { board, pool, repo }: Pick<Workspace, 'repo' | 'board' | 'pool'>,
  task: Task,
): Promise<Folder | undefined> {
  const { key, id, record, lane } = task;
  const folder = board.folders.all().find(({ holder }) => holder === key);
  if (!folder) return undefined;
  // The location no longer exists if the parent folder of the repository and its lanes was moved.
  if (existsSync(join(folder.path, '../..')) && !isForeignWorktree(repo, folder.path)) return folder;
  if (lane && folder.filled) pool.update(folder.path, { leftBy: { id, record, head: lane.head } });
  await pool.discard(folder.path);
  return undefined;
}

/** Returns `lanes/<id>`, or a variant of it if that name clashes with an existing branch. */
function freeBranchName(id: string, existing: readonly string[]): BranchName {
  const taken = existing.map(idKey);
  const stem = `${taken.includes('lanes') ? 'lanes-' : 'lanes/'}${safeNameOf(id)}`;
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!taken.some((other) => `${other}/`.startsWith(`${idKey(name)}/`))) return name as BranchName;
  }
}

/** Leaves the folder of a lane that a run will land to other lanes, unless a person has been sent there. */
export async function leaveFolderIfQueued(ws: Workspace, held: LeasedTask): Promise<void> {
  const { board, pool } = ws;
  const { task } = held;
  if (!isToBeMerged(task, ws.settings) || isRunningByHand(task) || isStopRequested(task)) return;
  const worktree = pool.openFilled(task.lane?.worktree);
  if (!worktree) return;
  const folder = pool.get(worktree.path);
  if (folder.visited) return;
  const { branch, head } = laneOf(task);
  // The work of an unfinished pass stays in the folder if it could not be committed.
  if (!proofOf(task) && !(await isUntouched(worktree, head, branch))) return;
  // Git lets only one worktree have a branch checked out.
  if ((await worktree.git.attempt(['update-ref', '--no-deref', 'HEAD', head, head])).code !== 0) return;
  const freed = await asFreed(ws, task, folder, head);
  const hasLeft = board.transact(() => {
    if (pool.get(worktree.path).visited) return false;
    pool.update(worktree.path, freed);
    return held.dispatch({ type: 'folder-left' });
  });
  if (!hasLeft) await worktree.returnTo(branch);
}

/** Returns the change that frees a task's folder. `head` is the commit that keeps the task's work. */
export async function asFreed(
  ws: Pick<Workspace, 'settings' | 'git'>,
  { id, record, lane }: Task,
  folder: Folder,
  head: CommitId | undefined,
): Promise<Partial<Folder>> {
  // If the lane changed the inputs of `setup`, the folder no longer holds what `setup` made.
  const keepsSetup = lane && (await isStillSetUp(ws, folder, lane.tree));
  const leftBy = folder.filled && head ? { id, record, head } : folder.leftBy;
  return { holder: null, leftBy, setup: keepsSetup ? folder.setup : null };
}

/** Gives a lane a folder again, because it is about to wait for a person. Its work is on its branch either way. */
export async function restoreFolder(ws: Workspace, held: LeasedTask): Promise<void> {
  const { lane } = held.task;
  // A crash may have cut an earlier attempt short, and left another lane's files in the folder.
  if (!lane?.branch || ws.board.folders.get(lane.worktree ?? '')?.filled) return;
  try {
    await openWorktree(ws, held);
  } catch (error) {
    if (isFatal(error)) throw error;
    ws.board.warn(held.id, `Its folder could not be made again: ${messageOf(error)}`);
  }
}

/**
 * Restores the folder of each lane that has left the queue in another way than through the merge stage. A submitted
 * lane needs none, since it is read on the forge.
 */
export async function restoreFolders(ws: Workspace): Promise<void> {
  const { board } = ws;
  const isDue = (task: Task): boolean =>
    task.lane?.formerFolder !== undefined &&
    !['unsettled', 'submitted'].includes(task.status.is) &&
    waitsForPerson(task, ws.settings);
  for (const { key } of board.tasks().filter(isDue)) {
    const held = board.transact(
      () => isDue(board.task(key)) && board.acquire(key, { type: 'reserve', owner: ws.token }),
    );
    if (held) await restoreFolder(ws, held).finally(() => held.dispatch({ type: 'release' }));
  }
}
