import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { borrowSubmodules } from './borrow-submodules.ts';
import type { Git } from './git.ts';
import { linkedGitDir } from './repository.ts';
import { Worktree } from './worktree.ts';

export function hasSubmodules(worktree: Worktree): boolean {
  return existsSync(join(worktree.gitDir, 'modules'));
}

/** Never with `--init`, which writes to the config that all worktrees share. */
export async function checkOutSubmodules(git: Git, worktree: Worktree): Promise<void> {
  if (!existsSync(join(worktree.path, '.gitmodules'))) return;
  await borrowSubmodules(git, worktree);
  const update = ['submodule', '--quiet', 'update', '--checkout'];
  // A local path is allowed only for the submodules that the user has initialised.
  await git.in(worktree.path, {}, ['protocol.file.allow=always']).output(update);
  await git.in(worktree.path, {}, ['submodule.active=.']).output([...update, '--recursive']);
}

/** The submodules that are checked out, at any depth. */
export async function listSubmodules(
  git: Git,
  parent: Worktree,
  prefix = '',
): Promise<{ path: string; worktree: Worktree }[]> {
  if (!hasSubmodules(parent)) return [];
  const found = [];
  for (const entry of await parent.git.fields(['ls-files', '--stage', '-z'])) {
    if (!entry.startsWith('160000 ')) continue;
    const name = entry.slice(entry.indexOf('\t') + 1);
    const folder = join(parent.path, name);
    const gitDir = linkedGitDir(folder);
    if (!gitDir) continue;
    const worktree = new Worktree(git, folder, gitDir);
    found.push({ path: prefix + name, worktree }, ...(await listSubmodules(git, worktree, `${prefix}${name}/`)));
  }
  return found;
}
