import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isFinished } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { REPOSITORY_RECORD, type SavedRef } from '../../git/saved-refs.ts';
import type { Board } from '../../store/board.ts';
import { evidenceFile } from '../../store/board.ts';
import { currentRun, runFolder } from '../../store/runs.ts';
import { listIfExists } from '../../support/files.ts';

// Finds the saved refs, logs and events that have expired. Those of unfinished tasks never expire.

interface OldLogs {
  path: string;
  bytes: number;
  task?: Task;
}

const isClosed = (task: Task): boolean => isFinished(task) && !task.status.lease;
const closedTasks = (board: Board): Task[] => [...board.tasks(), ...board.archived()].filter(isClosed);
const activeTasks = (board: Board): Task[] => board.tasks().filter((task) => !isClosed(task));

/** A ref of an unknown task is kept, because it may be all that remains of a lost board. */
export function expiredRefs(board: Board, refs: readonly SavedRef[], before: number): SavedRef[] {
  const records = new Set([REPOSITORY_RECORD, ...closedTasks(board).map(({ record }) => record)]);
  return refs.filter(({ record, savedAt }) => records.has(record) && savedAt !== null && savedAt < before);
}

/** A folder of logs expires as a whole, once everything in it is old enough. */
export function expiredLogs(board: Board, before: number): OldLogs[] {
  const needed = new Set(activeTasks(board).map(({ run }) => run));
  const runs = board.runs.all().filter(({ id, endedAt }) => endedAt !== null && !needed.has(id));
  const logsIn = (folder: string): { path: string }[] =>
    listIfExists(join(board.dir, folder)).map((name) => ({ path: join(board.dir, folder, name) }));
  const candidates: Omit<OldLogs, 'bytes'>[] = [
    ...closedTasks(board).map((task) => ({ task, path: evidenceFile(board, task) })),
    ...runs.map((run) => ({ path: runFolder(board, run) })),
    ...(currentRun(board) ? [] : logsIn('target')),
    ...logsIn('split'),
    ...logsIn(`tasks/${REPOSITORY_RECORD}/rescued`),
  ];
  return candidates
    .filter(({ path }) => existsSync(path))
    .flatMap((logs) => {
      const { bytes, newest } = diskUsage(logs.path);
      return newest < before ? [{ ...logs, bytes }] : [];
    });
}

/** Returns the sequence numbers of the expired events. Events of the current run are kept. */
export function expiredEvents(board: Board, before: number): number[] {
  const needed = new Set<string | null>(activeTasks(board).map(({ id }) => id));
  const limit = Math.min(before, currentRun(board)?.startedAt ?? before);
  return board.eventsAfter(0).flatMap(({ seq, at, task }) => (at < limit && !needed.has(task) ? seq : []));
}

interface DiskUsage {
  bytes: number;
  /** The latest modification time of any file. */
  newest: number;
}

/** Does not follow links, and skips files that are unreadable or have just been deleted. */
export function diskUsage(path: string): DiskUsage {
  const usage = { bytes: 0, newest: 0 };
  const visit = (file: Buffer): void => {
    try {
      const stats = lstatSync(file);
      usage.bytes += stats.blocks * 512;
      usage.newest = Math.max(usage.newest, stats.mtimeMs);
      if (!stats.isDirectory()) return;
      for (const name of readdirSync(file, 'buffer')) visit(Buffer.concat([file, Buffer.from('/'), name]));
    } catch {
      // The total is then slightly too low.
    }
  };
  visit(Buffer.from(path));
  return usage;
}
