/**
 * Remembers results by key. A long-lived supervisor must not grow without end, so old entries are forgotten.
 * Each entry takes one unit of `capacity`, unless `weigh` says otherwise.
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

/** Remembers a result for as long as its argument lives. */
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
