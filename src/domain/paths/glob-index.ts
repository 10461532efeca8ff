import type { Glob } from './glob.ts';
import { foldersOf } from './tree.ts';

// With this many candidates or fewer, looking for a more selective key costs more than it saves.
const INDEX_THRESHOLD = 16;

interface Entry<T> {
  readonly glob: Glob;
  readonly values: T[];
}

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

interface Node<T> {
  label: string;
  /** The number of values in this node and its descendants. */
  size: number;
  values: T[];
  children: Map<string, Node<T>> | null;
}

/** A radix tree that finds the values whose key starts with a given key, or is a prefix of it. */
class Trie<T> {
  readonly #root: Node<T> = { label: '', size: 0, values: [], children: null };

  add(key: string, value: T): void {
    let node = this.#root;
    for (let at = 0; at < key.length; at += node.label.length) {
      node.size++;
      node.children ??= new Map();
      let child: Node<T> | undefined = node.children.get(key.charAt(at));
      if (child) splitAt(child, commonLength(child.label, key, at));
      else {
        child = { label: key.slice(at), size: 0, values: [], children: null };
        node.children.set(key.charAt(at), child);
      }
      node = child;
    }
    node.size++;
    node.values.push(value);
  }

  /** Returns the values whose key starts with `key` or is a prefix of it. Counting them does not list them. */
  related(key: string): { count: number; values(): Iterable<T> } {
    const { above, below } = this.#expandOnTarget(key);
    return {
      count: above.reduce((sum, { values }) => sum + values.length, below?.size ?? 0),
      values: () => valuesOf(above, below),
    };
  }

  startingWith(key: string): Iterable<T> {
    return valuesOf([], this.#expandOnTarget(key).below);
  }

  #expandOnTarget(key: string): { above: Node<T>[]; below: Node<T> | undefined } {
    const above: Node<T>[] = [];
    let node: Node<T> | undefined = this.#root;
    for (let at = 0; node; node = node.children?.get(key.charAt(at))) {
      const common = commonLength(node.label, key, at);
      at += common;
      if (at === key.length) return { above, below: node };
      if (common < node.label.length) break;
      if (node.values.length > 0) above.push(node);
    }
    return { above, below: undefined };
  }
}

/** Yields the values of the nodes in `above`, and then those of `below` and all its descendants. */
function* valuesOf<T>(above: readonly Node<T>[], below: Node<T> | undefined): Generator<T> {
  for (const { values } of above) yield* values;
  const pending = below ? [below] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    yield* node.values;
    if (node.children) pending.push(...node.children.values());
  }
}

function splitAt<T>(node: Node<T>, length: number): void {
  if (length === node.label.length) return;
  const tail = { ...node, label: node.label.slice(length) };
  node.label = node.label.slice(0, length);
  node.values = [];
  node.children = new Map([[tail.label.charAt(0), tail]]);
}

function commonLength(label: string, key: string, from: number): number {
  if (key.startsWith(label, from)) return label.length;
  let length = 0;
  while (length < label.length && label.charCodeAt(length) === key.charCodeAt(from + length)) length++;
  return length;
}
