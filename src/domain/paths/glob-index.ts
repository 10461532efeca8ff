import type { Glob } from './glob.ts';
import { foldersOf } from './tree.ts';
import { Trie } from './trie.ts';

interface Entry<T> {
  readonly glob: Glob;
  readonly values: T[];
}

// With this many candidates or fewer, looking for a more selective key costs more than it saves.
const INDEX_THRESHOLD = 16;

/** Finds the globs that might overlap a given one, using whichever literal text narrows the search the most. */
export class GlobIndex<T> {
  readonly #entries = new Map<string, Entry<T>>();
  readonly #files = new Map<string, Entry<T>[]>();
  readonly #byPrefix = new Trie<Entry<T>>();
  /** Each of these is built on demand, when a prefix turns out to match too many globs. */
  readonly #byAnchor = new Map<string, Trie<Entry<T>>>();

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  add(glob: Glob, value: T): void {
    const known = this.#entries.get(glob.pattern);
    const entry = known ?? { glob, values: [] };
    entry.values.push(value);
    if (known) return;
    this.#entries.set(glob.pattern, entry);
    this.#byPrefix.add(prefixKey(glob), entry);
    if (glob.file !== null) this.#files.set(glob.prefix, [...(this.#files.get(glob.prefix) ?? []), entry]);
    for (const [place, trie] of this.#byAnchor) trie.add(glob.anchors.get(place) ?? '', entry);
  }

  /** For each glob that might overlap this one, yields the values that were added with it, oldest first. */
  *near(glob: Glob): Generator<readonly T[]> {
    for (const entry of this.#candidates(glob)) if (glob.mayIntersect(entry.glob)) yield entry.values;
    // A file also conflicts with any glob that needs a folder of the same name.
    for (const folder of this.#files.size > 0 ? foldersOf(glob.prefix) : [])
      for (const entry of this.#files.get(folder) ?? []) yield entry.values;
    if (glob.file === null) return;
    for (const entry of this.#byPrefix.startingWith(prefixKey(glob)))
      if (glob.conflictsWithFolder(entry.glob)) yield entry.values;
  }

  #candidates(glob: Glob): Iterable<Entry<T>> {
    let best = this.#byPrefix.related(prefixKey(glob));
    for (const [place, key] of best.count > INDEX_THRESHOLD ? glob.anchors : []) {
      const related = this.#trieAt(place).related(key);
      if (related.count < best.count) best = related;
      if (best.count <= INDEX_THRESHOLD) break;
    }
    return best.count === 0 ? [] : best.values();
  }

  #trieAt(place: string): Trie<Entry<T>> {
    const known = this.#byAnchor.get(place);
    if (known) return known;
    const trie = new Trie<Entry<T>>();
    for (const entry of this.#entries.values()) trie.add(entry.glob.anchors.get(place) ?? '', entry);
    this.#byAnchor.set(place, trie);
    return trie;
  }
}

// A file's key ends in a slash, so that `a` is not treated as a prefix of `ab`.
function prefixKey({ file, prefix }: Glob): string {
  return file === null ? prefix : `${prefix}/`;
}
