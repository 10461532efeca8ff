// The words for a task's condition, shared by the commands and the live view.
import type { Check, TaskState, TaskStatus } from '../api/index.ts';
import { printable } from '../support/text.ts';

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

export function patchLineStyle(line: string): 'bold' | 'cyan' | 'green' | 'red' | undefined {
  if (/^(diff --git|\+\+\+ (b\/|\/dev)|--- (a\/|\/dev))/.test(line)) return 'bold';
  if (line.startsWith('@@')) return 'cyan';
  if (line.startsWith('+')) return 'green';
  return line.startsWith('-') ? 'red' : undefined;
}

/** A patch's line with its control characters spelt out. Left out, they would hide a part of the change. */
export function withControlsShown(line: string): string {
  return line
    .replace(/\r$/, '')
    .replace(/[^\t -~]/gu, (character) =>
      printable(character) === character
        ? character
        : `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
    );
}
