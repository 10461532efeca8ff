import { join } from 'node:path';
import type { Run } from '../domain/run.ts';
import type { Task } from '../domain/task.ts';
import type { Board } from './board.ts';
import { isOwnerAlive } from './owners.ts';

export function latestRun(board: Board): Run | undefined {
  const id = board.fact('run');
  return id === undefined ? undefined : board.runs.get(String(id));
}

/** Returns the run that has not ended, if any. Its supervisor may have died. */
export function currentRun(board: Board): Run | undefined {
  const run = latestRun(board);
  return run?.endedAt === null ? run : undefined;
}

export function hasLiveRun(board: Board): boolean {
  return isOwnerAlive(board, currentRun(board)?.supervisor ?? null);
}

/** Returns a test for the tasks that a live run starts without being asked again. */
export function takenByRun(board: Board): (task: Task) => boolean {
  const [isLive, adopt] = [hasLiveRun(board), currentRun(board)?.adopt];
  return ({ selection }) => isLive && Boolean(selection ?? adopt);
}

export function updateRun(board: Board, patch: (run: Run) => Partial<Run>): Run | undefined {
  return board.change(() => {
    const run = currentRun(board);
    return run && board.runs.put(String(run.id), { ...run, ...patch(run) });
  });
}

const MAX_WARNINGS = 20;

/** Emits a warning that is not about a particular task. The report of the current run, if any, repeats it. */
export function addRunWarning(board: Board, text: string): void {
  board.transact(() => {
    updateRun(board, ({ warnings }) => ({ warnings: [...new Set([...warnings, text])].slice(-MAX_WARNINGS) }));
    board.emit({ type: 'warning', task: null, text });
  });
}

/** Like `addRunWarning`, unless the current run has had this warning. */
export function warnOnce(board: Board, text: string): void {
  if (!currentRun(board)?.warnings.includes(text)) addRunWarning(board, text);
}

/** Returns the agents that are waiting for their quota, each with the time when the wait ends. */
export function parkedAgents(board: Board): Map<string, number> {
  return new Map(Object.entries(board.fact('quota') ?? {}).filter(([, until]) => until > Date.now()));
}

export function runFolder(board: Pick<Board, 'dir'>, run: Pick<Run, 'id'>): string {
  return join(board.dir, 'runs', String(run.id));
}

export function tasksOfRun(board: Board, run: Pick<Run, 'id'>): Task[] {
  return board.tasks().filter((task) => task.run === run.id);
}
