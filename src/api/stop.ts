import { actions } from '../domain/actions.ts';
import { requireAction } from '../domain/refusals.ts';
import { isIn } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { restoreFolders } from '../engine/lane/folder.ts';
import { removeLane } from '../engine/lane/remove-lane.ts';
import { taskNamed } from '../engine/project.ts';
import { recover } from '../engine/recovery.ts';
import { closePullRequest } from '../engine/remote/pull-request.ts';
import { writeRunFiles } from '../engine/run/report.ts';
import { endRun } from '../engine/run/request.ts';
import type { Workspace } from '../engine/workspace.ts';
import { gitTokenOf } from '../engine/workspace.ts';
import { killTaskProcesses, signalAll } from '../exec/end-processes.ts';
import { processesWithMarker } from '../exec/platform.ts';
import type { Board } from '../store/board.ts';
import { LeasedTask } from '../store/board.ts';
import { isInOtherContainer, isSuspended, liveOwner, suspendedOwners } from '../store/owners.ts';
import type { Owner } from '../store/records.ts';
import { currentRun, updateRun } from '../store/runs.ts';
import { untilBoard } from '../store/watch.ts';
import { LanesError } from '../support/errors.ts';
import { formatDuration } from '../support/text.ts';
import { awakeNow } from '../support/timer.ts';

/** Cancels one task, and returns once all of its processes have ended. Its work stays in its lane. */
export async function stopTask(ws: Workspace, id: string, how: { thenOpen?: true } = {}): Promise<Task> {
  const { board } = ws;
  const task = taskNamed(ws, id);
  if (!isIn(task, 'cancelled')) requireAction(task, 'stop');
  return untilReleased(ws, task, () => {
    // The task may end by itself before its owner sees the request.
    const now = board.task(task.key);
    const isToStop = actions(now).includes('stop') && (!how.thenOpen || isIn(now, 'running'));
    const stopped = isToStop ? board.dispatch(task.key, { type: 'stop', ...how }) : now;
    return stopped.status.lease ? undefined : stopped;
  });
}

/** Waits for every task to stop, even if stopping one of them fails. */
export async function stopTasks(ws: Workspace, ids: readonly string[]): Promise<Task[]> {
  const stops = ids.map((id) => stopTask(ws, id));
  await Promise.allSettled(stops);
  await restoreFolders(ws);
  return (await Promise.all(stops)).map(({ key }) => ws.board.task(key));
}

/** Drops a task. Its work is saved under a ref, and its branch and folder are freed. */
export async function dropTask(ws: Workspace, id: string): Promise<Task> {
  const { board, pool } = ws;
  const task = taskNamed(ws, id);
  const held = await untilReleased(ws, task, () => {
    const { status } = board.task(task.key);
    const dropped = board.dispatch(task.key, { type: 'drop', owner: ws.token });
    if (status.is === 'unsettled') {
      const { commit, target } = status.intent;
      const check = `git branch --contains ${commit}`;
      board.warn(task.id, `Its commit may already be on ${target}. Before you add it again, run \`${check}\`.`);
    }
    return isIn(dropped, 'dropped') ? new LeasedTask(board, dropped) : undefined;
  });
  const { lane } = held.task;
  await removeLane(ws, held);
  // Leftovers are saved now, not at the folder's next use, so that this command reports them. The folder is held until
  // that is done.
  const folder = lane?.worktree;
  if (
    folder &&
    board.transact(() => board.folders.get(folder)?.holder === null && pool.update(folder, { holder: ws.token }))
  ) {
    await pool.saveLeftovers(folder);
    pool.update(folder, { holder: null });
  }
  await closePullRequest(ws, held.task);
  return held.task;
}

/** Ends the run as Ctrl-C does, and waits for it to end. Returns false if there was no run. */
export async function stopRun(ws: Workspace): Promise<boolean> {
  const { board } = ws;
  const run = updateRun(board, () => ({ stopRequested: true }));
  if (!run) return false;
  const watchdog = new Watchdog(board, null);
  return untilBoard(board, async () => {
    const now = board.runs.get(String(run.id));
    const supervisor = liveOwner(board, now?.supervisor);
    if (supervisor) {
      const hooksMs = now?.endedAt ? (ws.settings.hooks.runEnd?.length ?? 0) * ws.settings.timeoutMs : 0;
      const expected = hooksMs > 0 ? 'finish the runEnd hook' : 'stop the run';
      if (watchdog.hasTimedOut(supervisor, expected, STOP_TIMEOUT_MS + hooksMs)) watchdog.kill(supervisor);
      return undefined;
    }
    await recover(ws);
    const ended = board.transact(() => (currentRun(board)?.id === run.id ? endRun(board) : undefined));
    if (ended) writeRunFiles(ws, ended);
    return true;
  });
}

