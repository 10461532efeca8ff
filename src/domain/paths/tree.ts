import { weakMemo } from '../../support/memo.ts';
import type { Glob } from './glob.ts';
import { fold } from './syntax.ts';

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

interface ExistingFile {
  readonly path: string;
  readonly folded: string;
}

const sortedOf = weakMemo((files: readonly string[]): readonly ExistingFile[] =>
  files
    .map((path) => ({ path, folded: fold(path) }))
    .sort((a, b) => (a.folded < b.folded ? -1 : Number(a.folded > b.folded))),
);

const finderOf = weakMemo((files: readonly string[]) =>
  weakMemo((glob: Glob) => {
    const sorted = sortedOf(files);
    return sorted
      .slice(startOf(glob.prefix, sorted), endOf(glob.prefix, sorted))
      .filter(({ folded }) => glob.test(folded));
  }),
);

/** Returns the files that a glob matches, sorted. The result is cached for each array of files. */
export function existingMatches(glob: Glob, files: readonly string[]): readonly ExistingFile[] {
  return finderOf(files)(glob);
}

/** Yields the names directly inside `folder`, which must be folded, and either be empty or end in a slash. */
export function* namesIn(folder: string, files: readonly string[]): Generator<string> {
  const sorted = sortedOf(files);
  const depth = folder.split('/').length - 1;
  for (let at = startOf(folder, sorted), file = sorted[at]; file?.folded.startsWith(folder); file = sorted[at]) {
    yield file.path.split('/')[depth] ?? '';
    const slash = file.folded.indexOf('/', folder.length);
    at = slash < 0 ? at + 1 : endOf(file.folded.slice(0, slash + 1), sorted);
  }
}

const startOf = (prefix: string, sorted: readonly ExistingFile[]): number =>
  firstWhere(sorted, (folded) => folded >= prefix);

const endOf = (prefix: string, sorted: readonly ExistingFile[]): number =>
  firstWhere(sorted, (folded) => folded > prefix && !folded.startsWith(prefix));

function firstWhere(sorted: readonly ExistingFile[], isPast: (folded: string) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(sorted[middle]?.folded ?? '')) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** What exists on the target, which decides whether a plain path is a file or a folder. */
export interface TargetTree {
  kind(path: string): 'file' | 'folder' | undefined;
  files(): readonly string[];
}
