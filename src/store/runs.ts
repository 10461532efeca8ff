import { join } from 'node:path';
import type { Selection } from '../domain/plan/types.ts';
import type { Board } from './board.ts';

/** The life of one supervisor. A run that crashed is taken up again, with its counts. Stored, as all in types.ts is. */
export interface Run {
  id: number;
  /** The owner token of the process that supervises it. */
  supervisor: string | null;
  /** How tasks that join the board later are taken on; null when they are not. */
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
  quotaWaits: Record<string, { ms: number; times: number }>;
  /** Set once a provider's limit has ended the run. */
  quotaSpent: boolean;
  warnings: string[];
  /** What ended the run, when it could not go on. */
  error: string | null;
  startedAt: number;
  endedAt: number | null;
  exitCode: number | null;
}

export function latestRun(board: Board): Run | undefined {
  const id = board.fact('run');
  return id === undefined ? undefined : board.runs.get(String(id));
}

/** The run that has not ended. Its supervisor may have died. */
export function currentRun(board: Board): Run | undefined {
  const run = latestRun(board);
  return run?.endedAt === null ? run : undefined;
}

export function updateRun(board: Board, patch: (run: Run) => Partial<Run>): Run | undefined {
  return board.change(() => {
    const run = currentRun(board);
    return run && board.runs.put(String(run.id), { ...run, ...patch(run) });
  });
}

const MAX_WARNINGS = 20;

/** A warning that concerns no one task. The run's report repeats it, if a run is under way. */
export function warnOfRun(board: Board, text: string): void {
  board.transact(() => {
    updateRun(board, ({ warnings }) => ({ warnings: [...new Set([...warnings, text])].slice(-MAX_WARNINGS) }));
    board.emit({ type: 'warning', task: null, text });
  });
}

export function runFolder(board: Board, run: Pick<Run, 'id'>): string {
  return join(board.dir, 'runs', String(run.id));
}

/** Which of its limits the run has reached, after which it starts no pass. */
export function limitReached(run: Run): 'budget' | 'passes' | 'quota' | null {
  if (run.quotaSpent) return 'quota';
  if (run.budget !== null && (run.costUsd ?? 0) >= run.budget) return 'budget';
  return run.maxPasses !== null && run.passes >= run.maxPasses ? 'passes' : null;
}

/** The agents that wait for their quota, and until when. */
export function parkedAgents(board: Board): Map<string, number> {
  return new Map(Object.entries(board.fact('quota') ?? {}).filter(([, until]) => until > Date.now()));
}
