import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import type { LeaseEvent, SystemEvent, TaskEvent, UserEvent } from '../domain/events.ts';
import { describeMove } from '../domain/events.ts';
import type { PathSet } from '../domain/paths/path-set.ts';
import { EMPTY_SET } from '../domain/paths/path-set.ts';
import { findHolder } from '../domain/plan/holders.ts';
import { type Landing, type Pass, withDefaults } from '../domain/records.ts';
import { refusalError } from '../domain/refusals.ts';
import type { Run } from '../domain/run.ts';
import { failureOf, questionOf, stateOf } from '../domain/state.ts';
import type { Lease, NewTask, Task } from '../domain/task.ts';
import { newTask, safeNameOf } from '../domain/task.ts';
import type { Rules } from '../domain/transition.ts';
import { transition } from '../domain/transition.ts';
import { BoardDatabase } from './database.ts';
import type { BoardEvent, Facts, Folder, Owner, ProcessRecord } from './records.ts';
import { Records } from './records.ts';
import { Stamp } from './watch.ts';

interface TaskRow {
  key: number;
  archived: number;
  rev: number;
  data: string;
}

/** Everything that Laneway knows about a repository's tasks. Any number of processes may have it open. */
export class Board {
  readonly database: BoardDatabase;
  /** Emits `change` after each commit of this process. */
  readonly changes = new EventEmitter().setMaxListeners(0);
  /** Rewritten after each commit, to wake other processes. */
  readonly stampFile: string;
  /** The finished passes. */
  private readonly passes: Records<Pass>;
  /** Keyed by commit. */
  readonly landings: Records<Landing>;
  readonly runs: Records<Run>;
  /** Keyed by path. */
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

  /** `overlapOptions` is called each time a task takes paths, because the settings can change. */
  constructor(
    readonly dir: string,
    private readonly overlapOptions: () => { shared: PathSet; files?: () => readonly string[] } = () => ({
      shared: EMPTY_SET,
    }),
  ) {
    this.database = new BoardDatabase(join(dir, 'board.db'));
    this.stampFile = join(dir, 'changed');
    this.stamp = new Stamp(this.stampFile);
    this.facts = new Records(this.database, 'facts');
    this.passes = new Records(this.database, 'passes');
    this.landings = new Records(this.database, 'landings');
    this.runs = new Records(this.database, 'runs');
    this.folders = new Records(this.database, 'folders');
    this.owners = new Records(this.database, 'owners');
    this.children = new Records(this.database, 'children');
    this.ports = new Records(this.database, 'ports');
  }

  /** Runs `action` atomically, under the write lock. `action` must be synchronous. */
  transact<T>(action: () => T): T {
    if (this.inTransaction) return action();
    this.database.run('BEGIN IMMEDIATE');
    let result: T;
    try {
      this.refresh();
      this.inTransaction = true;
      result = action();
      this.database.run('COMMIT');
    } catch (error) {
      this.database.rollBack();
      if (this.changed) this.forgetTasks();
      throw error;
    } finally {
      this.inTransaction = false;
    }
    if (this.changed) this.announce();
    return result;
  }

  /** Runs a transaction that always notifies the board's watchers. */
  change<T>(action: () => T): T {
    return this.transact(() => {
      this.changed = true;
      return action();
    });
  }

  /** Returns the tasks that are not archived, in board order. The array is the same object until a task changes. */
  tasks(): readonly Task[] {
    this.refresh();
    this.ordered ??= [...this.byKey.values()].sort((a, b) => a.key - b.key);
    return this.ordered;
  }

  /** Returns the task with this key, even if it is archived. */
  task(key: number): Task {
    this.refresh();
    const task = this.byKey.get(key) ?? this.selectTasks('key = ?', key)[0];
    if (!task) throw new Error(`The board has no task with key ${key}.`);
    return task;
  }

  archived(): Task[] {
    return this.selectTasks('archived = ?', 1);
  }

  /** Returns the task's passes in order, including an unfinished one. */
  history({ key, progress }: Task): Pass[] {
    return [...this.passes.all(`${key}/`), ...(progress.current ? [progress.current] : [])].map(withDefaults);
  }

  add(fields: Omit<NewTask, 'key' | 'record'>): Task {
    return this.change(() => {
      const [last] = this.database.rows<{ key: number | null }>('SELECT max(key) AS key FROM tasks');
      const record = `${safeNameOf(fields.spec.id)}.${randomUUID().slice(0, 6)}`;
      return this.write(newTask({ ...fields, key: (last?.key ?? 0) + 1, record }), false);
    });
  }

