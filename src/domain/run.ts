import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import type { CommitId } from './ids.ts';
import type { Reason } from './records.ts';
import type { TaskState } from './state.ts';
import { isIn, refusalOf } from './state.ts';
import type { Selection, Task } from './task.ts';

/** A run as the board stores it. A run that crashed is resumed with the same counters. */
export interface Run {
  id: number;
  /** The token of the supervisor's process. */
  supervisor: string | null;
  /** The selection for tasks that are added later, or null if the run ignores them. */
  adopt: Selection | null;
  /** Task files to read again when they change. */
  files: string[];
  /** Counts the requests to the run. The supervisor reloads its settings after each one. */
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
  /** What the project's checks last said of the target, under `redTarget: wait`. */
  target?: TargetVerdict;
  /** The last commit of the target that passed. */
  lastGreen?: CommitId;
  /** Set once a forge has landed a tree that fails its checks. */
  landedRed?: true;
  warnings: string[];
  /** The error that ended the run, if any. */
  error: string | null;
  startedAt: number;
  endedAt: number | null;
  exitCode: number | null;
}

export interface TargetVerdict {
  commit: CommitId;
  /** The `verify` and `setup` settings that it was checked under, as JSON. */
  rules: string;
  failure: { summary: string; output: string } | null;
  /** Set once the `attention` hook has heard of the failure. */
  isAnnounced?: true;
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

/** Returns the limit that the run has reached, if any. The run then starts no more passes. */
export function limitReached(run: Run): 'budget' | 'passes' | 'quota' | null {
  if (run.quotaSpent) return 'quota';
  if (run.budget !== null && (run.costUsd ?? 0) >= run.budget) return 'budget';
  return run.maxPasses !== null && run.passes >= run.maxPasses ? 'passes' : null;
}

const BACKOFF_MS = { first: 30_000, max: 30 * 60_000 };
/** The minimum wait doubles too, so that a provider that keeps saying "retry now" is not flooded with calls. */
const MIN_WAIT_MS = { first: 1000, max: 60_000 };

/** Returns when an agent may be called again, and the total time that the run will have waited for its quota. */
export function nextQuotaWait(
  waited: QuotaWait = { ms: 0, times: 0 },
  { now, resetAt, parkedUntil }: { now: number; resetAt: number | null; parkedUntil: number | undefined },
): { until: number; total: QuotaWait } {
  const doubled = ({ first, max }: typeof BACKOFF_MS): number => now + Math.min(first * 2 ** waited.times, max);
  const until = Math.max(resetAt ?? parkedUntil ?? doubled(BACKOFF_MS), parkedUntil ?? doubled(MIN_WAIT_MS));
  const ms = waited.ms + until - (parkedUntil ?? now);
  return { until, total: { ms, times: waited.times + Number(parkedUntil === undefined) } };
}

/** Returns true if a lane has its proof, but has not got as far as the run was asked to take it. */
export function isLeftToLand(task: Task): boolean {
  const { merge, submit } = task.selection ?? {};
  return isIn(task, 'ready') ? Boolean(merge || submit) : isIn(task, 'submitted') && Boolean(merge);
}

/** Returns the exit code of a run that was asked to do these tasks. */
export function exitCodeFor(tasks: readonly Task[], run: Run | undefined): ExitCode {
  const anyIn = (state: TaskState): boolean => tasks.some((task) => isIn(task, state));
  const failedFor = (...reasons: Reason[]): boolean =>
    tasks.some(({ status }) => status.is === 'failed' && reasons.includes(status.failure.reason));
  const undone = tasks.filter((task) => isIn(task, 'todo', 'running', 'open') || isLeftToLand(task));

  if ((run?.stopRequested && undone.length > 0) || anyIn('cancelled')) return EXIT.stopped;
  if (failedFor('budget', 'quota') || (run && limitReached(run) && anyIn('todo'))) return EXIT.limit;
  if (failedFor('stale', 'repeat')) return EXIT.stalled;
  if (run?.error || run?.landedRed || anyIn('failed') || undone.some(refusalOf)) return EXIT.failed;
  return undone.length > 0 ? EXIT.waiting : EXIT.done;
}
