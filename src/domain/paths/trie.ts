interface Node<T> {
  label: string;
  /** The number of values in this node and its descendants. */
  size: number;
  values: T[];
  children: Map<string, Node<T>> | null;
}

/** A radix tree that finds the values whose key starts with a given key, or is a prefix of it. */
export class Trie<T> {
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
