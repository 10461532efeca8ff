import type { RECORD_TABLES, Store } from './store.ts';

type Row = { data: string };

/** One table of JSON values under text keys. */
export class Records<T> {
  constructor(
    private readonly store: Store,
    private readonly table: (typeof RECORD_TABLES)[number],
  ) {}

  get(key: string): T | undefined {
    const row = this.store.row<Row>(`SELECT data FROM ${this.table} WHERE key = ?`, key);
    return row && this.store.parse<T>(row.data);
  }

  /** In the order of their keys. */
  all(prefix = ''): T[] {
    const sql = `SELECT data FROM ${this.table} WHERE key >= ? AND key < ? ORDER BY key`;
    return this.store.rows<Row>(sql, prefix, `${prefix}\u{10ffff}`).map(({ data }) => this.store.parse<T>(data));
  }

  put(key: string, value: T): T {
    this.store.run(`INSERT OR REPLACE INTO ${this.table} VALUES (?, ?)`, key, JSON.stringify(value));
    return value;
  }

  delete(key: string): void {
    this.store.run(`DELETE FROM ${this.table} WHERE key = ?`, key);
  }
}