/** Repeats `ask` in a transaction until it returns a value, which happens once the owner has released the task. */
function untilReleased<T>(ws: Workspace, { key, id }: Task, ask: () => T | undefined): Promise<T> {
  const { board } = ws;
  const watchdog = new Watchdog(board, id);
  return untilBoard(board, async () => {
    await recover(ws);
    const answer = board.transact(ask);
    const owner = answer ? undefined : liveOwner(board, board.task(key).status.lease?.owner);
    // This process releases its own tasks by itself, as when the live view stops a merge that it began.
    if (owner && owner.token !== ws.token && watchdog.hasTimedOut(owner, 'stop it'))
      await killTaskAndFail(board, id, owner);
    return answer;
  });
}

/** Kills the task's processes but not its owner, which other tasks may depend on. */
async function killTaskAndFail(board: Board, id: string, owner: Owner): Promise<never> {
  const { token, pid } = owner;
  requireSameContainer(owner);
  await killTaskProcesses(token, id, board.children.all(`${token}/`));
  throw new LanesError('not-released', { id, pid, isSupervisor: currentRun(board)?.supervisor === token });
}

// The rest of this file handles a process that does not respond to `stop`.

const NOTICE_AFTER_MS = 3000;
/** Ending a lane's processes takes five seconds at most. The rest is for git to store its work. */
export const STOP_TIMEOUT_MS = 20_000;

type Say = (text: string) => void;

/** Times the wait for a process to respond to a request on the board. */
export class Watchdog {
  private lastProgressAt = awakeNow();
  private seen: number;
  private readonly said = new Set<string>();

  /** With `task`, only progress on that task counts. */
  constructor(
    private readonly board: Board,
    private readonly task: string | null,
  ) {
    this.seen = board.lastEvent();
  }

  /** Resumes `owner` if it is suspended, and reports the wait. Returns true once it has been silent for `timeoutMs`. */
  hasTimedOut(owner: Owner, expected: string, timeoutMs = STOP_TIMEOUT_MS): boolean {
    if (isSuspended(owner)) resume(owner, this.say);
    for (const { seq, pid, task } of this.board.eventsAfter(this.seen)) {
      this.seen = seq;
      if (pid === owner.pid && (this.task === null || task === this.task)) this.lastProgressAt = awakeNow();
    }
    const quietMs = awakeNow() - this.lastProgressAt;
    if (quietMs > NOTICE_AFTER_MS)
      this.say(`Waiting up to ${formatDuration(timeoutMs)} for process ${owner.pid} to ${expected}.`);
    return quietMs > timeoutMs;
  }

  /** Kills the owner. Normal crash recovery does the rest. */
  kill(owner: Owner): void {
    kill(owner, this.say);
    this.lastProgressAt = awakeNow();
  }

  private readonly say: Say = (text) => {
    if (!this.said.has(text)) this.board.emit({ type: 'note', task: this.task, text });
    this.said.add(text);
  };
}

/** A process that is suspended during a write blocks all other writers, including the request to stop. */
export function freeBoard(board: Board, { endsRun }: { endsRun: boolean }, say: Say): void {
  if (!board.database.isLockedFor(1000)) return;
  say('Waiting for another process to finish writing to the board.');
  for (const owner of suspendedOwners(board)) resume(owner, say);
  if (!endsRun || !board.database.isLockedFor(STOP_TIMEOUT_MS)) return;
  const supervisor = liveOwner(board, currentRun(board)?.supervisor);
  if (supervisor) kill(supervisor, say);
}

function resume(owner: Owner, say: Say): void {
  signalAll([owner, ...processesWithMarker(gitTokenOf(owner.token))], 'SIGCONT');
  say(`Process ${owner.pid} was suspended, and has been resumed so that it can stop.`);
}

function kill(owner: Owner, say: Say): void {
  requireSameContainer(owner);
  signalAll([owner], 'SIGKILL');
  say(`Process ${owner.pid} did not answer, and has been killed. Its lanes keep their work.`);
}

/** A process id from another container would name some other process here. */
export function requireSameContainer(owner: Owner): void {
  if (!isInOtherContainer(owner)) return;
  throw new LanesError('other-container', { pid: owner.pid });
}
