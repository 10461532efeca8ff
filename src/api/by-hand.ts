import { requireAgent } from '../agents/installed.ts';
import type { TaskFlags } from '../config/from-flags.ts';
import { reviewerOf } from '../domain/choices.ts';
import { isLive } from '../domain/plan/holders.ts';
import { failedToLand } from '../engine/lane/endings.ts';
import { withoutWaitingFor } from '../engine/lane/next-step.ts';
import { openWorktree } from '../engine/lane/open-worktree.ts';
import { type Errand, runLane } from '../engine/lane/run-lane.ts';
import { pathSetOf, requireFreePaths } from '../engine/project/planning.ts';
import { targetForNewTasks, targetOf, taskNamed } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { moveTask } from '../store/transitions.ts';
import type { Task } from '../store/types.ts';
import { watchBoard } from '../store/watch.ts';
import { EXIT, LanesError } from '../support/errors.ts';
import { plural } from '../support/text.ts';
import { requireWorkingGit, wrongState } from './act.ts';
import { prepareToAdd } from './add.ts';
import type { Incoming } from './add-steps.ts';
import { applyEdit } from './edit.ts';

/** Admits a task as a lane that a person drives, having first added or edited it. A refusal changes nothing. */
export async function openLane(
  ws: Workspace,
  id: string,
  first: { add?: Incoming; edit?: TaskFlags },
  signal: AbortSignal,
): Promise<Task> {
  requireWorkingGit(ws);
  const { board } = ws;
  const add = first.add && (await prepareToAdd(ws, first.add));
  const tree = await ws.target.files(add ? targetForNewTasks(ws) : targetOf(ws));
  const { key, state } = board.transact(() => {
    add?.();
    const task = first.edit ? applyEdit(ws, id, first.edit, tree) : taskNamed(ws, id);
    if (task.state === 'open') return task;
    if (task.owner || !['todo', 'failed', 'cancelled', 'ready'].includes(task.state))
      throw wrongState(task, 'it cannot be opened');
    requireLanded(ws, task);
    requireReviewRoom(ws, task);
    const pathSet = task.state === 'ready' ? task.pathSet : pathSetOf(task, tree);
    requireFreePaths(ws, task.id, pathSet);
    // An interrupted `open` must not leave a task that a run would hand to an agent.
    return moveTask(board, task.key, 'running', 'Opening.', {
      pathSet,
      owner: ws.token,
      phase: 'setup',
      returnTo: 'cancelled',
      ...(add && { byHand: true }),
      ...(failedToLand(task) && { onAdmission: 'catch-up' }),
    });
  });
  if (state !== 'open') await work(ws, key, { kind: 'open' }, signal);
  if (board.task(key).state === 'open') await visitLane(ws, id);
  return board.task(key);
}

/** Checks a lane as it is, and makes it ready if it passes. With `anyScope`, files outside its paths are left to the merge stage. */
export async function finishLane(
  ws: Workspace,
  id: string,
  signal: AbortSignal,
  { anyScope = false } = {},
): Promise<Task> {
  requireWorkingGit(ws);
  const { key } = ws.board.transact(() => {
    const task = taskNamed(ws, id);
    const { state, reason, cause, detail } = task;
    if (task.owner || !task.lane?.branch || state === 'todo')
      throw wrongState(task, 'only a lane that has work and is not running can be finished');
    if (ws.pool.open(task.lane.worktree ?? '')?.hasCommitsToReplay()) {
      throw new LanesError(`${task.id} is in the middle of a rebase, so its files hold only a part of its work.`, {
        fix: `Run \`git rebase --continue\` or \`git rebase --abort\` in ${task.lane.worktree}, then finish it.`,
      });
    }
    const reviewer = reviewerOf(task.spec, ws.settings);
    if (reviewer) requireAgent(reviewer);
    requireFreePaths(ws, task.id, task.pathSet);
    const returnTo = state === 'failed' || state === 'cancelled' ? state : 'open';
    return moveTask(ws.board, task.key, 'running', 'Checking.', {
      owner: ws.token,
      phase: 'setup',
      returnTo,
      reason,
      cause,
      detail,
    });
  });
  return work(ws, key, { kind: 'check', anyScope }, signal);
}

/** The folder of a lane that a person is being sent to. It is made again if it is gone, and never reused afterwards. */
export async function visitLane(ws: Workspace, id: string): Promise<string> {
  const task = taskNamed(ws, id);
  const path = task.lane?.worktree;
  if (!path) throw wrongState(task, 'it has no folder');
  const { filled } = ws.pool.update(path, { visited: true });
  if (task.owner || (filled && ws.pool.open(path))) return path;
  const { worktree } = await openWorktree(ws, task.key);
  return ws.pool.update(worktree.path, { visited: true }).path;
}

function requireLanded({ board }: Workspace, task: Task): void {
  const earlier = board.tasks().find(({ id, state }) => task.spec.after.includes(id) && state !== 'merged');
  if (!earlier) return;
  throw new LanesError(`${task.id} comes after ${earlier.id}, which is ${earlier.state}.`, {
    fix: `Land that first, or change the order with \`${withoutWaitingFor(task, [earlier.id])}\`.`,
    exitCode: EXIT.waiting,
  });
}

function requireReviewRoom({ board, settings }: Workspace, task: Task): void {
  const { review = Number.POSITIVE_INFINITY } = settings.limits;
  if (isLive(task) || board.tasks().filter(isLive).length < review) return;
  throw new LanesError(`limits.review allows ${plural(review, 'lane')} to be running, open or ready, and no more.`, {
    fix: 'Land one first (`lanes status` lists them), or raise the limit in lanes.yaml.',
    exitCode: EXIT.waiting,
  });
}

/** Runs a lane in this process, where `lanes stop` reaches it as it does in a run. */
async function work(ws: Workspace, key: number, errand: Errand, signal: AbortSignal): Promise<Task> {
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  const unwatch = watchBoard(ws.board, () => ws.board.task(key).cancelRequested && abort());
  signal.addEventListener('abort', abort);
  if (signal.aborted) abort();
  try {
    return await runLane(ws, key, errand, stop.signal);
  } finally {
    unwatch();
    signal.removeEventListener('abort', abort);
  }
}
