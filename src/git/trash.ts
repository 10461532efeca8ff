import { randomBytes } from 'node:crypto';
import { lstatSync, renameSync } from 'node:fs';
import { chmod, readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { codeOf } from '../support/errors.ts';
import { listIfThere } from '../support/files.ts';

export const TRASH_PREFIX = '.laneway-trash-';

/** Frees a path at once by renaming it. Returns the new path, which the caller deletes. */
export function moveToTrash(path: string): string {
  const trash = join(dirname(path), TRASH_PREFIX + randomBytes(6).toString('hex'));
  renameSync(path, trash);
  return trash;
}

export function trashIn(dir: string): string[] {
  return listIfThere(dir)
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
