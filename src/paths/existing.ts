import { fold } from './fold.ts';
import type { Glob } from './glob.ts';
import { weakMemo } from './memo.ts';

interface ExistingFile {
  readonly path: string;
  readonly folded: string;
}

const finderOf = weakMemo((files: readonly string[]) => {
  const sorted = files.map((path) => ({ path, folded: fold(path) }));
  sorted.sort((a, b) => (a.folded < b.folded ? -1 : Number(a.folded > b.folded)));
  return weakMemo((glob: Glob) => {
    const first = firstWhere(sorted, (folded) => folded >= glob.prefix);
    const end = firstWhere(sorted, (folded) => folded > glob.prefix && !folded.startsWith(glob.prefix));
    return sorted.slice(first, end).filter(({ folded }) => glob.test(folded));
  });
});

/** The files that a glob matches, sorted. Asking again about the same array of files is cheap. */
export function existingMatches(glob: Glob, files: readonly string[]): readonly ExistingFile[] {
  return finderOf(files)(glob);
}

function firstWhere(sorted: readonly ExistingFile[], isPast: (folded: string) => boolean): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(sorted[middle]?.folded ?? '')) high = middle;
    else low = middle + 1;
  }
  return low;
}
