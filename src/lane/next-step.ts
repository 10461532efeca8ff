import type { Task } from '../board/types.ts';
import { literalPattern } from '../paths/normalize.ts';
import { shellQuote } from '../support/text.ts';

const MOST_CLAIMED = 20;

/** The command that takes a task further, when that is up to a person. */
export function nextStep(task: Task): string | null {
  const id = shellQuote(task.id);
  if (task.state === 'ready') return task.owner ? null : `lanes merge ${id}`;
  if (task.state === 'open') return `lanes finish ${id}`;
  if (task.state === 'cancelled') return `lanes retry ${id}`;
  if (task.state !== 'failed') return null;

  const outside = task.collisions.filter(({ kind }) => kind !== 'target-changed').slice(0, MOST_CLAIMED);
  const claim = `lanes claim ${id} ${outside.map(({ path }) => shellQuote(literalPattern(path).replace(/^-/, './-'))).join(' ')}`;
  switch (task.reason) {
    case 'scope':
      return outside.length > 0 ? `${claim} && lanes finish ${id}` : `lanes retry ${id}`;
    case 'review':
      // The work has passed its checks, and only the verdict is missing.
      return task.detail?.startsWith('The reviewer rejected') ? `lanes retry ${id}` : `lanes finish ${id}`;
    case 'collision':
      return `lanes merge ${id} --accept-collisions`;
    case 'stale':
    case 'repeat':
    case 'no-changes':
      return outside.length > 0
        ? `${claim} && lanes finish ${id}`
        : `lanes retry ${id} --note "<what to do differently>"`;
    case 'budget': {
      const { budget } = task.spec;
      const isOwn = budget !== undefined && task.detail?.startsWith("The task's");
      return `${isOwn ? `lanes edit ${id} --budget ${Math.ceil((task.costUsd ?? 0) + budget)} && ` : ''}lanes retry ${id}`;
    }
    default:
      return `lanes retry ${id}`;
  }
}
