import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { requireAgent } from '../agents/installed.ts';
import { executorOf, reviewerOf } from '../domain/choices.ts';
import { discardShells, receiveShells } from '../engine/lane/shells.ts';
import { keepProgram } from '../engine/project/program.ts';
import { type Project, targetOf, taskNamed } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { type RunRequest, requestRun, takeCommand } from '../engine/run/request.ts';
import { Supervisor } from '../engine/run/supervisor.ts';
import { childEnvironment, withoutMarkers } from '../exec/environment.ts';
import { readLogTail } from '../exec/read-log.ts';
import { requirePerson } from '../store/caller.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { keepReserve } from '../store/reserve.ts';
import { currentRun, type Run, runFolder, updateRun } from '../store/runs.ts';
import type { Task } from '../store/types.ts';
import { untilBoard, watchBoard } from '../store/watch.ts';
import { EXIT, LanesError } from '../support/errors.ts';
import { selfCommand } from '../support/self.ts';
import { requireWorkingGit } from './act.ts';
import { type Added, prepareToAdd } from './add.ts';
import type { Incoming } from './add-steps.ts';
import { watchTaskFiles } from './task-files.ts';

export interface Requested {
  /** Undefined when there is nothing to do. */
  run: Run | undefined;
  tasks: Task[];
  added: Added | undefined;
}

/** Adds tasks and hands them to a run in one transaction, having checked that the run could work. It starts nothing. */
export async function askForRun(ws: Workspace, incoming: Incoming | null, request: RunRequest): Promise<Requested> {
  const { merge, budget, maxPasses } = request;
  if (merge || budget !== undefined || maxPasses !== undefined)
    requirePerson(ws.board, "land lanes or change a run's limits");
  requireWorkingGit(ws);
  const add = incoming ? await prepareToAdd(ws, incoming) : undefined;
  if (!add) await ws.target.tip(targetOf(ws));
  // A run that is stopping takes nothing on, so this one follows it.
  await untilBoard(ws.board, () => {
    const run = currentRun(ws.board);
    return run?.stopRequested && isOwnerAlive(ws.board, run.supervisor) ? undefined : true;
  });
  return ws.board.transact(() => {
    const added = add?.();
    const named = request.only && [...new Set(request.only.map((id) => taskNamed(ws, id)))];
    const isWanted = ({ state }: Task): boolean => ['todo', 'running', 'ready', 'failed'].includes(state);
    const tasks = named ?? ws.board.tasks().filter(isWanted);
    for (const { spec, state } of tasks) {
      for (const agent of state === 'todo' ? [executorOf(spec, ws.settings), reviewerOf(spec, ws.settings)] : []) {
        if (agent) requireAgent(agent);
      }
    }
    const hasWork = tasks.some(
      ({ state }) => state === 'todo' || state === 'running' || (state === 'ready' && request.merge),
    );
    const run = hasWork || currentRun(ws.board) ? requestRun(ws, tasks.filter(isWanted), request) : undefined;
    return { run, tasks, added };
  });
}

/** Supervises the current run to its end in this process. False at once when another process does. */
export async function supervise(ws: Workspace, options: { resident: boolean; signal: AbortSignal }): Promise<boolean> {
  keepProgram(ws);
  const run = takeCommand(ws) && currentRun(ws.board);
  if (!run) return false;
  keepReserve(ws.board.dir);
  const unwatch = watchTaskFiles(ws);
  const stopReceiving = watchBoard(ws.board, () => receiveShells(ws.board));
  try {
    await new Supervisor(ws, run, options).work();
  } finally {
    stopReceiving();
    receiveShells(ws.board);
    await unwatch();
  }
  return true;
}

/** Makes sure that the current run has a supervisor, by starting one that outlives this process and its terminal. */
export async function ensureSupervisor({ board, repo }: Project): Promise<void> {
  const run = currentRun(board);
  if (!run || isOwnerAlive(board, run.supervisor)) return;
  const log = join(runFolder(board, run), 'supervisor.log');
  mkdirSync(runFolder(board, run), { recursive: true, mode: 0o700 });
  const output = openSync(log, 'a', 0o600);
  const [node, lanes] = selfCommand();
  const env = withoutMarkers(childEnvironment());
  const child = spawn(node, [lanes, 'supervise'], {
    cwd: repo.checkout,
    env,
    detached: true,
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  let hasExited = false;
  for (const event of ['exit', 'error']) {
    child.once(event, () => {
      hasExited = true;
    });
  }
  child.unref();
  await untilBoard(board, () => {
    const now = currentRun(board);
    if (now?.id !== run.id || isOwnerAlive(board, now.supervisor)) return true;
    if (!hasExited) return undefined;
    discardShells(board);
    throw new LanesError(`The supervisor did not start: ${readLogTail(log, 2000).trim()}`, {
      fix: 'Run `lanes doctor`.',
      exitCode: EXIT.failed,
    });
  });
}

/** Changes the width of the current run, or pauses or resumes its admission. */
export function steerRun({ board }: Project, change: Partial<Pick<Run, 'parallel' | 'paused'>>): void {
  if (!updateRun(board, () => change))
    throw new LanesError('No run is under way.', { fix: 'Start one with `lanes run`.' });
}
