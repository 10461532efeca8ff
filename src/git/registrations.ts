// What git has on file about worktrees, read from its folder: asking `git worktree list` would cost a call.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { listIfThere, readIfThere } from '../support/files.ts';
import { linkedGitDir, OWN_WORKTREE_MARK, type Repository } from './repository.ts';

export function worktreeOf(gitDir: string): string | undefined {
  const link = readIfThere(join(gitDir, 'gitdir'))?.trimEnd();
  return link && dirname(resolve(gitDir, link));
}

/** The git folder of every worktree but the main one. */
export function linkedGitDirs({ commonDir }: Pick<Repository, 'commonDir'>): string[] {
  return listIfThere(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name));
}

/** The same, by the worktree's path. */
export function registeredWorktrees(repo: Pick<Repository, 'commonDir'>): Map<string, string> {
  return new Map(linkedGitDirs(repo).map((gitDir) => [worktreeOf(gitDir) ?? gitDir, gitDir]));
}

/** Whether this repository's Laneway registered `gitDir` for `path`. One that it had only begun has no mark, and no index. */
export function isOwnRegistration({ commonDir }: Repository, gitDir: string, path: string): boolean {
  if (dirname(gitDir) !== join(commonDir, 'worktrees') || worktreeOf(gitDir) !== path) return false;
  return existsSync(join(gitDir, OWN_WORKTREE_MARK)) || !existsSync(join(gitDir, 'index'));
}

/** A worktree that the user made in this place, or a lane of the repository that this one is a copy of. */
export function isAnothersWorktree(repo: Repository, path: string): boolean {
  const gitDir = linkedGitDir(path);
  return gitDir !== undefined && worktreeOf(gitDir) === path && !isOwnRegistration(repo, gitDir, path);
}

/** The worktrees of the same repository that lie inside this one. */
export function worktreesInside({ path, gitDir }: { path: string; gitDir: string }): string[] {
  const all = registeredWorktrees({ commonDir: dirname(dirname(gitDir)) });
  return [...all.keys()].filter((other) => other.startsWith(`${path}/`) && existsSync(join(other, '.git')));
}
