import { cpSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../support/errors.ts';
import { tryStats } from '../support/files.ts';
import { listSome } from '../support/text.ts';
import type { LooseFile } from './loose-files.ts';

const MAX_NAMES = 20;

/** Moves a file or a folder, also to another disk. */
export function moveAside(from: string | Buffer, to: string): void {
  mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    cpSync(from.toString(), to, { recursive: true, verbatimSymlinks: true });
    rmSync(from, { recursive: true });
  }
}

/**
 * Moves files from `root` to `kept`, the smallest first, up to `maxBytes`. Repositories are moved whatever their size.
 * Returns messages that say which files were moved and which were not.
 */
export function putFilesAside(root: string, files: readonly LooseFile[], kept: string, maxBytes: number): string[] {
  const sized = files
    .map(({ path, bytes }) => ({ path, file: Buffer.concat([Buffer.from(`${root}/`), bytes]) }))
    .map((entry) => ({ ...entry, size: entry.path.endsWith('/') ? 0 : (tryStats(join(root, entry.path))?.size ?? 0) }))
    .sort((a, b) => a.size - b.size);
  const [moved, left]: [string[], string[]] = [[], []];
  let total = 0;
  for (const { path, file, size } of sized) {
    total += size;
    try {
      if (total <= maxBytes) moveAside(file, join(kept, path.replace(/\/$/, '')));
      (total <= maxBytes ? moved : left).push(path);
    } catch (error) {
      // This happens in a read-only folder, and some tools keep their caches in one.
      if (!['EACCES', 'EPERM', 'ENOENT'].includes(codeOf(error) ?? '')) throw error;
      left.push(path);
    }
  }
  return [
    moved.length > 0 && `Moved files that git ignores from ${root} to ${kept}: ${names(moved)}.`,
    left.length > 0 &&
      `Files that git ignores will be deleted from ${root}, since they cannot be moved or pass the limit of ${maxBytes / 2 ** 20} MB: ${names(left)}.`,
  ].filter((sentence) => sentence !== false);
}

/** Lists the paths, or their top folders when there are many. */
function names(paths: readonly string[]): string {
  const shown = paths.length > MAX_NAMES ? paths.map((path) => path.replace(/\/.*/s, '/')) : paths;
  return listSome([...new Set(shown)].sort(), MAX_NAMES);
}
