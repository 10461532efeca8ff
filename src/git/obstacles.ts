import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { foldersOf } from '../domain/paths/tree.ts';
import { readIfThere } from '../support/files.ts';
import { listSome } from '../support/text.ts';
import type { Git } from './git.ts';
import { linkedGitDirs } from './registrations.ts';
import type { Repository } from './repository.ts';
import { checkoutGitDir } from './repository.ts';
import { readStatus } from './status.ts';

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

export function operationInProgress(repo: Repository, target: string, checkout?: string): Obstacle | undefined {
  if (checkout && !existsSync(checkout)) {
    const message = `${target} is checked out in ${checkout}, which is missing.`;
    return { message, fix: 'Bring it back or run `git worktree prune`', paths: [] };
  }
  const gitDirs = [repo.commonDir, ...linkedGitDirs(repo)];
  const namesTarget = (file: string): boolean =>
    readIfThere(file)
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
    message: `Your checkout has unresolved conflicts in ${listSome(unmerged)}.`,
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
  const message = `The checkout ${checkout.cwd} has its own version of ${listSome(blocked, 20)}.`;
  return { message, fix: 'Commit, stash or move that', paths: blocked };
}

function gitDirOf(repo: Repository, checkout: string): string {
  return checkoutGitDir({ ...repo, checkout });
}
