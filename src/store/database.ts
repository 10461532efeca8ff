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

/** The write-ahead log is checkpointed and restarted when it exceeds this size. */
const LOG_BYTES = 4 * 1024 * 1024;
/** This is long enough for a short command of an older Laneway to finish. */
const MIGRATION_WAIT_MS = 3000;
const BUSY_WAIT_MS = 30_000;
const WAIT_WHEN_BUSY = `PRAGMA busy_timeout = ${BUSY_WAIT_MS}`;

export const isBusy = (error: unknown): boolean => codeOf(error)?.startsWith('SQLITE_BUSY') ?? false;

type Value = string | number;

/** The board's SQLite file. The first write creates it, and until then reads see an empty board. */
export class BoardDatabase {
  private database: Database.Database;
  private readonly statements = new Map<string, Database.Statement>();
  private onDisk: boolean;

  constructor(readonly file: string) {
    // SQLite would replay an orphaned log into a new board.
    if (existsSync(`${file}-wal`) && !existsSync(file)) throw this.damaged('it is missing, and only its log is there');
    this.onDisk = existsSync(file);
    this.database = this.onDisk ? this.open() : emptyBoard(':memory:');
  }

  rows<Row>(sql: string, ...values: Value[]): Row[] {
    return this.read(sql, (statement) => statement.all(values) as Row[]);
  }

  /** Returns one row, in half the time that `rows` takes. The row has an extra `_metadata` key. */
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

  /** Returns true if other processes hold the write lock for the whole of `ms`. */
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

  /** Validates every stored value. Opening checks only the pages, and other calls notice only the values they read. */
  checkIntegrity(): void {
    for (const table of ['tasks', 'events', ...RECORD_TABLES]) {
      const broken = this.rows(`SELECT 1 FROM ${table} WHERE NOT json_valid(data) LIMIT 1`);
      if (broken.length > 0) throw this.damaged(`one of its ${table} cannot be read`);
    }
  }

  /** Makes all commits so far survive a power failure. Without this, they survive only a crash of the process. */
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
   * SQLite up to 3.51.2 can lose commits when one connection restarts the log while another checkpoints it
   * (sqlite.org/wal.html#walresetbug). Only a writer can restart the log, so this checkpoints under the write lock.
   * Automatic checkpoints are off, and TRUNCATE mode is avoided because it proceeds when it cannot get that lock.
   * libsql holds SQLite 3.45.1, so this is needed until it has a later version than 3.51.2.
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
      useWriteAheadLog(database);
      database.exec('PRAGMA synchronous = NORMAL');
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
          // Another process may have migrated the board since its format was read above.
          if (formatOf(database) === 1) migrateFromFormat1(database, (data) => this.parse(data));
          database.exec('PRAGMA user_version = 2; COMMIT');
        } finally {
          if (database.inTransaction) database.exec('ROLLBACK');
          // SQLite releases the exclusive lock at the next read.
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
  // SQLite opens the file, its log, the log's index and their folder.
  requireHandles(4);
  return new Database(file);
}

function formatOf(database: Database.Database, schema = 'main'): number {
  const [row] = database.prepare(`PRAGMA ${schema}.user_version`).all() as { user_version: number }[];
  return row?.user_version ?? 0;
}

/**
 * Reads the format through a temporary attachment. libsql never closes a connection that has prepared a statement, and
 * an open connection would stop other processes from migrating.
 */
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

/**
 * Every connection holds a shared lock on the file, so this fails while another one is open, even in another container.
 */
function tryToLockOthersOut(database: Database.Database): boolean {
  try {
    database.exec('PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE');
    return true;
  } catch (error) {
    if (isBusy(error)) return false;
    throw error;
  }
}

/**
 * A board that was restored from a copy may have no log yet. SQLite asks for the write lock to start one while it holds
 * a read lock, and so fails at once, whatever the busy timeout, if another process is doing the same.
 */
function useWriteAheadLog(database: Database.Database): void {
  for (const deadline = Date.now() + BUSY_WAIT_MS; ; pause(10)) {
    try {
      database.exec('PRAGMA journal_mode = WAL');
      return;
    } catch (error) {
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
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

/** Creates the file atomically, so that an empty file can only mean damage. */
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
