import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../domain/ids.ts';
import { writeTree } from './commits.ts';
import type { Git } from './git.ts';
import type { Status, StatusEntry } from './status.ts';
import type { Worktree } from './worktree.ts';

export interface Capture extends Status {
  /** The tree of the files as they are now, or null when that is HEAD's tree. */
  tree: TreeId | null;
}

export interface CaptureOptions {
  /** Stages the files in the worktree's index. Without this option, the worktree is not changed. */
  stage?: boolean;
  /** Includes files that appeared while checks and hooks ran, because a person could have written them. */
  byproducts?: boolean;
  /** Moves a nested repository's `.git` away so that its files can be stored. Without it, they are left out. */
  unnest?: (gitFolder: string) => void;
}

const isNested = (entry: StatusEntry): boolean => entry.path.endsWith('/');

/** Stores a worktree's files as a tree, whatever was done to its index, and whether or not they were committed. */
export async function captureWorktree(
  worktree: Worktree,
  { stage, byproducts, unnest }: CaptureOptions = {},
): Promise<Capture> {
  const scratchIndex = join(worktree.gitDir, `index-${randomUUID()}`);
  const git = worktree.git.in(worktree.path, { GIT_INDEX_FILE: scratchIndex });
  try {
    await copyIndex(worktree, git, scratchIndex);
    let status = await worktree.status(git, { byproducts });
    while (unnest && status.entries.some(isNested)) {
      for (const entry of status.entries.filter(isNested)) unnest(join(worktree.path, entry.path, '.git'));
      status = await worktree.status(git, { byproducts });
    }
    const tree = await stageFiles(worktree, git, status);
    if (stage && existsSync(scratchIndex)) {
      renameSync(scratchIndex, worktree.indexFile);
      worktree.markIndexOwn();
    }
    return { ...status, tree };
  } finally {
    rmSync(scratchIndex, { force: true });
  }
}

async function copyIndex(worktree: Worktree, git: Git, copy: string): Promise<void> {
  const isOwn = worktree.hasOwnIndex();
  try {
    const { atime, mtimeMs } = statSync(worktree.indexFile);
    copyFileSync(worktree.indexFile, copy);
    // Git trusts a file's time only if it is older than the index, so the copy must not look newer.
    utimesSync(copy, atime, Math.floor(mtimeMs) / 1000);
    if (!isOwn) await worktree.clearIndexFlags(git);
  } catch {
    // The index is missing or unreadable. Only the files matter, so a new index is built from HEAD.
    rmSync(copy, { force: true });
    await git.output(['read-tree', 'HEAD']);
    await worktree.clearIndexFlags(git);
  }
}

async function stageFiles(worktree: Worktree, git: Git, status: Status): Promise<TreeId | null> {
  const privatePaths = worktree.foreignFiles().privatePaths();
  const files = status.entries.filter((entry) => !isNested(entry));
  if (files.length === 0 && privatePaths.length === 0 && status.head) return null;
  const update = (flags: string[], entries: StatusEntry[]): Promise<string> =>
    git.output(['update-index', ...flags, '-z', '--stdin'], {
      input: entries.map((entry) => `${entry.bytes}\0`).join(''),
      encoding: 'latin1',
    });
  // Outside the cone of a sparse worktree, a staged change has no file, and is no deletion.
  const add = (entries: StatusEntry[]): Promise<string> =>
    update(['--add', '--remove', '--replace', '--ignore-skip-worktree-entries'], entries);
  // A file that was removed from the index but still exists has a second entry, as an untracked file.
  const changed = files.filter(({ letters }) => letters !== 'D.');
  await add(changed).catch(async () => {
    // Git will not look for a deleted file whose folder has become a link.
    const isDeleted = ({ letters }: StatusEntry): boolean => /^[^DU]D$/.test(letters);
    await update(['--force-remove'], changed.filter(isDeleted));
    await add(changed.filter((entry) => !isDeleted(entry)));
  });
  if (privatePaths.length > 0) {
    // Private files are removed even if the agent added them by force.
    await git.output(['update-index', '--force-remove', '-z', '--stdin'], { input: `${privatePaths.join('\0')}\0` });
  }
  return writeTree(git);
}
