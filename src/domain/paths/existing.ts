import { fold } from './fold.ts';
import type { Glob } from './glob.ts';
import { weakMemo } from './memo.ts';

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
