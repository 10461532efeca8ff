import {
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import Database from 'libsql';
import { codeOf, LanesError, messageOf } from '../support/errors.ts';
import { requireHandles } from '../support/handles.ts';
import { migrateFromFormat1 } from './migration.ts';

const BOARD_FORMAT = 2;

export const RECORD_TABLES = ['facts', 'passes', 'landings', 'runs', 'folders', 'owners', 'children', 'ports'] as const;

const SCHEMA = `
  CREATE TABLE tasks (key INTEGER PRIMARY KEY, id TEXT NOT NULL, archived INTEGER NOT NULL, rev INTEGER NOT NULL, data TEXT NOT NULL);
  CREATE INDEX tasks_by_rev ON tasks (rev);
  CREATE TABLE events (seq INTEGER PRIMARY KEY AUTOINCREMENT, data TEXT NOT NULL);
  ${RECORD_TABLES.map((table) => `CREATE TABLE ${table} (key TEXT PRIMARY KEY, data TEXT NOT NULL);`).join('\n')}
  PRAGMA user_version = ${BOARD_FORMAT};`;

/** A log that has grown past this is copied into the board, and starts again. */
const LOG_BYTES = 4 * 1024 * 1024;
/** Long enough for a short command of an older Laneway to end. */
const MIGRATION_WAIT_MS = 3000;
const WAIT_WHEN_BUSY = 'PRAGMA busy_timeout = 30000';

export const isBusy = (error: unknown): boolean => codeOf(error)?.startsWith('SQLITE_BUSY') ?? false;

type Value = string | number;

/** The SQLite file. Until the first write there is none, and reads see an empty board. */
export class BoardDatabase {
  private database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();
  private onDisk: boolean;

  constructor(readonly file: string) {
    // SQLite would play a log that has lost its board into the next one.
    if (existsSync(`${file}-wal`) && !existsSync(file)) throw this.damaged('it is missing, and only its log is there');
    this.onDisk = existsSync(file);
    this.database = this.onDisk ? this.open() : emptyBoard(':memory:');
  }

  rows<Row>(sql: string, ...values: Value[]): Row[] {
    return this.read(sql, (statement) => statement.all(values) as Row[]);
  }

  /** Takes half the time of `rows`. The row has a `_metadata` key besides its columns. */
  row<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.read(sql, (statement) => statement.get(values) as Row | undefined);
  }

  run(sql: string, ...values: Value[]): void {
    if (!this.onDisk) this.moveToDisk();
    this.guarded(() => {
      if (!this.database.inTransaction) this.checkpointIfDue();
      this.prepared(sql).run(values);
    });
  }

  rollBack(): void {
    // SQLite has rolled back by itself after a full disk or an I/O error.
    if (this.database.inTransaction) this.database.exec('ROLLBACK');
  }

  /** Whether others keep this process from writing for all of `ms`. */
  isLockedFor(ms: number): boolean {
    try {
      this.database.exec(`PRAGMA busy_timeout = ${ms}; BEGIN IMMEDIATE; ROLLBACK`);
      return false;
    } catch (error) {
      return isBusy(error);
    } finally {
      this.database.exec(WAIT_WHEN_BUSY);
    }
  }

  parse<T>(data: string): T {
    try {
      return JSON.parse(data) as T;
    } catch (error) {
      throw this.damaged(error);
    }
  }

  /** Opening checks every page. This also reads every value, where other calls meet only the damage in their way. */
  checkIntegrity(): void {
    for (const table of ['tasks', 'events', ...RECORD_TABLES]) {
      const broken = this.rows(`SELECT 1 FROM ${table} WHERE NOT json_valid(data) LIMIT 1`);
      if (broken.length > 0) throw this.damaged(`one of its ${table} cannot be read`);
    }
  }

  /** A commit outlasts the death of its process. After this, those so far also outlast a power cut. */
  flush(): void {
    this.guarded(() => {
      const log = openSync(`${this.file}-wal`, 'r+');
      try {
        fsyncSync(log);
      } finally {
        closeSync(log);
      }
    });
  }

  /**
   * SQLite up to 3.51.2 can lose commits when one connection starts the log again while another checkpoints it
   * (sqlite.org/wal.html#walresetbug). Only a writer can start it again, so checkpoints are made under the write lock.
   * SQLite's own are off, and its TRUNCATE mode would go on without that lock when it could not get it.
   */
  private checkpointIfDue(): void {
    if ((statSync(`${this.file}-wal`, { throwIfNoEntry: false })?.size ?? 0) <= LOG_BYTES) return;
    // A connection cannot checkpoint inside a transaction of its own.
    const second = openDatabase(this.file);
    try {
      this.database.exec('BEGIN IMMEDIATE');
      second.exec(`${WAIT_WHEN_BUSY}; PRAGMA wal_checkpoint(PASSIVE)`);
    } finally {
      second.close();
      this.rollBack();
    }
  }

  private read<T>(sql: string, fetch: (statement: Database.Statement) => T): T {
    if (!this.onDisk && existsSync(this.file)) this.moveToDisk();
    return this.guarded(() => fetch(this.prepared(sql)));
  }

  private prepared(sql: string): Database.Statement {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  private moveToDisk(): void {
    if (!existsSync(this.file)) this.guarded(() => createBoardFile(this.file));
    this.database = this.open();
    this.statements.clear();
    this.onDisk = true;
  }

  private open(): Database.Database {
    return this.guarded(() => {
      // SQLite would delete the log of an empty file.
      if (statSync(this.file).size === 0) throw this.damaged('it is empty');
      const database = this.connect();
      const format = formatOf(database);
      if (format <= 0) throw this.damaged('it is not a board');
      if (format > BOARD_FORMAT) {
        throw new LanesError('board-too-new', { format, supported: BOARD_FORMAT }, { where: this.file });
      }
      this.checkPages(database);
      database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
      database.exec(`PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = ${LOG_BYTES}`);
      return database;
    });
  }

  /** A board of format 1 is migrated first, in one transaction and only while no other process has it open. */
  private connect(): Database.Database {
    for (const deadline = Date.now() + MIGRATION_WAIT_MS; ; pause(20 + 60 * Math.random())) {
      const database = openDatabase(this.file);
      database.exec(`${WAIT_WHEN_BUSY}; PRAGMA user_version`);
      if (peekAtFormat(this.file) !== 1) return database;
      if (tryToLockOthersOut(database)) {
        try {
          this.checkPages(database);
          // Another process may have migrated it since the look above.
          if (formatOf(database) === 1) migrateFromFormat1(database, (data) => this.parse(data));
          database.exec('PRAGMA user_version = 2; COMMIT');
        } finally {
          if (database.inTransaction) database.exec('ROLLBACK');
          // The lock is given up at the next read.
          database.exec(`PRAGMA locking_mode = NORMAL; PRAGMA user_version; ${WAIT_WHEN_BUSY}`);
        }
        return database;
      }
      database.close();
      if (Date.now() > deadline) {
        throw new LanesError('board-in-use', {}, { where: this.file });
      }
    }
  }

  private checkPages(database: Database.Database): void {
    const [check] = database.prepare('PRAGMA quick_check(1)').all() as { quick_check: string }[];
    if (check?.quick_check !== 'ok') throw this.damaged(check?.quick_check.split('\n').at(-1) ?? 'it cannot be read');
  }

  private guarded<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      if (error instanceof LanesError) throw error;
      const code = codeOf(error) ?? '';
      if (/^SQLITE_(CORRUPT|NOTADB)/.test(code) || /no such (table|column)/.test(messageOf(error))) {
        throw this.damaged(error);
      }
      throw new LanesError(
        'board-unavailable',
        { cause: messageOf(error), isBusy: isBusy(error) },
        { where: this.file, cause: error },
      );
    }
  }

  private damaged(cause: unknown): LanesError {
    return new LanesError('board-damaged', { cause: messageOf(cause) }, { where: this.file, cause });
  }
}

