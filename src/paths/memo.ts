/** Remembers results by key. A long-lived supervisor must not grow without end, so old entries are forgotten. */
export function boundedMemo<V>(capacity: number): (key: string, compute: () => V) => V {
  let recent = new Map<string, V>();
  let older = new Map<string, V>();
  return (key, compute) => {
    const known = recent.get(key);
    if (known !== undefined) return known;
    const value = older.get(key) ?? compute();
    if (recent.size >= capacity) [older, recent] = [recent, new Map()];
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
