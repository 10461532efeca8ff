import type { Board } from '../../store/board.ts';
import { savePass, unfinishedPass } from '../../store/evidence.ts';
import { currentRun, parkedAgents, updateRun } from '../../store/runs.ts';
import { moveTask } from '../../store/transitions.ts';
import type { Fault, Task } from '../../store/types.ts';
import { formatDuration, oneLine } from '../../support/text.ts';
import type { Project } from '../project/project.ts';
import type { QuotaReached } from './call-agent.ts';

const FIRST_BACKOFF_MS = 30_000;
const LONGEST_BACKOFF_MS = 30 * 60_000;
/** The least wait doubles up to this, so that a provider that keeps saying "at once" is not hammered. */
const LEAST_WAIT_MS = { first: 1000, last: 60_000 };

export function failTask(
  board: Board,
  key: number,
  fault: Pick<Fault, 'reason' | 'cause' | 'summary' | 'evidence'>,
  patch?: Partial<Task>,
): Task {
  const detail = [fault.summary, fault.evidence].filter(Boolean).join('\n');
  if (board.task(key).returnTo === 'open') return moveTask(board, key, 'open', fault.summary, { detail });
  return moveTask(board, key, 'failed', fault.summary, { reason: fault.reason, cause: fault.cause, detail, ...patch });
}

/** Takes a running task out of the run with its work. The pass that it was in does not count. */
export function suspendTask(board: Board, key: number, text: string, patch: Partial<Task> = {}): Task {
  return board.transact(() => {
    const task = board.task(key);
    const pass = unfinishedPass(board, task);
    // One that is past its executor goes on without being counted again.
    if (pass?.step === 'execute') {
      updateRun(board, (run) => ({ passes: run.passes - Number(run.id === pass.run) }));
      savePass(board, task, { ...pass, run: null });
    }
    // Half of a command's work is no base for running it again.
    if (task.spec.run !== undefined && pass?.step === 'execute') board.update(key, { onAdmission: 'start-over' });
    if (task.cancelRequested) return moveTask(board, key, 'cancelled', 'Stopped. Its work is kept.');
    const { returnTo, reason, cause, detail } = task;
    if (returnTo) return moveTask(board, key, returnTo, text, { reason, cause, detail });
    return moveTask(board, key, 'todo', text, patch);
  });
}

/** Parks every lane of the agent until its provider serves again, or gives the fault that ends the run instead. */
export function parkTask(
  { board, settings }: Project,
  key: number,
  { agent, message, resetAt }: QuotaReached,
): Fault | null {
  return board.transact(() => {
    const now = Date.now();
    const parkedUntil = parkedAgents(board).get(agent);
    const waited = currentRun(board)?.quotaWaits[agent] ?? { ms: 0, times: 0 };
    const backoff = parkedUntil ?? now + Math.min(FIRST_BACKOFF_MS * 2 ** waited.times, LONGEST_BACKOFF_MS);
    const least = Math.min(LEAST_WAIT_MS.first * 2 ** waited.times, LEAST_WAIT_MS.last);
    const until = Math.max(resetAt ?? backoff, parkedUntil ?? now + least);
    const ms = waited.ms + until - (parkedUntil ?? now);
    const { quota, quotaLimitMs } = settings.retry;
    const { returnTo } = board.task(key);

    if (quota === 'stop' || ms > quotaLimitMs || returnTo) {
      if (!returnTo) updateRun(board, () => ({ quotaSpent: true }));
      const sentences = [
        `The quota of ${agent} is spent: ${oneLine(message).replace(/\.$/, '')}.`,
        resetAt && `It resets in ${formatDuration(resetAt - now)}.`,
        quota === 'wait' && !returnTo && `A run waits at most ${formatDuration(quotaLimitMs)} (retry.quotaLimit).`,
      ];
      return { reason: 'quota', summary: sentences.filter(Boolean).join(' '), evidence: '' };
    }
    board.setFact('quota', { ...Object.fromEntries(parkedAgents(board)), [agent]: until });
    const times = waited.times + Number(parkedUntil === undefined);
    updateRun(board, (run) => ({ quotaWaits: { ...run.quotaWaits, [agent]: { ms, times } } }));
    suspendTask(board, key, `Waits ${formatDuration(until - now)} for the quota of ${agent}.`, { parkedOn: agent });
    return null;
  });
}

export function failedToLand({ reason }: Task): boolean {
  return reason === 'collision' || reason === 'conflict' || reason === 'integration';
}

/** Sends a pass that was interrupted back to its first step. */
export function executeAgain(board: Board, task: Task): void {
  const pass = unfinishedPass(board, task);
  if (pass) savePass(board, task, { ...pass, step: 'execute' });
}

/** Queues a task again with a new allowance of passes. It keeps its work and its conversation unless `fresh`. */
export function requeueTask(
  board: Board,
  key: number,
  text: string,
  { fresh = false, note }: { fresh?: boolean; note?: string } = {},
): Task {
  return board.transact(() => {
    const task = board.task(key);
    // With nothing new to tell the agent, a pass that got as far as its checks goes on from there.
    if (fresh || note) executeAgain(board, task);
    // A command cannot build on what it did before, or on half of it.
    const isCommand = task.spec.run !== undefined;
    const isRedone = isCommand && (task.state === 'ready' || task.reason === 'timeout' || failedToLand(task));
    const asksForMore = note && !isCommand && (task.state === 'ready' || task.state === 'open');
    return moveTask(board, key, 'todo', text, {
      passesBefore: task.passes,
      provenTree: null,
      onAdmission: fresh || isRedone || task.onAdmission === 'start-over' ? 'start-over' : 'catch-up',
      resume: !fresh,
      notes: note ? [...task.notes, note] : task.notes,
      ...(asksForMore && { owesChange: { from: null } }),
      ...(fresh && { session: null, feedback: null, collisions: [] }),
    });
  });
}
