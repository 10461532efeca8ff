import type { BranchName, CommitId, TreeId } from '../domain/ids.ts';
import type { Reason } from '../domain/records.ts';
import type { TaskState } from '../domain/state.ts';
import type { ProcessId } from '../exec/types.ts';
import type { BoardDatabase, RECORD_TABLES } from './database.ts';

// What the board keeps besides tasks. All of it is stored as JSON.

export interface BoardEvent {
  seq: number;
  at: number;
  /** The process that it came from. */
  pid: number;
  type: 'run' | 'state' | 'pass' | 'note' | 'warning';
  task: string | null;
  text: string;
  state?: TaskState;
  reason?: Reason | null;
}

/** A worktree that Laneway made. */
export interface Folder {
  path: string;
  kind: 'lane' | 'stage';
  /** A task's key, or for a stage folder an owner's token. Null when it is free. */
  holder: number | string | null;
  /** False until it holds a complete checkout for its holder. */
  filled: boolean;
  /** Whether `setup` has prepared it for its holder. */
  prepared: boolean;
  /** The last task here and its last commit, against which what is found here is saved. */
  leftBy: { id: string; record: string; head?: CommitId } | null;
  /** A person was sent here, so it is never given to another task. */
  visited: boolean;
  /** Git's own folder for it, and the worktree config that it began with. */
  gitDir: string | null;
  config: string;
  makeMs: number;
  /** The last `setup` that ran here, the tree it ran on, and what it made. */
  setup: { run: string[]; tree: TreeId; made: string[] } | null;
}

/** The board's single values. */
export interface Facts {
  target: BranchName;
  /** The id of the latest run. */
  run: number;
  /** When each limited agent can be called again. */
  quota: Record<string, number>;
  /** The processes whose lanes or candidates are at work, and so may change git's shared state. */
  watchers: string[];
  /** The stash's entries and the target's commit at the last look. */
  stash: string[];
  targetSeen: { branch: BranchName; commit: CommitId };
  /** The target's commit that the landings were last compared with. */
  followed: { branch: BranchName; commit: CommitId };
  /** The text of the `lanes.yaml` that the last lane ran under, for when that file goes missing. */
  settings: string;
}

export interface ProcessRecord extends ProcessId {
  token: string;
}

/** A Laneway process that works on the board. */
export interface Owner extends ProcessRecord {
  /** The board that it works on, which a copy of the repository is not. Absent in the records of 0.1.0. */
  board?: { file: string; inode: string | undefined };
  /** The process namespace in which `pid` has a meaning, where the system has such namespaces. */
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

  /** In the order of their keys. */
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
