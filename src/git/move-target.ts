import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { type BranchName, type CommitId, refOf } from '../domain/ids.ts';
import { foldersOf } from '../domain/paths/tree.ts';
import { isDiskFailure, readIfExists } from '../support/files.ts';
import { formatList } from '../support/text.ts';
import { type Change, changesBetween } from './changes.ts';
import { isAncestor } from './commits.ts';
import type { Git } from './git.ts';
import { linkedGitDirs } from './registrations.ts';
import type { Repository } from './repository.ts';
import { checkoutGitDir, linkedGitDir } from './repository.ts';
import { readStatus } from './status.ts';
import { readTip } from './target.ts';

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
  target: BranchName,
  from: CommitId,
  to: CommitId,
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

  const ref = refOf(target);
  const args = checkout ? [...FAST_FORWARD, to] : ['update-ref', '-m', 'lanes: land', ref, to, from];
  const result = await there.attempt(args);
  const outcomeAt = async (now: CommitId | undefined): Promise<'moved' | 'outdated'> =>
    now && (await isAncestor(git, to, now)) ? 'moved' : 'outdated';
  // A merge moves whichever branch is checked out at that moment, which may no longer be the target.
  if (result.code === 0) return checkout ? outcomeAt((await readTip(repo, git, ref))?.commit) : 'moved';
  const failure = there.failure(args, result);
  // The files that git had already written must not be mistaken for the user's changes.
  if (isDiskFailure(failure)) throw failure;
  // Git can also fail after it has moved the branch.
  const now = (await readTip(repo, git, ref))?.commit;
  if (now !== from) return outcomeAt(now);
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
  target: BranchName,
  paths: readonly string[],
): Promise<Obstacle | undefined> {
  const checkout = await locateCheckout(repo, git, target);
  const busy = operationInProgress(repo, target, checkout?.path);
  if (busy || !checkout) return busy;
  const there = git.in(checkout.path);
  return (await indexInTheWay(repo, there)) ?? filesInTheWay(there, paths);
}

/** Finds where `branch` is checked out. */
export async function locateCheckout(repo: Repository, git: Git, branch: BranchName): ReturnType<typeof findCheckout> {
  const found = await findCheckout(git, branch);
  if (!found) return undefined;
  // With `--separate-git-dir`, git lists its own folder in place of the main worktree.
  const linked = linkedGitDir(repo.checkout);
  const isMain = found.path === repo.commonDir && linked && realpathSync(linked) === repo.commonDir;
  return isMain ? { ...found, path: repo.checkout } : found;
}

export async function findCheckout(
  git: Git,
  branch: BranchName,
): Promise<{ path: string; head: CommitId } | undefined> {
  const entries = (await git.output(['worktree', 'list', '--porcelain', '-z'])).split('\0\0');
  const [path, head] =
    entries.map((e) => e.split('\0')).find((lines) => lines.includes(`branch refs/heads/${branch}`)) ?? [];
  return path && head
    ? { path: path.slice('worktree '.length), head: head.slice('HEAD '.length) as CommitId }
    : undefined;
}

/** A state of the user's checkout that stops the target from moving. */
export interface Obstacle {
  message: string;
  /** What the user should do, as the start of a sentence. */
  fix: string;
  /** The files that are in the way. The list is empty for any other kind of obstacle. */
  paths: string[];
}

/**
 * The files that git keeps in a worktree's git folder during an unfinished command. The first one found is reported.
 */
const OPERATIONS = {
  'rebase-apply/applying': '`git am`',
  'rebase-apply': 'rebase',
  'rebase-merge': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick or revert',
  BISECT_START: 'bisection',
};

/** These operations detach HEAD, and record in these files the branch that they will return to. */
const DETACHING = {
  'rebase-apply/head-name': 'rebase',
  'rebase-merge/head-name': 'rebase',
  BISECT_START: 'bisection',
};

export function operationInProgress(repo: Repository, target: BranchName, checkout?: string): Obstacle | undefined {
  if (checkout && !existsSync(checkout)) {
    const message = `${target} is checked out in ${checkout}, which is missing.`;
    return { message, fix: 'Bring it back or run `git worktree prune`', paths: [] };
  }
  const gitDirs = [repo.commonDir, ...linkedGitDirs(repo)];
  const namesTarget = (file: string): boolean =>
    readIfExists(file)
      ?.trim()
      .replace(/^refs\/heads\//, '') === target;
  const found = checkout
    ? Object.entries(OPERATIONS).find(([name]) => existsSync(join(gitDirOf(repo, checkout), name)))
    : Object.entries(DETACHING).find(([name]) => gitDirs.some((gitDir) => namesTarget(join(gitDir, name))));
  if (!found) return undefined;
  const fix = found[0] === 'BISECT_START' ? 'End it with `git bisect reset`' : 'Finish or abort it';
  return { message: `A ${found[1]} is in progress in the checkout of ${target}.`, fix, paths: [] };
}

/** Finds a lock or unresolved conflicts in a checkout's index, either of which makes git refuse to merge. */
export async function indexInTheWay(repo: Repository, checkout: Git): Promise<Obstacle | undefined> {
  const lock = join(gitDirOf(repo, checkout.cwd), 'index.lock');
  if (existsSync(lock)) {
    const message = `A git command has locked your checkout with ${lock}.`;
    return { message, fix: 'Let it end, or delete that file if none is running', paths: [] };
  }
  const entries = await checkout.fields(['ls-files', '--unmerged', '-z']);
  const unmerged = [...new Set(entries.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
  if (unmerged.length === 0) return undefined;
  return {
    message: `Your checkout has unresolved conflicts in ${formatList(unmerged)}.`,
    fix: 'Resolve them',
    paths: [],
  };
}

/**
 * Finds what the user has changed, added, deleted or ignored at these paths, under them, or in place of their folders.
 */
export async function filesInTheWay(checkout: Git, paths: readonly string[]): Promise<Obstacle | undefined> {
  const statsOf = (path: string): ReturnType<typeof lstatSync> =>
    lstatSync(join(checkout.cwd, path), { throwIfNoEntry: false });
  const isNoFolder = (folder: string): boolean =>
    !statsOf(folder)?.isDirectory() || statsOf(`${folder}/.git`) !== undefined;
  const only = [...new Set(paths.map((path) => foldersOf(path).find(isNoFolder) ?? path))];
  const listed = new Set((await readStatus(checkout, { ignored: true, only })).entries.map(({ path }) => path));
  const holdingOwn = new Set([...listed].flatMap(foldersOf));
  const obstacleTo = (path: string): string | undefined => {
    // An ignored folder is listed as one entry, so what is in it must be looked up on disk.
    let isIgnored = false;
    for (const folder of foldersOf(path)) {
      if (listed.has(folder) || (isIgnored && statsOf(folder)?.isDirectory() === false)) return folder;
      isIgnored ||= listed.has(`${folder}/`);
    }
    return listed.has(path) || holdingOwn.has(path) || (isIgnored && statsOf(path)) ? path : undefined;
  };
  const blocked = [...new Set(paths.flatMap((path) => obstacleTo(path) ?? []))];
  if (blocked.length === 0) return undefined;
  const message = `The checkout ${checkout.cwd} has its own version of ${formatList(blocked, 20)}.`;
  return { message, fix: 'Commit, stash or move that', paths: blocked };
}

function gitDirOf(repo: Repository, checkout: string): string {
  return checkoutGitDir({ ...repo, checkout });
}
