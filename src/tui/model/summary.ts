import type { RunStatus, Snapshot } from '../../api/index.ts';
import { outsidePaths } from '../../api/index.ts';
import { formatCost } from '../../support/text.ts';
import { formatSeconds } from './lane.ts';

/** What the header shows of the run. A text that does not apply is empty. */
export interface RunSummary {
  target: string;
  status: 'none' | 'running' | 'paused' | 'stopping' | 'abandoned' | 'ended';
  parallel: number;
  /** The setting that decides `parallel`. */
  limit: string;
  landed: number;
  total: number;
  elapsed: string;
  spend: string;
  isOverBudget: boolean;
  quota: { agent: string; timeLeft: string }[];
}

export interface TaskCounts {
  all: number;
  needAttention: number;
  outsidePaths: number;
  running: number;
  waiting: number;
}

export interface MergeQueue {
  /** The first lanes in the order that they land. `check` is null unless the lane is in the merge stage. */
  entries: { id: string; check: string | null }[];
  length: number;
}

const MAX_QUEUE_ENTRIES = 20;

export function runSummary({ target, parallel, limit, run, quota, tasks }: Snapshot, now: number): RunSummary {
  return {
    target: target ?? '',
    status: run?.status ?? 'none',
    parallel,
    limit,
    landed: tasks.filter(({ state }) => state === 'merged' || state === 'done').length,
    total: tasks.filter(({ state }) => state !== 'dropped' && state !== 'reverted').length,
    elapsed: run ? formatSeconds((run.endedAt ?? now) - run.startedAt) : '',
    spend: run ? spendOf(run) : '',
    isOverBudget: run !== null && run.budget !== null && (run.costUsd ?? 0) >= run.budget,
    quota: quota.map(({ agent, until }) => ({ agent, timeLeft: formatSeconds(until - now) })),
  };
}

function spendOf({ costUsd, budget }: RunStatus): string {
  if (budget === null) return costUsd === null ? '' : formatCost(costUsd);
  return `${costUsd === null ? '$?' : formatCost(costUsd)} of ${formatCost(budget)}`;
}

export function taskCounts({ tasks, needsAttention }: Snapshot): TaskCounts {
  const running = tasks.filter(({ state }) => state === 'running');
  return {
    all: tasks.length,
    needAttention: needsAttention.size,
    outsidePaths: running.filter((task) => outsidePaths(task.collisions).length > 0).length,
    running: running.length,
    waiting: tasks.filter(({ state }) => state === 'todo').length,
  };
}

export function mergeQueue({ queue, tasks }: Snapshot): MergeQueue {
  const entries = queue.slice(0, MAX_QUEUE_ENTRIES).map((id) => {
    const task = tasks.find((each) => each.id === id);
    return { id, check: task?.phase === 'merge' ? (task.activity ?? '') : null };
  });
  return { entries, length: queue.length };
}

/** Says whether the screen shows a time that changes while the board does not. */
export function hasRunningClock({ run, quota, tasks }: Snapshot): boolean {
  return run?.endedAt === null || quota.length > 0 || tasks.some(({ startedAt, endedAt }) => startedAt && !endedAt);
}
