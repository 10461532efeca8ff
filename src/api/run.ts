import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { watch } from 'chokidar';
import { requireAgent } from '../agents/adapters.ts';
import { agentsOf } from '../domain/choices.ts';
import { hasOpenPullRequest } from '../domain/pull-request.ts';
import type { Run } from '../domain/run.ts';
import { exitCodeFor } from '../domain/run.ts';
import type { TaskState } from '../domain/state.ts';
import { isFinished, isIn, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { copyProgram } from '../engine/environment/program.ts';
import { probeSandbox } from '../engine/environment/sandbox-probe.ts';
import { discardShells, receiveShells } from '../engine/environment/shells.ts';
import { type Project, tasksNamed } from '../engine/project.ts';
import { recover } from '../engine/recovery.ts';
import { becomeSupervisor, type RunRequest, requestRun } from '../engine/run/request.ts';
import { Supervisor } from '../engine/run/supervisor.ts';
import { requireWorkers } from '../engine/workers/outages.ts';
import type { Workspace } from '../engine/workspace.ts';
import { childEnvironment, withoutMarkers } from '../exec/environment.ts';
import { readLogTail } from '../exec/log.ts';
import { isOwnerAlive, requirePerson } from '../store/owners.ts';
import { keepReserve } from '../store/reserve.ts';
import { addRunWarning, currentRun, runFolder, updateRun } from '../store/runs.ts';
import { untilBoard, watchBoard } from '../store/watch.ts';
import { LanesError, messageOf } from '../support/errors.ts';
import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import { selfCommand } from '../support/self.ts';
import { formatList } from '../support/text.ts';
import { requireWorkingGit } from './act.ts';
import { type Added, addTasks, prepareToAdd } from './add.ts';
import { type Incoming, readIncoming } from './incoming.ts';
import { stopRun } from './stop.ts';
import { reachRemoteFor } from './team.ts';
import { outcomeOf } from './wait.ts';

export interface Requested {
  /** Null when there is nothing to do. */
  run: number | null;
  tasks: { key: number; id: string; state: TaskState }[];
  added: Added | undefined;
  /** The exit code for the tasks' current states. It is used when there is no run to wait for. */
  exitCode: ExitCode;
}

/** Checks that a run could work, then adds the tasks and selects them for it in one transaction. It starts nothing. */
export async function prepareRun(
  ws: Workspace,
  incoming: Incoming | null,
  request: RunRequest,
  signal?: AbortSignal,
): Promise<Requested> {
  const { merge, submit, budget, maxPasses } = request;
  if (merge || submit || budget !== undefined || maxPasses !== undefined)
    requirePerson(ws.board, "land lanes or change a run's limits");
  requireWorkingGit(ws);
  await reachRemoteFor(ws, request);
  const { workers } = ws.settings;
  // Workers bring their own sandbox and agents.
  const weakSandbox = workers ? undefined : await probeSandbox(ws);
  if (workers) await requireWorkers(ws, workers);
  const add = incoming ? await prepareToAdd(ws, incoming) : undefined;
  if (!add) await ws.target.tip();
  // A run that is stopping accepts no tasks, so this waits for it to end.
  await untilBoard(ws.board, () => {
    const run = currentRun(ws.board);
    return run?.stopRequested && isOwnerAlive(ws.board, run.supervisor) ? undefined : true;
  });
  signal?.throwIfAborted();
  return ws.board.transact(() => {
    const added = add?.();
    const named = request.only && tasksNamed(ws, request.only, (task) => !isFinished(task) && !isIn(task, 'cancelled'));
    const isWanted = (task: Task): boolean => isIn(task, 'todo', 'running', 'ready', 'submitted', 'failed');
    const tasks = named ?? ws.board.tasks().filter(isWanted);
    for (const { spec } of tasks.filter((task) => isIn(task, 'todo'))) {
      for (const agent of agentsOf(spec, ws.settings)) if (!workers) requireAgent(agent);
    }
    const hasWork = tasks.some(
      (task) =>
        isIn(task, 'todo', 'running', 'submitted') ||
        (isIn(task, 'ready') && (merge || submit || hasOpenPullRequest(task))),
    );
    const run = hasWork || currentRun(ws.board) ? requestRun(ws, tasks.filter(isWanted), request) : undefined;
    if (run && weakSandbox) addRunWarning(ws.board, weakSandbox);
    return {
      run: run?.id ?? null,
      tasks: tasks.map((task) => ({ key: task.key, id: task.id, state: stateOf(task) })),
      added,
      exitCode: exitCodeFor(
        tasks.map((task) => ({ ...task, selection: null })),
        undefined,
      ),
    };
  });
}

/** Supervises the current run in this process until it ends. Returns false at once if another process supervises it. */
export async function supervise(ws: Workspace, options: { resident: boolean; signal: AbortSignal }): Promise<boolean> {
  copyProgram(ws);
  const run = becomeSupervisor(ws) && currentRun(ws.board);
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
    throw new LanesError('supervisor-failed', { output: readLogTail(log, 2000).trim() });
  });
}

