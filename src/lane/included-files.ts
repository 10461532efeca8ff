import { copyFileSync, existsSync, lstatSync, mkdirSync, realpathSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Worktree } from '../git/worktree.ts';
import type { Workspace } from '../project/workspace.ts';

const INCLUDE_FILE = '.worktreeinclude';

/** Copies the checkout's untracked files that `.worktreeinclude` names, such as `.env`. */
export async function copyIncludedFiles({ repo, git }: Workspace, worktree: Worktree): Promise<void> {
  const list = join(repo.checkout, INCLUDE_FILE);
  if (!existsSync(list)) return;
  const named = await git
    .in(repo.checkout)
    .fields(['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]);
  const copies = named.filter(
    (path) =>
      !path.endsWith('/') &&
      existsSync(join(repo.checkout, path)) &&
      !lstatSync(join(worktree.path, path), { throwIfNoEntry: false }),
  );
  worktree.foreignFiles().add(copies, 'checkout');
  for (const path of copies) {
    const [from, to] = [join(repo.checkout, path), join(worktree.path, path)];
    mkdirSync(dirname(to), { recursive: true });
    if (statSync(from).isFile()) copyFileSync(from, to);
    else symlinkSync(realpathSync(from), to);
  }
}
