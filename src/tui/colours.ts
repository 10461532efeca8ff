// The words for a task's condition, shared by the commands and the live view.
import type { Check, TaskState, TaskStatus } from '../api/index.ts';

export const STATE_COLOURS = {
  todo: 'gray',
  running: 'cyan',
  open: 'magenta',
  ready: 'green',
  submitted: 'green',
  merged: 'blue',
  reverted: 'gray',
  done: 'blue',
  failed: 'red',
  cancelled: 'yellow',
  dropped: 'gray',
} as const satisfies Record<TaskState, string>;

/** What text calls a failed task that has a question, in yellow. */
export const ASKS = 'asks';

/** Returns the reason of a failure, such as `verify`, or `stale: verify` with the fault behind it. */
export function describeReason({ reason, cause }: Pick<TaskStatus, 'reason' | 'cause'>): string {
  return [reason, cause].filter(Boolean).join(': ');
}

export function checkColour({ exitCode, skipped, flaky }: Check): 'green' | 'yellow' | 'red' {
  return skipped || flaky ? 'yellow' : exitCode === 0 ? 'green' : 'red';
}
