import { constants } from 'node:os';
import { execa } from 'execa';
import { requireAgent } from '../agents/adapters.ts';
import type { TaskFlags } from '../config/from-flags.ts';
import { stopWaitingCommand } from '../domain/actions.ts';
import { reviewerOf } from '../domain/choices.ts';
import { isChanging } from '../domain/plan/admit.ts';
import { requireAction } from '../domain/refusals.ts';
import { exitCodeFor } from '../domain/run.ts';
import { pathSetOf } from '../domain/scope.ts';
import { hasDelivered, isIn, isProved, isStopRequested, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { commandOptionsFor, withPorts } from '../engine/environment/commands.ts';
import { requireSandbox } from '../engine/environment/sandbox-probe.ts';
import { openWorktree } from '../engine/lane/folder.ts';
import type { LaneGoal } from '../engine/lane/run-lane.ts';
import { runLane } from '../engine/lane/run-lane.ts';
import type { Project } from '../engine/project.ts';
import { targetForNewTasks, targetOf, taskNamed } from '../engine/project.ts';
import type { Workspace } from '../engine/workspace.ts';
import { childEnvironment } from '../exec/environment.ts';
import type { Board, LeasedTask } from '../store/board.ts';
import { watchBoard } from '../store/watch.ts';
import { LanesError } from '../support/errors.ts';
import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import { act, requireWorkingGit } from './act.ts';
import { prepareToAdd } from './add.ts';
import { applyEdit } from './change-task.ts';
import type { Incoming } from './incoming.ts';
import { fetchIfPossible } from './team.ts';

/** Opens a lane for a person to work in, after adding or editing its task. A refusal changes nothing. */
export async function openLane(
  ws: Workspace,
  id: string,
  first: { add?: Incoming; edit?: TaskFlags },
  signal: AbortSignal,
): Promise<Task> {
  requireWorkingGit(ws);
  await requireSandbox(ws);
  const { board } = ws;
  await fetchIfPossible(ws, signal);
  const add = first.add && (await prepareToAdd(ws, first.add));
  const tree = await ws.branches.files(add ? targetForNewTasks(ws) : targetOf(ws));
  const held = board.transact(() => {
    add?.();
    const task = first.edit ? applyEdit(ws, id, first.edit, tree) : taskNamed(ws, id);
    if (isIn(task, 'open')) return undefined;
    requireAction(task, 'open');
    requireLanded(board, task);
    requireReviewCapacity(ws, task);
    const pathSet = isProved(task) ? task.pathSet : pathSetOf(task, tree);
    return board.acquire(task.key, { type: 'open', owner: ws.token, pathSet, isNew: add !== undefined });
  });
  if (held) await runHere(ws, held, { kind: 'open' }, signal);
  if (isIn(taskNamed(ws, id), 'open')) await visitLane(ws, id);
  return taskNamed(ws, id);
}

/** Checks a lane as it is, and makes it ready if it passes. With `anyScope`, files outside its paths are left to the merge stage. */
export async function finishLane(
  ws: Workspace,
  id: string,
  signal: AbortSignal,
  { anyScope = false } = {},
): Promise<Task> {
  requireWorkingGit(ws);
  await requireSandbox(ws);
  const held = ws.board.transact(() => {
    const task = taskNamed(ws, id);
    requireAction(task, 'finish');
    const worktree = ws.pool.open(task.lane?.worktree ?? '');
    if (worktree?.hasCommitsToReplay()) throw new LanesError('mid-rebase', { id: task.id, worktree: worktree.path });
    const reviewer = reviewerOf(task.spec, ws.settings);
    if (reviewer) requireAgent(reviewer);
    return ws.board.acquire(task.key, { type: 'finish', owner: ws.token });
  });
  await runHere(ws, held, { kind: 'check', anyScope }, signal);
  return held.task;
}

/** Returns a lane's folder for a person to use. It is recreated if it is missing, and is never reused afterwards. */
export async function visitLane(ws: Workspace, id: string): Promise<string> {
  const { board, pool } = ws;
  // One transaction, so that a lane which joins the queue now does not leave the folder to another.
  const held = board.transact(() => {
    const task = taskNamed(ws, id);
    requireAction(task, 'shell');
    const { key, status, lane } = task;
    const folder = lane?.worktree ? pool.update(lane.worktree, { visited: true }) : undefined;
    const isBusy = status.lease || status.is === 'unsettled';
    if (folder && (isBusy || pool.openFilled(folder.path))) return folder.path;
    return board.acquire(key, { type: 'reserve', owner: ws.token });
  });
  if (typeof held === 'string') return held;
  try {
    const { worktree } = await openWorktree(ws, held);
    return pool.update(worktree.path, { visited: true }).path;
  } finally {
    held.dispatch({ type: 'release' });
  }
}

function requireLanded(board: Board, task: Task): void {
  const earlier = board.tasks().find((other) => task.spec.after.includes(other.id) && !hasDelivered(other));
  if (!earlier) return;
  throw new LanesError('dependency-not-landed', {
    id: task.id,
    earlier: earlier.id,
    state: stateOf(earlier),
    command: stopWaitingCommand(task, [earlier.id]),
  });
}

function requireReviewCapacity({ board, settings }: Project, task: Task): void {
  const { review = Number.POSITIVE_INFINITY } = settings.limits;
  if (isChanging(task) || board.tasks().filter(isChanging).length < review) return;
  throw new LanesError('review-limit', { limit: review });
}

/** Runs a lane in this process. `lanes stop` can stop it, just as in a run. */
async function runHere(ws: Workspace, held: LeasedTask, goal: LaneGoal, signal: AbortSignal): Promise<void> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const unwatch = watchBoard(ws.board, () => isStopRequested(held.task) && abort());
  signal.addEventListener('abort', abort);
  if (signal.aborted) abort();
  try {
    await runLane(ws, held, goal, stop.signal);
  } finally {
    unwatch();
    signal.removeEventListener('abort', abort);
  }
}

/** Runs a person's program in a lane, on their terminal, and returns its exit code. Laneway never kills it. */
export function runInLane(
  project: Project,
  id: string,
  [program, ...args]: readonly [string, ...string[]],
): Promise<number> {
  return act(project, async (ws) => {
    const cwd = await visitLane(ws, id);
    const task = taskNamed(ws, id);
    return withPorts(ws, async (port) => {
      const env = childEnvironment({
        ...commandOptionsFor(ws, task, { cwd, pass: task.progress.passes + 1, port }).env,
        PWD: cwd,
      });
      const result = await execa(program, args, {
        cwd,
        env,
        extendEnv: false,
        stdio: 'inherit',
        reject: false,
        cleanup: false,
      });
      if (result.signal) return 128 + constants.signals[result.signal];
      if (result.exitCode !== undefined) return result.exitCode;
      throw new LanesError('program-not-started', { program, cause: String(result.code), cwd });
    });
  });
}

export function exitCodeOfFinish(task: Task, signal: AbortSignal): ExitCode {
  if (isIn(task, 'ready')) return EXIT.done;
  if (signal.aborted) return EXIT.stopped;
  return isIn(task, 'open') ? EXIT.failed : exitCodeFor([task], undefined);
}
