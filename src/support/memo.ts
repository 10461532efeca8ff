/**
 * Caches results by key. Old entries are evicted, because a long-running supervisor must not grow without limit. Each
 * entry uses one unit of `capacity`, unless `weigh` returns another size.
 */
export function boundedMemo<V>(
  capacity: number,
  weigh: (key: string, value: V) => number = () => 1,
): (key: string, compute: () => V) => V {
  let weight = 0;
  let recent = new Map<string, V>();
  let older = new Map<string, V>();
  return (key, compute) => {
    const known = recent.get(key);
    if (known !== undefined) return known;
    const value = older.get(key) ?? compute();
    if (weight >= capacity) [older, recent, weight] = [recent, new Map(), 0];
    weight += weigh(key, value);
    recent.set(key, value);
    return value;
  };
}

/** Caches a result until its argument is garbage-collected. */
export function weakMemo<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined) return known;
    const value = compute(key);
    results.set(key, value);
    return value;
  };
}
