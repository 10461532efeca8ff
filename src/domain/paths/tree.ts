import { fold } from './fold.ts';
import type { TargetTree } from './types.ts';

interface MutableTree extends TargetTree {
  apply(added: readonly string[], removed: readonly string[]): void;
}

/**
 * Indexes a list of files. `files()` returns the same array until the tree changes, so callers may use it as a cache
 * key.
 */
export function treeOf(files: Iterable<string>): MutableTree {
  const exact = new Set<string>();
  // These are reference counts by folded name: the spellings of a file, and the entries directly inside a folder.
  const fileCounts = new Map<string, number>();
  const folderCounts = new Map<string, number>();
  let listed: string[] | undefined;

  function count(file: string, change: 1 | -1): void {
    let name = fold(file);
    // A folder's count changes only when an entry in it appears or disappears.
    for (let counts = fileCounts; adjust(counts, name, change) && name.includes('/'); counts = folderCounts)
      name = name.slice(0, name.lastIndexOf('/'));
    listed = undefined;
  }

  function apply(added: Iterable<string>, removed: Iterable<string>): void {
    for (const file of removed) if (exact.delete(file)) count(file, -1);
    for (const file of added) {
      if (!exact.has(file)) count(file, 1);
      exact.add(file);
    }
  }

  apply(files, []);
  return {
    apply,
    files: () => (listed ??= [...exact]),
    kind(path) {
      if (exact.has(path)) return 'file';
      const name = fold(path);
      if (folderCounts.has(name)) return 'folder';
      return fileCounts.has(name) ? 'file' : undefined;
    },
  };
}

/** Returns the parent folders of a path: `a` and `a/b` for `a/b/c`. */
export function foldersOf(path: string): string[] {
  const folders: string[] = [];
  for (let at = path.indexOf('/'); at !== -1; at = path.indexOf('/', at + 1)) folders.push(path.slice(0, at));
  return folders;
}

/** Changes a count, and returns whether that made the name appear or disappear. */
function adjust(counts: Map<string, number>, name: string, change: 1 | -1): boolean {
  const count = (counts.get(name) ?? 0) + change;
  if (count > 0) counts.set(name, count);
  else counts.delete(name);
  return count === (change === 1 ? 1 : 0);
}
