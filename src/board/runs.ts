import { join } from 'node:path';
import type { Board } from './board.ts';
import type { Run } from './types.ts';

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
