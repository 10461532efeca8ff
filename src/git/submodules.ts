import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Git } from './git.ts';
import { linkedGitDir } from './repository.ts';
import { Worktree } from './worktree.ts';

export function hasSubmodules(worktree: Worktree): boolean {
  return existsSync(join(worktree.gitDir, 'modules'));
}

/** Checks out the submodules without `--init`, which would write to the config that all worktrees share. */
export async function checkOutSubmodules(git: Git, worktree: Worktree): Promise<void> {
  if (!existsSync(join(worktree.path, '.gitmodules'))) return;
  await borrowSubmodules(git, worktree);
  const update = ['submodule', '--quiet', 'update', '--checkout'];
  // A local path is allowed only for the submodules that the user has initialised.
  await git.in(worktree.path, {}, ['protocol.file.allow=always']).output(update);
  await git.in(worktree.path, {}, ['submodule.active=.']).output([...update, '--recursive']);
}

/** Returns the submodules that are checked out, at any depth. */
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

const REFS = [
  '+refs/remotes/*:refs/remotes/*',
  '+refs/heads/*:refs/remotes/checkout/*',
  '+HEAD:refs/remotes/checkout/HEAD',
  '+refs/tags/*:refs/tags/*',
];

/**
 * Starts the worktree's submodule repositories from those of the user's checkout, whose objects they share. A lane
 * therefore needs no download, and has the commits that are not pushed yet. Git clones the remaining submodules.
 */
async function borrowSubmodules(git: Git, worktree: Worktree): Promise<void> {
  const query = ['config', '--file', '.gitmodules', '-z', '--name-only', '--get-regexp', '^submodule\\..*\\.path$'];
  const keys = (await git.in(worktree.path).query(query))?.split('\0').slice(0, -1) ?? [];
  for (const name of keys.map((key) => key.slice('submodule.'.length, -'.path'.length))) {
    const [theirs, ours] = [join(worktree.gitDir, '../../modules', name), join(worktree.gitDir, 'modules', name)];
    if (name.split('/').includes('..') || existsSync(ours) || !existsSync(join(theirs, 'HEAD'))) continue;
    const draft = join(worktree.gitDir, 'borrowed');
    rmSync(draft, { recursive: true, force: true });
    if (!(await borrow(git, theirs, draft))) continue;
    mkdirSync(dirname(ours), { recursive: true });
    renameSync(draft, ours);
    // The path is relative, so that it stays valid when the repository is moved.
    writeFileSync(
      join(ours, 'objects/info/alternates'),
      `${relative(join(ours, 'objects'), join(theirs, 'objects'))}\n`,
    );
  }
}

async function borrow(git: Git, theirs: string, ours: string): Promise<boolean> {
  const origin = await git.query(['config', '--file', join(theirs, 'config'), 'remote.origin.url']);
  if (origin === undefined) return false;
  await git.output(['init', '--quiet', '--bare', ours]);
  writeFileSync(join(ours, 'objects/info/alternates'), `${join(theirs, 'objects')}\n`);
  const inside = git.in(ours, { GIT_DIR: ours }, ['protocol.file.allow=always']);
  // If the checkout's copy cannot be fetched from, git clones the submodule from its remote.
  if ((await inside.attempt(['fetch', '--quiet', '--update-shallow', theirs, ...REFS])).code !== 0) return false;
  await inside.output(['remote', 'add', '--', 'origin', origin]);
  await inside.output(['update-ref', '--no-deref', 'HEAD', 'refs/remotes/checkout/HEAD']);
  await inside.output(['config', 'core.bare', 'false']);
  return true;
}
