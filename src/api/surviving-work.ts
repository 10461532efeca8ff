import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readBranches } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import { registeredWorktrees } from '../git/registrations.ts';
import { OWN_WORKTREE_MARK, type Repository } from '../git/repository.ts';
import { listSavedRefs } from '../git/saved-refs.ts';
import { Worktree } from '../git/worktree.ts';
import { listIfThere } from '../support/files.ts';

export interface SurvivingWork {
  branches: { branch: string; commit: string }[];
  /** `uncommitted` counts files, and is null where git cannot tell. */
  folders: { path: string; branch: string | null; uncommitted: number | null }[];
  refs: { ref: string; commit: string }[];
}

/** Where lanes' work is, by git and the disk alone: for when the board cannot say. Changes nothing. */
export async function findSurvivingWork(repo: Repository, git: Git): Promise<SurvivingWork> {
  const folders: SurvivingWork['folders'] = [];
  for (const [path, gitDir] of registeredWorktrees(repo)) {
    if (!existsSync(join(gitDir, OWN_WORKTREE_MARK)) || !existsSync(path)) continue;
    const status = await new Worktree(git, path, gitDir).status().catch(() => undefined);
    const folder = { path, branch: status?.branch ?? null, uncommitted: status?.entries.length ?? null };
    if (folder.branch || folder.uncommitted !== 0) folders.push(folder);
  }
  const tasks = join(repo.boardDir, 'tasks');
  for (const path of listIfThere(tasks).map((record) => join(tasks, record, 'rescued'))) {
    if (existsSync(path)) folders.push({ path, branch: null, uncommitted: null });
  }
  return {
    branches: [...(await readBranches(git, 'lanes/', 'lanes-*'))].map(([branch, { commit }]) => ({ branch, commit })),
    folders,
    refs: (await listSavedRefs(git)).map(({ ref, commit }) => ({ ref, commit })),
  };
}
