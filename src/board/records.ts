import type { RECORD_TABLES, Store } from './store.ts';

/** One table of JSON values under text keys. */
export class Records<T> {
  constructor(
    private readonly store: Store,
    private readonly table: (typeof RECORD_TABLES)[number],
  ) {}

  get(key: string): T | undefined {
    return this.select('WHERE key = ?', key)[0];
  }

  /** In the order of their keys. */
  all(prefix = ''): T[] {
    return this.select('WHERE key >= ? AND key < ? ORDER BY key', prefix, `${prefix}\u{10ffff}`);
  }

  put(key: string, value: T): T {
    this.store.run(`INSERT OR REPLACE INTO ${this.table} VALUES (?, ?)`, key, JSON.stringify(value));
    return value;
  }

  delete(key: string): void {
    this.store.run(`DELETE FROM ${this.table} WHERE key = ?`, key);
  }

  private select(clause: string, ...values: string[]): T[] {
    const rows = this.store.rows<{ data: string }>(`SELECT data FROM ${this.table} ${clause}`, ...values);
    return rows.map((row) => this.store.parse<T>(row.data));
  }
}