export function openDatabase(file: string): Database.Database {
  // The file, its log, the log's index and their folder.
  requireHandles(4);
  return new Database(file);
}

function formatOf(database: Database.Database, schema = 'main'): number {
  const [row] = database.prepare(`PRAGMA ${schema}.user_version`).all() as { user_version: number }[];
  return row?.user_version ?? 0;
}

/** libsql never closes a connection that has prepared a statement, and an open one would keep others from migrating. */
function peekAtFormat(file: string): number {
  const database = openDatabase(':memory:');
  database.exec(WAIT_WHEN_BUSY);
  database.prepare('ATTACH ? AS board').run([file]);
  try {
    return formatOf(database, 'board');
  } finally {
    database.exec('DETACH board');
  }
}

/** Each connection to a board holds a shared lock on its file, so this fails while any other is open, in any container. */
function tryToLockOthersOut(database: Database.Database): boolean {
  try {
    database.exec('PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE');
    return true;
  } catch (error) {
    if (isBusy(error)) return false;
    throw error;
  }
}

function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

function emptyBoard(file: string): Database.Database {
  const database = openDatabase(file);
  database.exec(`BEGIN; ${SCHEMA} COMMIT; PRAGMA journal_mode = WAL`);
  return database;
}

/** The file appears complete, so an empty one can only mean damage. */
function createBoardFile(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, '', { mode: 0o600 });
    emptyBoard(draft).close();
    try {
      linkSync(draft, file);
    } catch {
      // Another process made it first, or the file system has no hard links.
      if (!existsSync(file)) renameSync(draft, file);
    }
  } finally {
    for (const suffix of ['', '-wal', '-shm']) rmSync(draft + suffix, { force: true });
  }
}
