import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import { Records } from './records.ts';
import type { Run } from './runs.ts';
import { Stamp } from './stamp.ts';
import { Store } from './store.ts';
import type { BoardEvent, Facts, Folder, Landing, Pass, Task } from './types.ts';

interface TaskRow {
  key: number;
  archived: number;
  rev: number;
  data: string;
}

export interface ProcessRecord {
  token: string;
  pid: number;
  start: string;
}

export interface Owner extends ProcessRecord {
  /** The board that it works on, which a copy of the repository is not. Absent in the records of 0.1.0. */
  board?: { file: string; inode: string | undefined };
}

/** Everything that Laneway knows about a repository's tasks. Any number of processes may have it open. */
export class Board {
  readonly store: Store;
  /** Emits `change` after each commit of this process. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  /** Rewritten after each commit, to wake other processes. */
  readonly stampFile: string;
  readonly passes: Records<Pass>;
  /** By commit. */
  readonly landings: Records<Landing>;
  readonly runs: Records<Run>;
  /** By path. */
  readonly folders: Records<Folder>;
  /** The Laneway processes that work on the board, and their children. */
  readonly owners: Records<Owner>;
  readonly children: Records<ProcessRecord>;
  /** The port ranges in use, by their first port. */
  readonly ports: Records<{ token: string; first: number }>;

  private readonly stamp: Stamp;
  private readonly facts: Records<Facts[keyof Facts]>;
  private readonly byKey = new Map<number, Task>();
  private ordered: Task[] | null = null;
  private rev = 0;
  private inTransaction = false;
  private changed = false;

  constructor(readonly dir: string) {
    this.store = new Store(join(dir, 'board.db'));
    this.stampFile = join(dir, 'changed');
    this.stamp = new Stamp(this.stampFile);
    this.facts = new Records(this.store, 'facts');
    this.passes = new Records(this.store, 'passes');
    this.landings = new Records(this.store, 'landings');
    this.runs = new Records(this.store, 'runs');
    this.folders = new Records(this.store, 'folders');
    this.owners = new Records(this.store, 'owners');
    this.children = new Records(this.store, 'children');
    this.ports = new Records(this.store, 'ports');
  }

  /** Runs `action` with every other writer shut out. All of its writes happen, or none. It must not await. */
  transact<T>(action: () => T): T {
    if (this.inTransaction) return action();
    this.store.run('BEGIN IMMEDIATE');
    let result: T;
    try {
      this.refresh();
      this.inTransaction = true;
      result = action();
      this.store.run('COMMIT');
    } catch (error) {
      this.store.rollBack();
      if (this.changed) this.forgetTasks();
      throw error;
    } finally {
      this.inTransaction = false;
    }
    if (this.changed) this.announce();
    return result;
  }

  /** A transaction that wakes those who watch the board, whatever it writes. */
  change<T>(action: () => T): T {
    return this.transact(() => {
      this.changed = true;
      return action();
    });
  }

  /** In board order, without the archived ones. The same array until a task changes. */
  tasks(): readonly Task[] {
    this.refresh();
    this.ordered ??= [...this.byKey.values()].sort((a, b) => a.key - b.key);
    return this.ordered;
  }

  /** Archived or not. */
  task(key: number): Task {
    this.refresh();
    const task = this.byKey.get(key) ?? this.selectTasks('key = ?', key)[0];
    if (!task) throw new Error(`The board has no task with key ${key}.`);
    return task;
  }

  archived(): Task[] {
    return this.selectTasks('archived = ?', 1);
  }

  insert(fields: Omit<Task, 'key'>): Task {
    return this.change(() => {
      const [last] = this.store.rows<{ key: number | null }>('SELECT max(key) AS key FROM tasks');
      return this.write({ ...fields, key: (last?.key ?? 0) + 1 }, false);
    });
  }

  update(key: number, patch: Partial<Task>): Task {
    return this.change(() => this.write({ ...this.task(key), ...patch }, !this.byKey.has(key)));
  }

  archive(key: number): void {
    this.change(() => this.write(this.task(key), true));
  }

  fact<Name extends keyof Facts>(name: Name): Facts[Name] | undefined {
    return this.facts.get(name) as Facts[Name] | undefined;
  }

  setFact<Name extends keyof Facts>(name: Name, value: Facts[Name] | undefined): void {
    this.change(() => (value === undefined ? this.facts.delete(name) : this.facts.put(name, value)));
    // If a power cut kept the target's move and lost this, the task would land twice.
    if (name === 'landing' && value !== undefined) this.store.flush();
  }

  emit(event: Omit<BoardEvent, 'seq' | 'at' | 'pid'>): void {
    this.change(() =>
      this.store.run(
        'INSERT INTO events (data) VALUES (?)',
        JSON.stringify({ at: Date.now(), pid: process.pid, ...event }),
      ),
    );
  }

  eventsAfter(seq: number): BoardEvent[] {
    return this.store
      .rows<{ seq: number; data: string }>('SELECT seq, data FROM events WHERE seq > ? ORDER BY seq', seq)
      .map((row) => ({ seq: row.seq, ...this.store.parse<Omit<BoardEvent, 'seq'>>(row.data) }));
  }

  lastEvent(): number {
    return this.store.rows<{ seq: number | null }>('SELECT max(seq) AS seq FROM events')[0]?.seq ?? 0;
  }

  private write(task: Task, archived: boolean): Task {
    const row = [task.key, task.id, Number(archived), ++this.rev, JSON.stringify(task)];
    this.store.run('INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?)', ...row);
    this.remember(task.key, archived ? null : task);
    return task;
  }

  /** Reads only the rows written since the last look, so a query costs what changed. */
  private refresh(): void {
    if (this.inTransaction) return;
    for (const row of this.store.rows<TaskRow>('SELECT key, archived, rev, data FROM tasks WHERE rev > ?', this.rev)) {
      this.remember(row.key, row.archived ? null : this.store.parse<Task>(row.data));
      this.rev = Math.max(this.rev, row.rev);
    }
  }

  private remember(key: number, task: Task | null): void {
    if (task) this.byKey.set(key, task);
    else this.byKey.delete(key);
    this.ordered = null;
  }

  private forgetTasks(): void {
    this.byKey.clear();
    this.ordered = null;
    this.rev = 0;
    this.changed = false;
  }

  private selectTasks(where: string, value: number): Task[] {
    const rows = this.store.rows<TaskRow>(`SELECT data FROM tasks WHERE ${where} ORDER BY key`, value);
    return rows.map((row) => this.store.parse<Task>(row.data));
  }

  private announce(): void {
    this.changed = false;
    this.stamp.touch();
    this.changes.emit('change');
  }
}
