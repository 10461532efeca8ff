import { basename } from 'node:path';
import type { BranchName, CommitId } from '../../domain/ids.ts';
import { isIn } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { readBranches } from '../../git/commits.ts';
import { findCheckout } from '../../git/move-target.ts';
import { restoreHint, savedRefName } from '../../git/saved-refs.ts';
import { Worktree } from '../../git/worktree.ts';
import type { LeasedTask } from '../../store/board.ts';
import type { Workspace } from '../workspace.ts';
import { asFreed } from './folder.ts';

/**
 * Removes the lane of a finished task. Its commits are saved under a ref, its branch is deleted, and its
 * folder is freed.
 */
export async function removeLane(
  ws: Pick<Workspace, 'board' | 'settings' | 'git' | 'pool'>,
  held: LeasedTask,
): Promise<void> {
  const { board, pool } = ws;
  const { key, task } = held;
  const { lane } = task;
  const folder = lane?.worktree
    ? board.folders.get(lane.worktree)
    : board.folders.all().find(({ holder }) => holder === key);
  const kept = lane?.branch ? await retireBranch(ws, task, lane.branch, lane.head) : undefined;
  const freed = folder?.holder === key && (await asFreed(ws, task, folder, kept));
  board.transact(() => {
    if (freed) pool.update(folder.path, freed);
    held.dispatch({ type: 'lane-removed' });
    held.dispatch({ type: 'release' });
  });
}

/** Deletes a lane's branch, and returns the commit that it pointed to. */
async function retireBranch(
  ws: Pick<Workspace, 'board' | 'git' | 'pool'>,
  task: Task,
  branch: BranchName,
  head: CommitId,
): Promise<CommitId> {
  const { git, board, pool } = ws;
  const gitDir = pool.gitDirOf(task.lane?.worktree ?? '');
  const own = gitDir ? git.in(git.cwd, { GIT_DIR: gitDir }) : undefined;
  const wasOnBranch = gitDir && (await new Worktree(git, gitDir, gitDir).branch()) === branch;
  const detach = (): Promise<unknown> | undefined => own?.attempt(['update-ref', '--no-deref', 'HEAD', 'HEAD']);
  if (!wasOnBranch) await detach();
  // Someone may have checked the branch out for themselves.
  const isInUse = !wasOnBranch && (await findCheckout(git, branch)) !== undefined;

  const label = isIn(task, 'dropped') ? 'dropped' : 'landed';
  const headRef = savedRefName(task.record, label, head);
  const keepHead = head === task.lane?.base ? '' : `update ${headRef} ${head}\n`;
  const deleteAt = (tip: CommitId): string => (isInUse ? '' : `delete refs/heads/${branch} ${tip}\n`);
  const tell = (what: string, ref: string): void =>
    board.emit({ type: 'note', task: task.id, text: `Saved ${what}. ${restoreHint(ref)}` });

  let tip = head;
  const leaveBranch = wasOnBranch ? `option no-deref\nupdate worktrees/${basename(gitDir)}/HEAD ${head}\n` : '';
  if ((await git.attempt(['update-ref', '--stdin'], { input: keepHead + leaveBranch + deleteAt(head) })).code !== 0) {
    // The branch has moved since the last checkpoint, or is gone.
    await detach();
    const found = (await readBranches(git, branch)).get(branch)?.commit;
    tip = found ?? head;
    const tipRef = savedRefName(task.record, 'saved', tip);
    const keepTip = tip === head ? '' : `update ${tipRef} ${tip}\n`;
    await git.output(['update-ref', '--stdin'], { input: keepHead + keepTip + (found ? deleteAt(found) : '') });
    if (keepTip) tell('later commits on its branch', tipRef);
  }
  if (keepHead && label === 'dropped') tell('its work', headRef);
  return tip;
}
