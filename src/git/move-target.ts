import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { isDiskFailure, readIfThere } from '../support/files.ts';
import { type Change, changesBetween } from './changes.ts';
import { isAncestor, readBranches, readLooseBranch } from './commits.ts';
import type { Git } from './git.ts';
import { filesInTheWay, indexInTheWay, type Obstacle, operationInProgress } from './obstacles.ts';
import type { Repository } from './repository.ts';
import { linkedGitDir } from './repository.ts';

export const FAST_FORWARD = [
  'merge',
  '--ff-only',
  '--quiet',
  '--no-overwrite-ignore',
  '--no-autostash',
  '--no-verify-signatures',
];

/** Moves `target` from one commit to its child. Where the target is checked out, ref, index and files move together. */
export async function moveTarget(
  repo: Repository,
  git: Git,
  target: string,
  from: string,
  to: string,
): Promise<'moved' | 'outdated' | Obstacle> {
  const [checkout, changes] = await Promise.all([locateCheckout(repo, git, target), changesBetween(git, from, to)]);
  const busy = operationInProgress(repo, target, checkout?.path);
  if (busy) return busy;
  if (checkout && checkout.head !== from) return 'outdated';

  const there = checkout
    ? git.in(checkout.path, { GIT_REFLOG_ACTION: 'lanes' }, [`branch.${target}.mergeOptions=`])
    : git;
  // Git's own check is not enough, because it restores a file that the user has deleted.
  const inTheWay = checkout && (await filesInTheWay(there, pathsWritten(changes)));
  if (inTheWay) return inTheWay;

  const ref = `refs/heads/${target}`;
  const args = checkout ? [...FAST_FORWARD, to] : ['update-ref', '-m', 'lanes: land', ref, to, from];
  const result = await there.attempt(args);
  if (result.code === 0) {
    // A merge moves whichever branch is checked out at that moment, which may no longer be the target.
    const hasMoved = !checkout || readLooseBranch(repo.commonDir, target) === to || (await isAncestor(git, to, ref));
    return hasMoved ? 'moved' : 'outdated';
  }
  const failure = there.failure(args, result);
  // The files that git had already written must not be mistaken for the user's changes.
  if (isDiskFailure(failure)) throw failure;
  if ((await readBranches(git, target)).get(target)?.commit !== from) return 'outdated';
  const obstacle = await findObstacle(repo, git, target, pathsWritten(changes));
  if (obstacle) return obstacle;
  throw failure;
}

/** A fast-forward leaves the folder of a submodule as it is when only its commit changes. */
export function pathsWritten(changes: readonly Change[]): string[] {
  return changes.filter(({ isSubmodule, status }) => !(isSubmodule && status === 'M')).map(({ path }) => path);
}

/** Finds what would stop a change to these paths from landing now, without changing anything. */
export async function findObstacle(
  repo: Repository,
  git: Git,
  target: string,
  paths: readonly string[],
): Promise<Obstacle | undefined> {
  const checkout = await locateCheckout(repo, git, target);
  const busy = operationInProgress(repo, target, checkout?.path);
  if (busy || !checkout) return busy;
  const there = git.in(checkout.path);
  return (await indexInTheWay(repo, there)) ?? filesInTheWay(there, paths);
}

/** The folder in which git last reported a branch of each repository to be checked out. */
const lastCheckouts = new WeakMap<Repository, string>();

/** Finds where `branch` is checked out. Git is not asked again while the last such folder is still on the branch. */
export async function locateCheckout(repo: Repository, git: Git, branch: string): ReturnType<typeof findCheckout> {
  const path = lastCheckouts.get(repo);
  const head = path && isOnBranch(path, branch) && readLooseBranch(repo.commonDir, branch);
  if (head) return { path, head };

  const found = await findCheckout(git, branch);
  if (!found) return undefined;
  // With `--separate-git-dir`, git lists its own folder in place of the main worktree.
  const linked = linkedGitDir(repo.checkout);
  const isMain = found.path === repo.commonDir && linked && realpathSync(linked) === repo.commonDir;
  const checkout = isMain ? { ...found, path: repo.checkout } : found;
  lastCheckouts.set(repo, checkout.path);
  return checkout;
}

function isOnBranch(checkout: string, branch: string): boolean {
  const gitDir = linkedGitDir(checkout) ?? join(checkout, '.git');
  return readIfThere(join(gitDir, 'HEAD')) === `ref: refs/heads/${branch}\n`;
}

export async function findCheckout(git: Git, branch: string): Promise<{ path: string; head: string } | undefined> {
  const entries = (await git.output(['worktree', 'list', '--porcelain', '-z'])).split('\0\0');
  const [path, head] =
    entries.map((e) => e.split('\0')).find((lines) => lines.includes(`branch refs/heads/${branch}`)) ?? [];
  return path && head ? { path: path.slice('worktree '.length), head: head.slice('HEAD '.length) } : undefined;
}