  /** Applies an event to a task, and throws if `transition` refuses it. This is the only way to change a task. */
  dispatch(key: number, event: UserEvent | SystemEvent): Task;
  dispatch(key: number, event: LeaseEvent, lease: Lease): Task;
  dispatch(key: number, event: TaskEvent, lease?: Lease): Task {
    return this.transact(() => {
      const before = this.task(key);
      const holderOf = (paths: PathSet): ReturnType<Rules['holderOf']> => {
        const held = findHolder(this.tasks(), paths, { ...this.overlapOptions(), except: before.id });
        const task = held && this.tasks().find(({ id }) => id === held.task);
        return task ? { task, path: held.path } : undefined;
      };
      const task = transition(before, event, { now: Date.now(), lease, holderOf });
      if ('refused' in task) throw refusalError(before, task);
      if (task === before) return task;

      this.write(task, !this.byKey.has(key));
      if (event.type === 'pass-finished') this.passes.put(passKey(key, event.pass.pass), event.pass);
      const state = stateOf(task);
      if (state !== stateOf(before)) {
        const reason = failureOf(task)?.reason ?? null;
        const question = questionOf(task) ?? undefined;
        this.emit({ type: 'state', task: task.id, state, reason, question, text: describeMove(event, before, task) });
      }
      return task;
    });
  }

  /** Dispatches an event that grants the task's lease, and returns the leased task. */
  acquire(key: number, event: Extract<UserEvent | SystemEvent, { owner: string }>): LeasedTask {
    return new LeasedTask(this, this.dispatch(key, event));
  }

  /** An archived task keeps its records, but its id can be reused. */
  setArchived(key: number, archived: boolean): void {
    this.transact(() => this.write(this.task(key), archived));
  }

  fact<Name extends keyof Facts>(name: Name): Facts[Name] | undefined {
    return this.facts.get(name) as Facts[Name] | undefined;
  }

  setFact<Name extends keyof Facts>(name: Name, value: Facts[Name] | undefined): void {
    this.change(() => (value === undefined ? this.facts.delete(name) : this.facts.put(name, value)));
  }

  emit(event: Omit<BoardEvent, 'seq' | 'at' | 'pid'>): void {
    this.change(() =>
      this.database.run(
        'INSERT INTO events (data) VALUES (?)',
        JSON.stringify({ at: Date.now(), pid: process.pid, ...event }),
      ),
    );
  }

  note(task: string | null, text: string): void {
    this.emit({ type: 'note', task, text });
  }

  warn(task: string | null, text: string): void {
    this.emit({ type: 'warning', task, text });
  }

  eventsAfter(seq: number): BoardEvent[] {
    return this.database
      .rows<{ seq: number; data: string }>('SELECT seq, data FROM events WHERE seq > ? ORDER BY seq', seq)
      .map((row) => ({ seq: row.seq, ...this.database.parse<Omit<BoardEvent, 'seq'>>(row.data) }));
  }

  lastEvent(): number {
    return this.database.rows<{ seq: number | null }>('SELECT max(seq) AS seq FROM events')[0]?.seq ?? 0;
  }

  private write(task: Task, archived: boolean): Task {
    this.changed = true;
    const row = [task.key, task.id, Number(archived), ++this.rev, JSON.stringify(task)];
    this.database.run('INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?)', ...row);
    this.remember(task.key, archived ? null : task);
    return task;
  }

  /** Reads only the rows that were written since the last refresh. */
  private refresh(): void {
    if (this.inTransaction) return;
    for (const row of this.database.rows<TaskRow>(
      'SELECT key, archived, rev, data FROM tasks WHERE rev > ?',
      this.rev,
    )) {
      this.remember(row.key, row.archived ? null : this.database.parse<Task>(row.data));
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
    const rows = this.database.rows<TaskRow>(`SELECT data FROM tasks WHERE ${where} ORDER BY key`, value);
    return rows.map((row) => this.database.parse<Task>(row.data));
  }

  private announce(): void {
    this.changed = false;
    this.stamp.touch();
    this.changes.emit('change');
  }
}

/** A task whose lease this process holds. */
export class LeasedTask {
  readonly key: number;
  readonly id: string;
  private readonly lease: Lease;

  constructor(
    private readonly board: Board,
    { key, id, status }: Task,
  ) {
    if (!status.lease) throw new Error(`Task ${id} has no lease.`);
    this.key = key;
    this.id = id;
    this.lease = status.lease;
  }

  /** The task's current state. Other processes may claim paths for it, or ask it to stop, at any time. */
  get task(): Task {
    return this.board.task(this.key);
  }

  get isHeld(): boolean {
    return this.task.status.lease?.serial === this.lease.serial;
  }

  dispatch(event: LeaseEvent): Task {
    return this.board.dispatch(this.key, event, this.lease);
  }
}

function passKey(key: number, pass: number): string {
  return `${key}/${String(pass).padStart(6, '0')}`;
}

/** Returns a path in the folder that holds a task's prompts, logs and records. */
export function evidenceFile(board: Pick<Board, 'dir'>, task: Pick<Task, 'record'>, ...name: string[]): string {
  return join(board.dir, 'tasks', task.record, ...name);
}
