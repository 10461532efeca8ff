import { setTimeout as sleep } from 'node:timers/promises';
import type { Laneway, Requested, RunRequest } from '../../api/index.ts';
import type { ExitCode } from '../../support/messages.ts';
import { EXIT } from '../../support/messages.ts';
import type { Context } from '../command.ts';
import { openView, showView } from '../live-view.ts';
import { printEvent } from '../print/events.ts';
import { print, styled } from '../print/output.ts';
import { runInForeground } from '../running.ts';
import { followCaptions } from './captions.ts';

export interface DemoResult {
  exitCode: ExitCode;
  /** The captions that were shown. */
  seen: string[];
}

const OPENING = 'Demo: the agent is scripted and calls no model. The worktrees, checks and merges are real.';

export async function runPlainDemo(lanes: Laneway, requested: Requested, context: Context): Promise<DemoResult> {
  const seen: string[] = [];
  const stopPrinting = lanes.followEvents((event) => printEvent(event, context.json));
  const stopCaptions = followCaptions(lanes, (sentence) => {
    seen.push(sentence);
    if (!context.json) print(styled('magenta', `      >> ${sentence}`));
  });
  try {
    return { exitCode: await play(lanes, requested, context.interruption()), seen };
  } finally {
    stopPrinting();
    stopCaptions();
  }
}

/** This process supervises as well as draws, so that nothing of the demo outlives it. */
export async function runLiveDemo(lanes: Laneway, requested: Requested, context: Context): Promise<DemoResult> {
  const view = await openView(lanes, 'demo');
  context.interruption().throwIfAborted();
  const { cockpit } = view;
  const seen: string[] = [];
  cockpit.captions = [OPENING];
  const stopCaptions = followCaptions(lanes, (sentence) => {
    seen.push(sentence);
    cockpit.captions = [OPENING, ...seen];
    cockpit.changed();
  });

  const closed = new AbortController();
  let isOver = false;
  const playing = play(lanes, requested, closed.signal).finally(async () => {
    await pauseToRead(closed.signal);
    isOver = true;
  });
  const showing = showView(view, context, () => isOver).finally(() => closed.abort());
  // Wait for both before rethrowing an error, so that the terminal is restored and no lane is still running.
  await Promise.allSettled([showing, playing]);
  stopCaptions();
  const [ending, exitCode] = [await showing, await playing];
  return { exitCode: { over: exitCode, left: EXIT.done, interrupted: EXIT.stopped }[ending], seen };
}

export const DEMO_RUN: RunRequest = { only: null, merge: true, allowUnverified: false };

const READING_MS = 3000;

/** Gives the viewer time to read. DEMO_PACE scales it, as it does the agent's pauses. */
function pauseToRead(signal: AbortSignal): Promise<void> {
  return sleep(READING_MS * (Number(process.env.DEMO_PACE ?? 1) || 0), undefined, { signal }).catch(() => {});
}

/** Supervises the run, and does what a person would: retries the lane that fails in the merge stage. */
async function play(lanes: Laneway, requested: Requested, signal: AbortSignal): Promise<ExitCode> {
  const broken = (): string[] =>
    lanes.status().tasks.flatMap(({ id, state, reason }) => (state === 'failed' && reason === 'integration' ? id : []));
  let isOver = false;
  const retry = async (): Promise<boolean> => {
    await lanes.until(() => broken().length > 0 || isOver || undefined);
    await pauseToRead(signal);
    return !signal.aborted && (await lanes.retry(broken(), {})).queued.length > 0;
  };
  const firstRun = runInForeground(lanes, requested, signal).finally(() => {
    isOver = true;
  });
  const [exitCode] = await Promise.all([firstRun, retry()]);
  if (signal.aborted) return EXIT.stopped;
  // On a quick machine the run may have ended before the retry.
  const hasTodo = exitCode !== EXIT.stopped && lanes.status().tasks.some(({ state }) => state === 'todo');
  const again = hasTodo ? await lanes.requestRun(null, DEMO_RUN) : undefined;
  return again?.run ? runInForeground(lanes, again, signal) : exitCode;
}
