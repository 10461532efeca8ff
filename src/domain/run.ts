import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import type { Reason } from './records.ts';
import type { TaskState } from './state.ts';
import { isIn, refusalOf } from './state.ts';
import type { Selection, Task } from './task.ts';

/** The life of one supervisor, as the board stores it. A run that crashed is resumed with its counts. */
export interface Run {
  id: number;
  /** The token of the process that supervises it. */
  supervisor: string | null;
  /** How tasks that join the board later are taken on. Null when they are not. */
  adopt: Selection | null;
  /** Task files to read again when they change. */
  files: string[];
  /** Grows with each request to the run, which then reads its settings again. */
  requests: number;
  parallel: number | null;
  budget: number | null;
  maxPasses: number | null;
  paused: boolean;
  stopRequested: boolean;
  costUsd: number | null;
  passes: number;
  /** Time spent waiting for each agent's quota. */
  quotaWaits: Record<string, QuotaWait>;
  /** Set once a provider's limit has ended the run. */
  quotaSpent: boolean;
  warnings: string[];
  /** What ended the run, when it could not go on. */
  error: string | null;
  startedAt: number;
  endedAt: number | null;
  exitCode: number | null;
}

interface QuotaWait {
  ms: number;
  times: number;
}

export function newRun(id: number, budget: number | null, startedAt: number): Run {
  return {
    id,
    supervisor: null,
    adopt: null,
    files: [],
    requests: 0,
    parallel: null,
    budget,
    maxPasses: null,
    paused: false,
    stopRequested: false,
    costUsd: null,
    passes: 0,
    quotaWaits: {},
    quotaSpent: false,
    warnings: [],
    error: null,
    startedAt,
    endedAt: null,
    exitCode: null,
  };
}

/** Which of its limits the run has reached, after which it starts no pass. */
export function limitReached(run: Run): 'budget' | 'passes' | 'quota' | null {
  if (run.quotaSpent) return 'quota';
  if (run.budget !== null && (run.costUsd ?? 0) >= run.budget) return 'budget';
  return run.maxPasses !== null && run.passes >= run.maxPasses ? 'passes' : null;
}

const BACKOFF_MS = { first: 30_000, max: 30 * 60_000 };
/** The shortest wait doubles too, so that a provider which keeps saying "at once" is not hammered. */
const MIN_WAIT_MS = { first: 1000, max: 60_000 };

/** Until when an agent waits for its quota, and what the run has then waited for it in all. */
export function nextQuotaWait(
  waited: QuotaWait = { ms: 0, times: 0 },
  { now, resetAt, parkedUntil }: { now: number; resetAt: number | null; parkedUntil: number | undefined },
): { until: number; total: QuotaWait } {
  const doubled = ({ first, max }: typeof BACKOFF_MS): number => now + Math.min(first * 2 ** waited.times, max);
  const until = Math.max(resetAt ?? parkedUntil ?? doubled(BACKOFF_MS), parkedUntil ?? doubled(MIN_WAIT_MS));
  const ms = waited.ms + until - (parkedUntil ?? now);
  return { until, total: { ms, times: waited.times + Number(parkedUntil === undefined) } };
}

/** The exit code of a run that was asked for these tasks. */
export function exitCodeFor(tasks: readonly Task[], run: Run | undefined): ExitCode {
  const anyIn = (state: TaskState): boolean => tasks.some((task) => isIn(task, state));
  const failedFor = (...reasons: Reason[]): boolean =>
    tasks.some(({ status }) => status.is === 'failed' && reasons.includes(status.failure.reason));
  const undone = tasks.filter(
    (task) => isIn(task, 'todo', 'running', 'open') || (isIn(task, 'ready') && task.selection?.merge),
  );

  if ((run?.stopRequested && undone.length > 0) || anyIn('cancelled')) return EXIT.stopped;
  if (failedFor('budget', 'quota') || (run && limitReached(run) && anyIn('todo'))) return EXIT.limit;
  if (failedFor('stale', 'repeat')) return EXIT.stalled;
  if (run?.error || anyIn('failed') || undone.some(refusalOf)) return EXIT.failed;
  return undone.length > 0 ? EXIT.waiting : EXIT.done;
}
