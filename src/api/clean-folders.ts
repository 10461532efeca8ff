import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Project, worktreesDir } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { isAnothersWorktree } from '../git/registrations.ts';
import { Rescue } from '../git/rescue.ts';
import { trashIn } from '../git/trash.ts';
import { withLock } from '../store/locks.ts';
import type { Folder, Task } from '../store/types.ts';

const IN_USE = 'it is in use';

/** Why a folder stays; null when it can go. */
export function reasonToKeep({ board, repo, pool }: Workspace, folder: Folder, all: boolean): string | null {
  const { path, holder } = folder;
  if (typeof holder === 'string') return IN_USE;
  const task = holder === null ? undefined : board.task(holder);
  if (task?.owner) return `${task.id} is at work there`;
  if (task && !(task.lane && isAtRest(task))) return `${task.id} is ${task.state}`;
  if (task && !all) return `${task.id} is ${task.state === 'todo' ? 'interrupted' : task.state}; --all removes it`;
  if (isAnothersWorktree(repo, path)) return 'another worktree has taken its place';
  if (path === repo.insideLane) return 'this command was started in it';
  const gitDir = pool.gitDirOf(path);
  return gitDir && existsSync(join(gitDir, 'locked')) ? 'it is locked; `git worktree unlock` frees it' : null;
}

const isAtRest = ({ state }: Task): boolean => state === 'failed' || state === 'cancelled' || state === 'todo';

/** The board's folders, without those that `--all` has removed before and that only hold a task's place. */
export function standingFolders({ board }: Project): Folder[] {
  return board.folders.all().filter(({ holder, gitDir, path }) => holder === null || gitDir || existsSync(path));
}

/** What deletions that were cut short have left, also where `worktrees.dir` pointed earlier. */
export function trashFolders(project: Project): string[] {
  const dirs = [worktreesDir(project), ...project.board.folders.all().map(({ path }) => dirname(path))];
  return [...new Set(dirs.filter((dir) => existsSync(dir)).map((dir) => realpathSync(dir)))].flatMap(trashIn);
}

/** Removes a folder, or gives the reason that has turned up since it was chosen. */
export function removeFolder(ws: Workspace, folder: Folder): Promise<string | null> {
  return typeof folder.holder === 'number' ? removeHeld(ws, folder, folder.holder) : removeFree(ws, folder);
}

function isUnclaimed(ws: Workspace, { path, holder }: Folder): boolean {
  const now = ws.board.folders.get(path);
  return now?.holder === holder && reasonToKeep(ws, now, true) === null;
}

async function removeFree(ws: Workspace, folder: Folder): Promise<string | null> {
  const { board, pool, token } = ws;
  if (!board.transact(() => isUnclaimed(ws, folder) && pool.update(folder.path, { holder: token }))) return IN_USE;
  await pool.discard(folder.path);
  return null;
}

/** The task keeps the path, since agents resume by folder. A lane admitted meanwhile waits for the lock. */
function removeHeld(ws: Workspace, folder: Folder, key: number): Promise<string | null> {
  const { board, pool, token } = ws;
  return withLock(board.dir, 'recovery', async () => {
    const worktree = isUnclaimed(ws, folder) && pool.open(folder.path);
    // A branch holds only the pointer to a submodule's commit, and could not be checked out again without it.
    const [own] = worktree ? await new Rescue(board, ws.git, board.task(key)).submodules(worktree) : [];
    if (own) return `its submodule ${own.path} has work of its own`;
    const claim = board.transact(() => {
      if (!isUnclaimed(ws, folder)) return undefined;
      const { id, record, lane } = board.update(key, { owner: token });
      const leftBy = lane && { id, record, head: lane.head };
      const now = pool.get(folder.path);
      pool.update(folder.path, { filled: false, leftBy: now.filled ? leftBy : now.leftBy });
      return { leftBy };
    });
    if (!claim) return IN_USE;
    try {
      await pool.remove(folder.path);
      // Whatever turns up there from now on, such as a file saved by an editor, is kept too.
      pool.update(folder.path, claim);
    } finally {
      board.transact(() => board.task(key).owner === token && board.update(key, { owner: null }));
    }
    return null;
  });
}
