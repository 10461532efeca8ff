import { randomBytes } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { chmod, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf, LanesError } from '../support/errors.ts';
import { listIfExists } from '../support/files.ts';
import { linkedGitDir, type Repository } from './repository.ts';

const TRASH_PREFIX = '.laneway-trash-';
const IGNORED = ['.gitignore', 'lane-*', 'stage-*', `${TRASH_PREFIX}*`];

/** Checks that worktrees can be made in `dir`, and changes nothing. */
export function requireWorktreesDir(repo: Repository, dir: string): void {
  const refusal = (why: string): LanesError => new LanesError('worktrees-dir', { dir, why });
  const nearest = withParents(dir).find((path) => existsSync(path)) ?? dir;
  if (!statSync(nearest).isDirectory()) throw refusal(`${nearest} is not a folder`);
  if (nearest === dir && realpathSync(dir) === repo.checkout) throw refusal('it is your checkout');
  try {
    accessSync(nearest, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw refusal(`${nearest} is not writable (${codeOf(error)})`);
  }
}

/** Makes the folder and returns its real path, by which git records worktrees. */
export function prepareWorktreesDir(repo: Repository, dir: string): string {
  requireWorktreesDir(repo, dir);
  mkdirSync(dir, { recursive: true });
  const real = realpathSync(dir);
  const ignoreFile = join(real, '.gitignore');
  // If the folder is inside a working copy, such as a superproject, the lanes would show in its `git status`.
  if (!existsSync(ignoreFile) && withParents(dirname(real)).some(isWorkingCopy)) {
    writeFileSync(ignoreFile, IGNORED.map((name) => `/${name}\n`).join(''));
  }
  return real;
}

/** An empty `.git` is not a repository. Codex's sandbox leaves one in `/tmp` when it is stopped. */
function isWorkingCopy(path: string): boolean {
  return existsSync(join(path, '.git/HEAD')) || linkedGitDir(path) !== undefined;
}

function withParents(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...withParents(dirname(path))];
}

/** Frees a path at once by renaming it. Returns the new path, which the caller deletes. */
export function moveToTrash(path: string): string {
  const trash = join(dirname(path), TRASH_PREFIX + randomBytes(6).toString('hex'));
  renameSync(path, trash);
  return trash;
}

export function trashIn(dir: string): string[] {
  return listIfExists(dir)
    .filter((name) => name.startsWith(TRASH_PREFIX))
    .map((name) => join(dir, name));
}

/** Deletes a folder, including read-only ones such as Go's module cache. It never follows a link. */
export async function deleteTree(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch (error) {
    if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) throw error;
    await makeWritable(Buffer.from(path));
    await rm(path, { recursive: true, force: true });
  }
}

async function makeWritable(folder: Buffer): Promise<void> {
  try {
    await chmod(folder, 0o700);
    for (const entry of await readdir(folder, { withFileTypes: true, encoding: 'buffer' })) {
      if (entry.isDirectory()) await makeWritable(Buffer.concat([folder, Buffer.from('/'), entry.name]));
    }
  } catch (error) {
    // The failed deletion may still be removing other parts of the tree.
    if (codeOf(error) !== 'ENOENT') throw error;
  }
}
