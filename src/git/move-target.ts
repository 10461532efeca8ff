import { existsSync, lstatSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { listIfThere, readIfThere } from '../support/files.ts';
import { listSome } from '../support/text.ts';
import { type Change, changesBetween } from './changes.ts';
import { readBranches } from './commits.ts';
import type { Git } from './git.ts';
import type { Repository } from './repository.ts';
import { readStatus } from './status.ts';

/** Something of the user's that stops the target from moving. */
export interface Obstacle {
  message: string;
  fix: string;
}

const OPERATIONS = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick or revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
};

/**
 * Moves `target` from one commit to its child. Where the target is checked out, ref, index and files move
 * together, and git itself refuses to overwrite anything of the user's.
 */
export async function moveTarget(
  repo: Repository,
  git: Git,
  target: string,
  from: string,
  to: string,
): Promise<'moved' | 'outdated' | Obstacle> {
  const checkout = await findCheckout(git, target);
  const busy = operationInProgress(repo, target, checkout?.path);
  if (busy) return busy;
  if (checkout && checkout.head !== from) return 'outdated';

  const args = checkout
    ? ['merge', '--ff-only', '--quiet', '--no-overwrite-ignore', '--no-autostash', '--no-verify-signatures', to]
    : ['update-ref', '-m', 'lanes: land', `refs/heads/${target}`, to, from];
  const there = checkout
    ? git.in(checkout.path, { GIT_REFLOG_ACTION: 'lanes' }, [`branch.${target}.mergeOptions=`])
    : git;
  const result = await there.attempt(args);
  if (result.code === 0) return 'moved';
  if ((await readBranches(git, target)).get(target)?.commit !== from) return 'outdated';
  const inTheWay = checkout && (await filesInTheWay(there, await changesBetween(git, from, to)));
  if (inTheWay) return inTheWay;
  throw there.failure(args, result);
}

/** What would stop these changes from landing now. Changes nothing. */
export async function findObstacle(
  repo: Repository,
  git: Git,
  target: string,
  changes: Change[],
): Promise<Obstacle | undefined> {
  const checkout = await findCheckout(git, target);
  return (
    operationInProgress(repo, target, checkout?.path) ?? (checkout && filesInTheWay(git.in(checkout.path), changes))
  );
}

export async function findCheckout(git: Git, branch: string): Promise<{ path: string; head: string } | undefined> {
  const entries = (await git.output(['worktree', 'list', '--porcelain', '-z'])).split('\0\0');
  const [path, head] =
    entries.map((e) => e.split('\0')).find((lines) => lines.includes(`branch refs/heads/${branch}`)) ?? [];
  return path && head ? { path: path.slice('worktree '.length), head: head.slice('HEAD '.length) } : undefined;
}

function operationInProgress(repo: Repository, target: string, checkout: string | undefined): Obstacle | undefined {
  const busy = (operation: string): Obstacle => ({
    message: `A ${operation} is in progress in the checkout of ${target}.`,
    fix: 'Finish or abort it',
  });
  if (checkout) {
    if (!existsSync(checkout)) {
      return {
        message: `${target} is checked out in ${checkout}, which is missing.`,
        fix: 'Bring it back or run `git worktree prune`',
      };
    }
    const link = readIfThere(join(checkout, '.git'))?.match(/^gitdir: (.*)/)?.[1];
    const gitDir = link ? resolve(checkout, link) : repo.commonDir;
    const found = Object.entries(OPERATIONS).find(([name]) => existsSync(join(gitDir, name)));
    return found && busy(found[1]);
  }
  // A rebase detaches HEAD, and sets the branch when it ends.
  const others = join(repo.commonDir, 'worktrees');
  const isRebasing = (gitDir: string): boolean =>
    ['rebase-merge', 'rebase-apply'].some(
      (name) => readIfThere(join(gitDir, name, 'head-name'))?.trim() === `refs/heads/${target}`,
    );
  return [repo.commonDir, ...listIfThere(others).map((name) => join(others, name))].some(isRebasing)
    ? busy('rebase')
    : undefined;
}

async function filesInTheWay(checkout: Git, changes: Change[]): Promise<Obstacle | undefined> {
  const { entries } = await readStatus(checkout, { ignored: true });
  const own = new Set(entries.map((entry) => entry.path));
  const statsOf = (path: string): ReturnType<typeof lstatSync> =>
    lstatSync(join(checkout.cwd, path), { throwIfNoEntry: false });
  const blocked = changes.flatMap(({ path, status }) => {
    if (own.has(path)) return [path];
    if (status !== 'A') return [];
    // A new file is also stopped by a file where it needs a folder, and by anything at its name in an ignored folder.
    const folders = [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
    const file = folders.find((folder) => statsOf(folder)?.isDirectory() === false);
    if (file) return own.has(file) ? [file] : [];
    const stats = statsOf(path);
    const holdsOwn = stats?.isDirectory() ? entries.some((entry) => entry.path.startsWith(`${path}/`)) : stats;
    return holdsOwn ? [path] : [];
  });
  if (blocked.length === 0) return undefined;
  return {
    message: `Your checkout has its own version of ${listSome([...new Set(blocked)], 20)}.`,
    fix: 'Commit, stash or move that',
  };
}
