import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../../domain/run.ts';
import { portableEnvironment, type Variables } from '../../exec/environment.ts';
import type { Board } from '../../store/board.ts';
import { listIfExists, readIfExists, writePrivate } from '../../support/files.ts';

// A task runs with the variables of the shell that asked for it. They may be secrets, so they go to the supervisor in a
// private file, which it deletes at once, and from then on exist only in its memory.

interface Handover {
  tasks: number[];
  shell: Variables;
}

const supervised = new WeakMap<Board, { run: number; shells: Map<number, Variables> }>();

const folderOf = (board: Board): string => join(board.dir, 'shells');

/** Call it in the transaction that makes the request, so that no task is seen before its variables. */
export function sendShell(board: Board, run: Run, tasks: number[]): void {
  if (tasks.length === 0) return;
  const handover: Handover = { tasks, shell: portableEnvironment() };
  writePrivate(join(folderOf(board), `${run.id}.${run.requests}`), JSON.stringify(handover));
}

/** For the process that has taken command of a run. */
export function acceptShells(board: Board, run: Run): void {
  supervised.set(board, { run: run.id, shells: new Map() });
}

/** Takes in what has been sent, and gives each task's variables by its key. Only a supervisor has any. */
export function receiveShells(board: Board): ReadonlyMap<number, Variables> {
  const own = supervised.get(board);
  if (!own) return new Map();
  for (const name of listIfExists(folderOf(board)).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))) {
    const [run, , isDraft] = name.split('.');
    if (Number(run) > own.run || (Number(run) === own.run && isDraft)) continue;
    const file = join(folderOf(board), name);
    const text = Number(run) === own.run ? readIfExists(file) : undefined;
    rmSync(file, { force: true });
    // A power cut can leave it empty.
    if (!text) continue;
    const { tasks, shell } = JSON.parse(text) as Handover;
    for (const key of tasks) own.shells.set(key, shell);
  }
  return own.shells;
}

/** For when no supervisor will come. */
export function discardShells(board: Board): void {
  rmSync(folderOf(board), { recursive: true, force: true });
}
