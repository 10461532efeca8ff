import type { BranchName, CommitId, TreeId } from '../domain/ids.ts';
import type { Hold } from '../domain/pull-request.ts';
import type { Reason } from '../domain/records.ts';
import type { TaskState } from '../domain/state.ts';
import type { ProcessId, TrackedProcess } from '../exec/types.ts';
import type { BoardDatabase, RECORD_TABLES } from './database.ts';

// What the board keeps besides tasks. All of it is stored as JSON.

export interface BoardEvent {
  seq: number;
  at: number;
  /** The process that emitted the event. */
  pid: number;
  type: 'run' | 'state' | 'pass' | 'note' | 'warning';
  task: string | null;
  text: string;
  state?: TaskState;
  reason?: Reason | null;
  question?: string;
}

/** A worktree that Laneway made. */
export interface Folder {
  path: string;
  kind: 'lane' | 'stage';
  /** A task's key, or an owner's token for a stage or a worker's lane. Null when the folder is free. */
  holder: number | string | null;
  /** False until the folder contains a complete checkout for its holder. */
  filled: boolean;
  /** True once `setup` has run for the holder. */
  prepared: boolean;
  /** The last task that used the folder, and its last commit. Leftover changes are saved under that task. */
  leftBy: { id: string; record: string; head?: CommitId } | null;
  /** True if a person was sent to this folder. Such a folder is never reused for another task. */
  visited: boolean;
  /** The worktree's git folder. `config` is the fingerprint that the worktree had when it was new. */
  gitDir: string | null;
  config: string;
  /** The last `setup` that ran here, the tree it ran on, and what it made. */
  setup: { run: string[]; tree: TreeId; made: string[] } | null;
}

/** The board's single values. */
export interface Facts {
  target: BranchName;
  /** Tells this board's refs from those of other boards, on a remote that they share with workers. */
  id: string;
  /** The id of the latest run. */
  run: number;
  /** When each rate-limited agent can be called again. */
  quota: Record<string, number>;
  /** The processes that are running lanes or candidates, which may change git's shared state. */
  watchers: string[];
  /** Dead owners that were recovered from another container, which could not end their children. */
  stranded: Owner[];
  /** The stash's entries and the target's commit when they were last checked. */
  stash: string[];
  targetSeen: { branch: BranchName; commit: CommitId };
  /** The target's commit that the landings were last compared with. */
  followed: { branch: BranchName; commit: CommitId };
  /** The text of the `lanes.yaml` that the last lane ran under, for when that file goes missing. */
  settings: string;
  /** The open pull requests of colleagues, when they were last read. */
  holds: Hold[];
}

export interface ProcessRecord extends TrackedProcess {
  token: string;
}

/** A Laneway process that works on the board. */
export interface Owner extends ProcessId {
  token: string;
  /** The board file that the process uses, to tell it from a copy. Absent in records written by 0.1.0. */
  board?: { file: string; inode: string | undefined };
  /** The process namespace in which `pid` is valid, on systems that have namespaces. */
  namespace?: string;
}

type Row = { data: string };

/** One table of JSON values under text keys. */
export class Records<T> {
  constructor(
    private readonly database: BoardDatabase,
    private readonly table: (typeof RECORD_TABLES)[number],
  ) {}

  get(key: string): T | undefined {
    const row = this.database.row<Row>(`SELECT data FROM ${this.table} WHERE key = ?`, key);
    return row && this.database.parse<T>(row.data);
  }

  /** Returns the values in key order. */
  all(prefix = ''): T[] {
    const sql = `SELECT data FROM ${this.table} WHERE key >= ? AND key < ? ORDER BY key`;
    return this.database.rows<Row>(sql, prefix, `${prefix}\u{10ffff}`).map(({ data }) => this.database.parse<T>(data));
  }

  put(key: string, value: T): T {
    this.database.run(`INSERT OR REPLACE INTO ${this.table} VALUES (?, ?)`, key, JSON.stringify(value));
    return value;
  }

  delete(key: string): void {
    this.database.run(`DELETE FROM ${this.table} WHERE key = ?`, key);
  }
}
