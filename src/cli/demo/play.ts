import { setTimeout as sleep } from 'node:timers/promises';
import { retryTasks } from '../../api/retry.ts';
import { askForRun, type Requested } from '../../api/run.ts';
import type { Workspace } from '../../engine/project/workspace.ts';
import type { RunRequest } from '../../engine/run/request.ts';
import { untilBoard } from '../../store/watch.ts';
import { EXIT, type ExitCode } from '../../support/errors.ts';
import { seeThrough } from '../see-through.ts';

export const DEMO_RUN: RunRequest = { only: null, merge: true, allowUnverified: false };

const READING_MS = 3000;

/** Time for a person to take in what has just happened. DEMO_PACE scales it, as it does the agent's pauses. */
export function pauseToRead(signal: AbortSignal): Promise<void> {
  return sleep(READING_MS * (Number(process.env.DEMO_PACE ?? 1) || 0), undefined, { signal }).catch(() => {});
}

/** Supervises the run, and does what a person would: retries the lane that fails in the merge stage. */
export async function play(ws: Workspace, requested: Requested, signal: AbortSignal): Promise<ExitCode> {
  const broken = (): string[] =>
    ws.board.tasks().flatMap(({ id, state, reason }) => (state === 'failed' && reason === 'integration' ? id : []));
  let isOver = false;
  const retry = async (): Promise<boolean> => {
    await untilBoard(ws.board, () => broken().length > 0 || isOver || undefined);
    await pauseToRead(signal);
    return !signal.aborted && retryTasks(ws, broken(), {}).tasks.length > 0;
  };
  const firstRun = seeThrough(ws, requested, signal).finally(() => {
    isOver = true;
  });
  const [exitCode] = await Promise.all([firstRun, retry()]);
  if (signal.aborted) return EXIT.stopped;
  // On a quick machine the run may have ended before the retry.
  const isLeft = exitCode !== EXIT.stopped && ws.board.tasks().some(({ state }) => state === 'todo');
  const again = isLeft ? await askForRun(ws, null, DEMO_RUN) : undefined;
  return again?.run ? seeThrough(ws, again, signal) : exitCode;
}
