import type { TaskStatus } from '../../api/status.ts';
import { STATE_COLOURS } from '../../api/wording.ts';
import type { TaskState } from '../../domain/plan/types.ts';
import { formatDuration } from '../../support/text.ts';
import type { Style } from '../text/line.ts';

export const STATE_SIGNS: Record<TaskState, string> = {
  todo: '○',
  running: '●',
  open: '◆',
  ready: '✓',
  merged: '»',
  reverted: '«',
  failed: '✗',
  cancelled: '■',
  dropped: '-',
};

export function styleOf(state: TaskState): Style {
  const colour = STATE_COLOURS[state];
  // Some themes make gray the colour of the background.
  return colour === 'gray' ? 'dim' : colour;
}

/** In whole seconds, since the clock ticks no faster. */
export const clockTime = (ms: number): string => formatDuration(Math.floor(ms / 1000) * 1000);

export function timeTaken({ startedAt, endedAt }: TaskStatus, now: number): string {
  return startedAt === null ? '' : clockTime((endedAt ?? now) - startedAt);
}
