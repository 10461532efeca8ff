// The words for a task's condition, shared by the commands and the live view.
import type { TaskState, Wait } from '../plan/types.ts';

export const STATE_COLOURS = {
  todo: 'gray',
  running: 'cyan',
  open: 'magenta',
  ready: 'green',
  merged: 'blue',
  reverted: 'gray',
  failed: 'red',
  cancelled: 'yellow',
  dropped: 'gray',
} as const satisfies Record<TaskState, string>;

export function describeWait({ task, why, path }: Wait): string {
  switch (why) {
    case 'after':
      return `${task} to land`;
    case 'paths':
      return `${task}${path === null ? '' : ` on ${path}`}`;
    case 'alone':
      return task ? `${task} (one of the two runs alone)` : 'its turn to run alone';
    case 'width':
      return 'a free slot';
    case 'review':
      return 'a merge (limits.review)';
    case 'quota':
      return "its agent's quota";
  }
}

export function patchLineStyle(line: string): 'bold' | 'cyan' | 'green' | 'red' | undefined {
  if (/^(diff --git|\+\+\+ (b\/|\/dev)|--- (a\/|\/dev))/.test(line)) return 'bold';
  if (line.startsWith('@@')) return 'cyan';
  if (line.startsWith('+')) return 'green';
  return line.startsWith('-') ? 'red' : undefined;
}
