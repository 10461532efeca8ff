import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { idKey } from '../../config/ids.ts';
import { readBranches, type Tip } from '../../git/commits.ts';
import { isAnothersWorktree } from '../../git/registrations.ts';
import { missingTarget } from '../../git/requirements.ts';
import type { Worktree } from '../../git/worktree.ts';
import { withLock } from '../../store/locks.ts';
import { safeNameOf } from '../../store/new-task.ts';
import type { Folder, Task } from '../../store/types.ts';
import { targetOf, worktreesDir } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { laneOf } from './live-lane.ts';
import { writeConflictNote } from './unmarked-conflicts.ts';

/**
 * Gives an admitted task its worktree: the one it has, made again from its branch if need be, or a new one at the
 * target's tip. The tip is read only now that the task holds its paths, so it has every earlier change to them.
 */
export async function openWorktree(
  ws: Workspace,
  key: number,
  signal?: AbortSignal,
): Promise<{ worktree: Worktree; tip: Tip; isNew: boolean }> {
  const { board, pool } = ws;
  const isNew = !board.task(key).lane;
  const folder = (await heldFolder(ws, key, signal)) ?? pool.take('lane', key, worktreesDir(ws));
  const target = targetOf(ws);
  const branches = await readBranches(ws.git, target, 'lanes', 'lanes-*');
  const tip = branches.get(target);
  if (!tip) throw missingTarget(ws.repo, target);

  const task = board.transact(() => {
    const { lane } = board.task(key);
    if (lane?.worktree === folder.path) return board.task(key);
    if (lane) return board.update(key, { lane: { ...lane, worktree: folder.path } });
    const branch = freeBranchName(board.task(key), [
      ...branches.keys(),
      ...board.tasks().flatMap((t) => t.lane?.branch ?? []),
    ]);
    return board.update(key, {
      lane: { branch, worktree: folder.path, base: tip.commit, head: tip.commit, tree: tip.tree },
    });
  });
  const lane = laneOf(task);
  const standing = folder.filled ? pool.open(folder.path) : undefined;
  if (standing) return { worktree: standing, tip, isNew };

  if (folder.filled) {
    pool.update(folder.path, { leftBy: { id: task.id, record: task.record, head: lane.head } });
    board.emit({ type: 'note', task: task.id, text: `Its folder is gone, and is made again from ${lane.branch}.` });
  }
  const checkout = branches.has(lane.branch) ? ['--no-guess', lane.branch] : ['-b', lane.branch, lane.head];
  const worktree = await pool.fill(folder.path, lane.head, checkout, ws.settings.worktrees.keep);
  writeConflictNote(task, worktree);
  return { worktree, tip, isNew };
}

async function heldFolder(
  { board, pool, repo }: Workspace,
  key: number,
  signal?: AbortSignal,
): Promise<Folder | undefined> {
  const folder = board.folders.all().find(({ holder }) => holder === key);
  if (!folder) return undefined;
  const { id, record, lane } = board.task(key);
  // `clean --all` may be taking it away at this moment.
  if (lane && !folder.filled) await withLock(board.dir, 'recovery', async () => {}, { signal });
  // Its place has gone if the folder around the repository and its lanes was moved.
  if (existsSync(join(folder.path, '../..')) && !isAnothersWorktree(repo, folder.path)) return folder;
  if (lane && folder.filled) pool.update(folder.path, { leftBy: { id, record, head: lane.head } });
  await pool.discard(folder.path);
  return undefined;
}

/** `lanes/<id>`, unless a branch that is not this lane's is in the way. */
function freeBranchName({ id }: Task, existing: readonly string[]): string {
  const taken = existing.map(idKey);
  const stem = `${taken.includes('lanes') ? 'lanes-' : 'lanes/'}${safeNameOf(id)}`;
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    if (!taken.some((other) => `${other}/`.startsWith(`${idKey(name)}/`))) return name;
  }
}
