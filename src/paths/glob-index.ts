import type { Glob } from './glob.ts';
import { foldersOf } from './tree.ts';
import { Trie } from './trie.ts';

interface Entry<T> {
  readonly glob: Glob;
  readonly values: T[];
}

// Below this many entries with a related prefix, looking at suffixes as well costs more than it saves.
const FEW = 16;

/** Finds the globs that might share a path with a given one, by their fixed start or end. */
export class GlobIndex<T> {
  readonly #entries = new Map<string, Entry<T>>();
  readonly #byPrefix = new Trie<Entry<T>>();
  #bySuffix: Trie<Entry<T>> | undefined;

  add(glob: Glob, value: T): void {
    const known = this.#entries.get(glob.pattern);
    const entry = known ?? { glob, values: [] };
    entry.values.push(value);
    if (known) return;
    this.#entries.set(glob.pattern, entry);
    this.#byPrefix.add(prefixKey(glob), entry);
    this.#bySuffix?.add(suffixKey(glob), entry);
  }

  /** For each such glob, the values that were added with it, oldest first. */
  *near(glob: Glob): Generator<readonly T[]> {
    for (const { glob: other, values } of this.#candidates(glob)) {
      if (glob.mayMeet(other) || glob.obstructs(other) || other.obstructs(glob)) yield values;
    }
  }

  *#candidates(glob: Glob): Generator<Entry<T>> {
    const key = prefixKey(glob);
    const count = glob.file === null && glob.suffix !== '' ? this.#byPrefix.count(key) : 0;
    if (count <= FEW || count <= this.#suffixes().count(suffixKey(glob))) return yield* this.#byPrefix.related(key);
    yield* this.#suffixes().related(suffixKey(glob));
    // A file that stands where the glob needs a folder can have any suffix.
    for (const folder of foldersOf(glob.prefix)) yield* this.#suffixes().related(`${reversed(folder)}\0`);
  }

  #suffixes(): Trie<Entry<T>> {
    if (!this.#bySuffix) {
      this.#bySuffix = new Trie();
      for (const entry of this.#entries.values()) this.#bySuffix.add(suffixKey(entry.glob), entry);
    }
    return this.#bySuffix;
  }
}

// A file's keys are closed off, so that `a` is not taken for the start of `ab`. It stays the start of `a/b`.
function prefixKey({ file, prefix }: Glob): string {
  return file === null ? prefix : `${prefix}/`;
}

function suffixKey({ file, suffix }: Glob): string {
  return file === null ? reversed(suffix) : `${reversed(suffix)}\0`;
}

function reversed(text: string): string {
  return text.split('').reverse().join('');
}
