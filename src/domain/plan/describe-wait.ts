import type { Wait } from './types.ts';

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
