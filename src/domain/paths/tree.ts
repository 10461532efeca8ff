import { fold } from './fold.ts';
import type { TargetTree } from './types.ts';

interface MutableTree extends TargetTree {
  apply(added: readonly string[], removed: readonly string[]): void;
}

/** `files()` gives the same array until the tree changes, so callers may cache by it. */
export function treeOf(files: Iterable<string>): MutableTree {
  const exact = new Set<string>();
  // Folded names, each with the number of spellings, or of entries directly inside, that keep it alive.
  const fileCounts = new Map<string, number>();
  const folderCounts = new Map<string, number>();
  let listed: string[] | undefined;

  function count(file: string, change: 1 | -1): void {
    let name = fold(file);
    // A folder's count changes only when an entry in it comes or goes.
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

/** `a/b/c` gives `a` and `a/b`. */
export function foldersOf(path: string): string[] {
  const folders: string[] = [];
  for (let at = path.indexOf('/'); at !== -1; at = path.indexOf('/', at + 1)) folders.push(path.slice(0, at));
  return folders;
}

/** Gives whether the name has come or gone. */
function adjust(counts: Map<string, number>, name: string, change: 1 | -1): boolean {
  const count = (counts.get(name) ?? 0) + change;
  if (count > 0) counts.set(name, count);
  else counts.delete(name);
  return count === (change === 1 ? 1 : 0);
}
