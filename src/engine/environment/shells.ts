import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../../domain/run.ts';
import { portableEnvironment, type Variables } from '../../exec/environment.ts';
import type { Board } from '../../store/board.ts';
import { listIfExists, readIfExists, writePrivate } from '../../support/files.ts';
import type { Project } from '../project.ts';
import { withoutOwnSecrets } from './secrets.ts';

// A task runs with the variables of the shell that requested it. They may contain secrets, so they are sent to the
// supervisor in a private file. The supervisor deletes the file at once and keeps the variables only in memory. A
// forge's token is never written, so the supervisor uses its own.

interface ShellMessage {
  tasks: number[];
  shell: Variables;
  /** The names of the variables that were left out. */
  withheld?: string[];
}

const supervised = new WeakMap<Board, { run: number; shells: Map<number, Variables> }>();

const folderOf = (board: Board): string => join(board.dir, 'shells');

/** Call this in the request's transaction, so that the supervisor never sees a task before its variables. */
export function sendShell({ board, settings }: Project, run: Run, tasks: number[]): void {
  if (tasks.length === 0) return;
  const shell = withoutOwnSecrets(settings, portableEnvironment());
  const message: ShellMessage = {
    tasks,
    shell,
    withheld: Object.keys(shell).filter((name) => shell[name] === undefined),
  };
  writePrivate(join(folderOf(board), `${run.id}.${run.requests}`), JSON.stringify(message));
}

/** Lets this process receive variables. Call it when the process becomes the run's supervisor. */
export function acceptShells(board: Board, run: Run): void {
  supervised.set(board, { run: run.id, shells: new Map() });
}

/** Reads newly sent variables, and returns all of them by task key. The map is empty unless this is the supervisor. */
export function receiveShells(board: Board): ReadonlyMap<number, Variables> {
  const own = supervised.get(board);
  if (!own) return new Map();
  for (const name of listIfExists(folderOf(board)).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))) {
    const [run, , isDraft] = name.split('.');
    if (Number(run) > own.run || (Number(run) === own.run && isDraft)) continue;
    const file = join(folderOf(board), name);
    const text = Number(run) === own.run ? readIfExists(file) : undefined;
    rmSync(file, { force: true });
    // A power failure can leave the file empty.
    if (!text) continue;
    const { tasks, shell, withheld = [] } = JSON.parse(text) as ShellMessage;
    for (const name of withheld) shell[name] = process.env[name];
    for (const key of tasks) own.shells.set(key, shell);
  }
  return own.shells;
}

/** Deletes the unread variables. Call it when the supervisor has failed to start. */
export function discardShells(board: Board): void {
  rmSync(folderOf(board), { recursive: true, force: true });
}
