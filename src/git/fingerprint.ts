import { createHash } from 'node:crypto';
import { type Dirent, lstatSync, readdirSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { readIfExists } from '../support/files.ts';
import type { Worktree } from './worktree.ts';

interface Listing {
  stamp: string;
  isEmpty: boolean;
  /** Ordinary files are left out, since git looks after them. */
  entries: Dirent[];
}

/** Some file systems round times to two seconds, so a folder that changed since then can change again unseen. */
const CLOCK_STEP_MS = 2000;

/** For each worktree, the folders of its last fingerprint. Few of them change between two tasks. */
const listings = new Map<string, Map<string, Listing>>();

/**
 * Returns a digest of what `git status` does not show and `git checkout` does not repair: the worktree's own config,
 * attributes that would write unchanged files differently, empty or read-only folders, pipes and sockets, and a
 * repository in a tracked folder. A wiped worktree is as good as new only while this digest is unchanged.
 */
export function worktreeFingerprint({ path, gitDir }: Worktree, keep: readonly string[]): string {
  const kept = new Set(keep.map((pattern) => basename(pattern)));
  const found = [readIfExists(join(gitDir, 'config.worktree')) ?? ''];
  const [before, now] = [listings.get(path), new Map<string, Listing>()];
  const settledAt = Date.now() - CLOCK_STEP_MS;
  const visit = (folder: string): void => {
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    // A name that is not UTF-8 cannot be looked up once it has been decoded.
    if (!stats) return;
    if ((stats.mode & 0o700) !== 0o700) return void found.push(`${folder} ${stats.mode}`);
    const listing = list(folder, stats, before?.get(folder));
    if (stats.ctimeMs < settledAt) now.set(folder, listing);
    if (listing.isEmpty) found.push(`${folder} empty`);
    for (const entry of listing.entries) {
      const inner = `${folder}/${entry.name}`;
      if (entry.name === '.git') found.push(inner);
      else if (entry.isSymbolicLink() || kept.has(entry.name)) continue;
      else if (entry.isDirectory()) visit(inner);
      else found.push(`${inner} ${entry.isFile() ? readIfExists(inner) : 'special'}`);
    }
  };
  visit(path);
  listings.set(path, now);
  return createHash('sha256').update(found.sort().join('\0')).digest('hex');
}

/** A folder's ctime moves whenever a name in it comes or goes, and no program can set it back. */
function list(folder: string, { ino, ctimeMs, mtimeMs }: Stats, known: Listing | undefined): Listing {
  const stamp = `${ino} ${ctimeMs} ${mtimeMs}`;
  if (known?.stamp === stamp) return known;
  const all = readdirSync(folder, { withFileTypes: true });
  const entries = all.filter((entry) => !entry.isFile() || entry.name === '.gitattributes' || entry.name === '.git');
  return { stamp, isEmpty: all.length === 0, entries };
}
