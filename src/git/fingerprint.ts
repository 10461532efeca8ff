import { createHash } from 'node:crypto';
import { lstatSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readIfThere } from '../support/files.ts';
import type { Worktree } from './worktree.ts';

/**
 * Returns a digest of what `git status` does not show and `git checkout` does not repair: the worktree's own config,
 * attributes that would write unchanged files differently, empty or read-only folders, pipes and sockets, and a
 * repository in a tracked folder. A wiped worktree is as good as new only while this digest is unchanged.
 */
export function fingerprintOf({ path, gitDir }: Worktree, keep: readonly string[]): string {
  const kept = new Set(keep.map((pattern) => basename(pattern)));
  const found = [readIfThere(join(gitDir, 'config.worktree')) ?? ''];
  const visit = (folder: string): void => {
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    // A name that is not UTF-8 cannot be looked up once it has been decoded.
    if (!stats) return;
    if ((stats.mode & 0o700) !== 0o700) return void found.push(`${folder} ${stats.mode}`);
    const entries = readdirSync(folder, { withFileTypes: true });
    if (entries.length === 0) found.push(`${folder} empty`);
    for (const entry of entries) {
      const { name } = entry;
      if (entry.isFile() && name !== '.gitattributes' && name !== '.git') continue;
      const inner = `${folder}/${name}`;
      if (name === '.git') found.push(inner);
      else if (entry.isSymbolicLink() || kept.has(name)) continue;
      else if (entry.isDirectory()) visit(inner);
      else found.push(`${inner} ${entry.isFile() ? readIfThere(inner) : 'special'}`);
    }
  };
  visit(path);
  return createHash('sha256').update(found.sort().join('\0')).digest('hex');
}
