import { straysOf } from '../board/collisions.ts';
import type { Task } from '../board/types.ts';
import { literalPattern } from '../paths/normalize.ts';
import { printable, shellQuote } from '../support/text.ts';

const MOST_CLAIMED = 20;

/** The command that takes a task further, when that is up to a person. */
export function nextStep(task: Task): string | null {
  const id = shellQuote(task.id);
  if (task.state === 'ready') return task.owner ? null : `lanes merge ${id}`;
  if (task.state === 'open') return `lanes finish ${id}`;
  if (task.state === 'cancelled') return `lanes retry ${id}`;
  if (task.state !== 'failed') return null;

  const outside = straysOf(task).map(({ path }) => path);
  switch (task.reason) {
    case 'scope':
      return outside.length > 0 ? allow(id, outside) : `lanes retry ${id}`;
    case 'review':
      // The work has passed its checks, and only the verdict is missing.
      return task.cause === 'no-verdict' ? `lanes finish ${id}` : `lanes retry ${id}`;
    case 'collision':
      return task.cause === 'also-conflicts' ? `lanes retry ${id}` : `lanes merge ${id} --accept-collisions`;
    case 'stale':
    case 'repeat':
    case 'no-changes':
      return outside.length > 0 ? allow(id, outside) : `lanes retry ${id} --note "<what to do differently>"`;
    case 'budget': {
      const { budget } = task.spec;
      const isOwn = budget !== undefined && task.cause === 'own-budget';
      return `${isOwn ? `lanes edit ${id} --budget ${Math.ceil((task.costUsd ?? 0) + budget)} && ` : ''}lanes retry ${id}`;
    }
    default:
      return `lanes retry ${id}`;
  }
}

/** The command that lets a lane keep files outside its paths. A claim must name them all, in a line that can be pasted. */
function allow(id: string, paths: readonly string[]): string {
  const canBeTyped = (path: string): boolean => printable(path) === path && !/[\t\n\ufffd]/.test(path);
  if (paths.length > MOST_CLAIMED || !paths.every(canBeTyped)) return `lanes merge ${id} --accept-collisions`;
  const patterns = paths.map((path) => shellQuote(literalPattern(path).replace(/^-/, './-')));
  return `lanes claim ${id} ${patterns.join(' ')} && lanes finish ${id}`;
}
