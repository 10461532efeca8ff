import { followEvents } from '../../api/events.ts';
import type { Requested } from '../../api/run.ts';
import type { Workspace } from '../../engine/project/workspace.ts';
import { EXIT, type ExitCode } from '../../support/errors.ts';
import type { Context } from '../command.ts';
import { openView, showView } from '../live.ts';
import { printEvent } from '../print/events.ts';
import { print, styled } from '../print/output.ts';
import { pauseToRead, play } from './play.ts';
import { followStory } from './story.ts';

export interface Performance {
  exitCode: ExitCode;
  /** The lessons that the board showed. */
  seen: string[];
}

const OPENING = 'Demo: the agent is scripted and calls no model. The worktrees, checks and merges are real.';

export async function performPlain(ws: Workspace, requested: Requested, context: Context): Promise<Performance> {
  const seen: string[] = [];
  const stopPrinting = followEvents(ws.board, (event) => printEvent(event, context.json));
  const stopTelling = followStory(ws, (sentence) => {
    seen.push(sentence);
    if (!context.json) print(styled('magenta', `      >> ${sentence}`));
  });
  try {
    return { exitCode: await play(ws, requested, context.interruption()), seen };
  } finally {
    stopPrinting();
    stopTelling();
  }
}

/** This process supervises as well as draws, so that nothing of the demo outlives it. */
export async function performLive(ws: Workspace, requested: Requested, context: Context): Promise<Performance> {
  const view = await openView(ws, 'demo');
  context.interruption().throwIfAborted();
  const { cockpit } = view;
  const seen: string[] = [];
  cockpit.captions = [OPENING];
  const stopTelling = followStory(ws, (sentence) => {
    seen.push(sentence);
    cockpit.captions = [OPENING, ...seen];
    cockpit.changed();
  });

  const closed = new AbortController();
  let isOver = false;
  const playing = play(ws, requested, closed.signal).finally(async () => {
    await pauseToRead(closed.signal);
    isOver = true;
  });
  const showing = showView(view, context, () => isOver).finally(() => closed.abort());
  // Both have ended before either's failure is passed on: the terminal is restored, and no lane runs.
  await Promise.allSettled([showing, playing]);
  stopTelling();
  const [ending, exitCode] = [await showing, await playing];
  return { exitCode: { over: exitCode, left: EXIT.done, interrupted: EXIT.stopped }[ending], seen };
}
