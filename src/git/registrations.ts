// Reads git's records of worktrees from its folder, which saves a call to `git worktree list`.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { listIfExists, readIfExists } from '../support/files.ts';
import { linkedGitDir, OWN_WORKTREE_MARK, type Repository } from './repository.ts';

export function worktreeOf(gitDir: string): string | undefined {
  const link = readIfExists(join(gitDir, 'gitdir'))?.trimEnd();
  return link && dirname(resolve(gitDir, link));
}

/** Returns the git folder of every worktree except the main one. */
export function linkedGitDirs({ commonDir }: Pick<Repository, 'commonDir'>): string[] {
  return listIfExists(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name));
}

/** Maps the path of each linked worktree to its git folder. */
export function registeredWorktrees(repo: Pick<Repository, 'commonDir'>): Map<string, string> {
  return new Map(linkedGitDirs(repo).map((gitDir) => [worktreeOf(gitDir) ?? gitDir, gitDir]));
}

/** Returns true if Laneway registered `gitDir` for `path`. An incomplete registration has no mark and no index. */
export function isOwnRegistration({ commonDir }: Repository, gitDir: string, path: string): boolean {
  if (dirname(gitDir) !== join(commonDir, 'worktrees') || worktreeOf(gitDir) !== path) return false;
  return existsSync(join(gitDir, OWN_WORKTREE_MARK)) || !existsSync(join(gitDir, 'index'));
}

/** Returns true if `path` is the user's own worktree, or a lane of the repository that this one was copied from. */
export function isForeignWorktree(repo: Repository, path: string): boolean {
  const gitDir = linkedGitDir(path);
  return gitDir !== undefined && worktreeOf(gitDir) === path && !isOwnRegistration(repo, gitDir, path);
}

/** Returns the worktrees of the same repository that are inside this one. */
export function worktreesInside({ path, gitDir }: { path: string; gitDir: string }): string[] {
  const all = registeredWorktrees({ commonDir: dirname(dirname(gitDir)) });
  return [...all.keys()].filter((other) => other.startsWith(`${path}/`) && existsSync(join(other, '.git')));
}
