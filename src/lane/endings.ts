import type { Board } from '../board/board.ts';
import { savePass, unfinishedPass } from '../board/evidence.ts';
import { currentRun, parkedAgents, updateRun } from '../board/runs.ts';
import { moveTask } from '../board/transitions.ts';
import type { Fault, Task } from '../board/types.ts';
import type { Project } from '../project/project.ts';
import { formatDuration, oneLine } from '../support/text.ts';
import type { QuotaReached } from './call-agent.ts';

const FIRST_BACKOFF_MS = 30_000;
const LONGEST_BACKOFF_MS = 30 * 60_000;
const SHORTEST_WAIT_MS = 1000;

export function failTask(
  board: Board,
  key: number,
  fault: Pick<Fault, 'reason' | 'summary' | 'evidence'>,
  patch?: Partial<Task>,
): Task {
  const detail = [fault.summary, fault.evidence].filter(Boolean).join('\n');
  if (board.task(key).returnTo === 'open') return moveTask(board, key, 'open', fault.summary, { detail });
  return moveTask(board, key, 'failed', fault.summary, { reason: fault.reason, detail, ...patch });
}

/** Takes a running task out of the run with its work. The pass that it was in does not count. */
export function suspendTask(board: Board, key: number, text: string, patch: Partial<Task> = {}): Task {
  return board.transact(() => {
    const task = board.task(key);
    const pass = unfinishedPass(board, task);
    if (pass) {
      updateRun(board, (run) => ({ passes: run.passes - Number(run.id === pass.run) }));
      savePass(board, task, { ...pass, run: null });
    }
    // Half of a command's work is no base for running it again.
    if (task.spec.run !== undefined && pass?.step === 'execute') board.update(key, { onAdmission: 'start-over' });
    if (task.cancelRequested) return moveTask(board, key, 'cancelled', 'Stopped. Its work is kept.');
    if (task.returnTo) return moveTask(board, key, task.returnTo, text, { reason: task.reason, detail: task.detail });
    return moveTask(board, key, 'todo', text, patch);
  });
}

/** Parks every lane of the agent until its provider serves again, or ends the run when it may not wait that long. */
export function parkTask({ board, settings }: Project, key: number, { agent, message, resetAt }: QuotaReached): Task {
  return board.transact(() => {
    const now = Date.now();
    const parkedUntil = parkedAgents(board).get(agent);
    const waited = currentRun(board)?.quotaWaits[agent] ?? { ms: 0, times: 0 };
    const backoff = parkedUntil ?? now + Math.min(FIRST_BACKOFF_MS * 2 ** waited.times, LONGEST_BACKOFF_MS);
    const until = Math.max(resetAt ?? backoff, parkedUntil ?? now + SHORTEST_WAIT_MS);
    const ms = waited.ms + until - (parkedUntil ?? now);
    const { quota, quotaLimitMs } = settings.retry;
    const { returnTo } = board.task(key);

    if (quota === 'stop' || ms > quotaLimitMs || returnTo) {
      if (!returnTo) updateRun(board, () => ({ quotaSpent: true }));
      const reset = resetAt ? ` It resets in ${formatDuration(resetAt - now)}.` : '';
      const summary = `${agent} has reached its provider's limit: ${oneLine(message)}${reset}`;
      return failTask(board, key, { reason: 'quota', summary, evidence: '' });
    }
    board.setFact('quota', { ...Object.fromEntries(parkedAgents(board)), [agent]: until });
    const times = waited.times + Number(parkedUntil === undefined);
    updateRun(board, (run) => ({ quotaWaits: { ...run.quotaWaits, [agent]: { ms, times } } }));
    return suspendTask(board, key, `Waits ${formatDuration(until - now)} for the quota of ${agent}.`, {
      parkedOn: agent,
    });
  });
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
    const pass = unfinishedPass(board, task);
    if (pass) savePass(board, task, { ...pass, step: 'execute' });
    // A command repairs a failed merge by doing its work again on the new target.
    const isRedone =
      task.spec.run !== undefined && ['collision', 'conflict', 'integration'].includes(task.reason ?? '');
    return moveTask(board, key, 'todo', text, {
      passesBefore: task.passes,
      provenTree: null,
      onAdmission: fresh || isRedone || task.onAdmission === 'start-over' ? 'start-over' : 'catch-up',
      resume: !fresh,
      notes: note ? [...task.notes, note] : task.notes,
      ...(fresh && { session: null, feedback: null, collisions: [] }),
    });
  });
}
