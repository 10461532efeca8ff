import { type CompiledSet, compile } from './compile.ts';
import type { Glob } from './glob.ts';
import { GlobIndex } from './glob-index.ts';
import { weakMemo } from './memo.ts';
import { commonPath, newBudget, partsOf } from './parts.ts';
import type { PathSet } from './types.ts';

/** Narrows many path sets down to those that might overlap a given one. Confirm each result with `overlaps`. */
export class SetIndex<T> {
  readonly #globs = new GlobIndex<T>();
  readonly #globsOf: (set: CompiledSet) => readonly Glob[];

  constructor(shared: PathSet) {
    this.#globsOf = unsharedGlobs(compile(shared));
  }

  add(set: PathSet, value: T): void {
    for (const glob of this.#globsOf(compile(set))) this.#globs.add(glob, value);
  }

  /** Yields lists of values, each oldest first. A value may appear in several lists. */
  *near(set: PathSet): Generator<readonly T[]> {
    if (this.#globs.isEmpty) return;
    for (const glob of this.#globsOf(compile(set))) yield* this.#globs.near(glob);
  }
}

// Shared paths stay out of the index. Otherwise a changelog that every task names would make every task a candidate.
const unsharedGlobs = weakMemo((shared: CompiledSet) =>
  weakMemo((set: CompiledSet) =>
    partsOf(set)
      .filter(
        (part) =>
          !partsOf(shared).some(({ glob }) => glob.mayIntersect(part.glob) && couldCover(glob, part.glob)) ||
          commonPath(part, part, shared, newBudget()) !== null,
      )
      .map(({ glob }) => glob),
  ),
);

function couldCover(outer: Glob, inner: Glob): boolean {
  return inner.prefix.startsWith(outer.prefix) && inner.suffix.endsWith(outer.suffix);
}