/** Changes the width of the current run, or pauses or resumes its admission. */
export function adjustRun({ board }: Project, change: Partial<Pick<Run, 'parallel' | 'paused'>>): void {
  if (!updateRun(board, () => change)) throw new LanesError('no-run', {});
}

/** Adds the run's task files again whenever they are saved. Returns a function that stops watching. */
function watchTaskFiles(ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'branches'>): () => Promise<void> {
  const { board } = ws;
  const watched = new Map<string, ReturnType<typeof watch>>();
  /** Each warning is shown once, although every later save would repeat it. */
  const reported = new Set<string>();
  let reading = Promise.resolve();

  const read = async (file: string): Promise<void> => {
    try {
      const incoming = await readIncoming(ws, file, ws.repo.checkout);
      const { added, replaced, skipped, warnings } = await addTasks(ws, incoming);
      const ids = [...added, ...replaced];
      if (ids.length > 0) board.emit({ type: 'note', task: null, text: `Read ${formatList(ids)} from ${file}.` });
      for (const text of incoming.skipped) {
        if (!reported.has(text)) board.emit({ type: 'note', task: null, text });
        reported.add(text);
      }
      for (const text of [...skipped.map(({ id, why }) => `Skipped ${id}: ${why}.`), ...warnings]) {
        if (!reported.has(text)) board.emit({ type: 'warning', task: null, text });
        reported.add(text);
      }
    } catch (error) {
      board.emit({ type: 'warning', task: null, text: `The run continues without this change. ${messageOf(error)}` });
    }
  };
  const watchNewFiles = (): void => {
    for (const file of currentRun(board)?.files ?? []) {
      if (watched.has(file)) continue;
      const onSave = (): void => {
        // If the warning cannot be written, the supervisor will hit the same error and handle it.
        reading = reading.then(() => read(file)).catch(() => {});
      };
      const options = {
        ignoreInitial: true,
        depth: 0,
        awaitWriteFinish: { stabilityThreshold: 150, pollInterval: 50 },
      };
      watched.set(
        file,
        watch(file, options)
          .on('add', onSave)
          .on('change', onSave)
          .on('error', () => {}),
      );
    }
  };
  watchNewFiles();
  const unwatchBoard = watchBoard(board, watchNewFiles);
  return async () => {
    unwatchBoard();
    await Promise.all([...watched.values()].map((watcher) => watcher.close()));
    await reading;
  };
}

/** Supervises the run in this process. If another process supervises it, follows it and takes over if it dies. */
export function superviseOrFollow(ws: Workspace, { run, tasks }: Requested, signal: AbortSignal): Promise<ExitCode> {
  const { board } = ws;
  const keys = tasks.map(({ key }) => key);
  const check = async (): Promise<ExitCode | undefined> => {
    await recover(ws);
    if (currentRun(board)?.id === run && (await supervise(ws, { resident: false, signal }))) {
      const ended = board.runs.get(String(run));
      const own = board.tasks().filter((task) => keys.includes(task.key) || (ended?.adopt && task.run === ended.id));
      return ended?.stopRequested ? EXIT.stopped : exitCodeFor(own, ended);
    }
    if (signal.aborted) return stopRun(ws).then(() => EXIT.stopped);
    const current = currentRun(board);
    return current && !isOwnerAlive(board, current.supervisor) ? undefined : outcomeOf(ws, keys);
  };
  return untilBoard(board, check);
}
