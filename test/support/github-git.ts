// The bare repository behind the stand-in for GitHub.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { writeFile } from './scratch.ts';

const REFUSE_PROTECTED = `#!/bin/sh
git config --get-all standin.protected | grep -qxF "$1" || exit 0
echo "error: GH006: Protected branch update failed for $1." >&2
exit 1
`;
const CHANGES = { A: 'added', D: 'removed', R: 'renamed' };

export type BareRepository = ReturnType<typeof bareRepository>;

export function bareRepository(dir: string) {
  const path = join(dir, 'project.git');
  const env = { PATH: process.env.PATH, HOME: dir, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: path, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const attempt = <T>(work: () => T): T | undefined => {
    try {
      return work();
    } catch {
      return undefined;
    }
  };
  const tip = (branch: string) => attempt(() => git('rev-parse', '--verify', `refs/heads/${branch}`));

  function rebase(base: string, head: string): string {
    const folder = join(dir, 'rebase');
    git('worktree', 'add', '--detach', folder, head);
    try {
      // GitHub makes new commits even where it could fast-forward.
      git('-C', folder, 'rebase', '--force-rebase', base);
      return git('-C', folder, 'rev-parse', 'HEAD');
    } finally {
      git('worktree', 'remove', '--force', folder);
    }
  }

  writeFile(join(dir, '.gitconfig'), '[user]\nname = GitHub\nemail = noreply@example.com\n[receive]\nautogc = false\n');
  writeFile(join(path, 'hooks/update'), REFUSE_PROTECTED, 0o755);
  git('init', '--quiet', '--bare', '--template=', '--initial-branch=main');

  return {
    path,
    tip,
    contains: (commit: string, ancestor: string) => git('merge-base', commit, ancestor) === ancestor,
    protect: (branch: string) => git('config', '--add', 'standin.protected', `refs/heads/${branch}`),
    setPullHead: (number: number, commit: string) => git('update-ref', `refs/pull/${number}/head`, commit),
    /** The diff of one file, from its first hunk. */
    hunks: (base: string, head: string, file: string) =>
      git('diff', `${base}...${head}`, '--', file).replace(/^.*?^(?=@@)/ms, ''),
    changes: (base: string, head: string) =>
      [...git('diff', '--name-status', '-z', `${base}...${head}`).matchAll(/(?:R\d+\0([^\0]+)|(\w))\0([^\0]+)\0/g)].map(
        ([, previous_filename, letter = 'R', filename]) => ({
          filename,
          previous_filename,
          status: CHANGES[letter] ?? 'modified',
        }),
      ),
    /** Moves the branch and returns its new tip, or returns undefined on a conflict. */
    merge(branch: string, head: string, method: string, message: string): string | undefined {
      const base = tip(branch) as string;
      const parents = method === 'merge' ? ['-p', base, '-p', head] : ['-p', base];
      const merged = attempt(() =>
        method === 'rebase'
          ? rebase(base, head)
          : git('commit-tree', git('merge-tree', '--write-tree', base, head), ...parents, '-m', message),
      );
      if (merged) git('update-ref', `refs/heads/${branch}`, merged, base);
      return merged;
    },
  };
}
