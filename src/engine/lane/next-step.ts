import { literalPattern } from '../../domain/paths/normalize.ts';
import type { Board } from '../../store/board.ts';
import { callingTask } from '../../store/caller.ts';
import { straysOf } from '../../store/collisions.ts';
import { historyOf } from '../../store/evidence.ts';
import { isFinished } from '../../store/transitions.ts';
import type { Task } from '../../store/types.ts';
import { printable, shellQuote } from '../../support/text.ts';

const MOST_CLAIMED = 20;

/** A lane that was opened by hand, and that has nothing to tell an agent. */
export function isHandWork({ id, byHand, spec, notes }: Task): boolean {
  return Boolean(byHand) && (spec.prompt ?? spec.run ?? spec.title) === id && notes.length === 0;
}

/**
 * Whether a failed lane's work was brought to its end, and lacks only checks that look past its collisions.
 * No check can make up for work that broke off, or overrule a reviewer.
 */
export function failedOnScope(board: Board, task: Task): boolean {
  if (task.state !== 'failed' || task.collisions.length === 0 || task.provenTree !== null) return false;
  const last = historyOf(board, task).at(-1);
  const fault = last?.step === 'done' && last.pass > task.passesBefore ? last.fault : null;
  return fault?.reason === 'scope' || fault?.reason === 'verify' || fault?.cause === 'no-verdict';
}

/** The command that takes a task further, when that is up to a person. */
export function nextStep(task: Task, isOnScope = task.reason === 'scope'): string | null {
  const id = shellQuote(task.id);
  const again = isHandWork(task) ? `lanes open ${id}` : `lanes retry ${id}`;
  if (task.state === 'ready') return task.owner ? null : `lanes merge ${id}`;
  if (task.state === 'open') return `lanes finish ${id}`;
  if (task.state === 'cancelled') return again;
  if (task.state !== 'failed') return null;

  const isGuarded = task.collisions.some((collision) => collision.protected);
  if (isGuarded && (isOnScope || task.reason === 'collision')) return declare(task);
  const outside = isOnScope ? straysOf(task).map(({ path }) => path) : [];
  switch (task.reason) {
    case 'scope':
      return outside.length > 0 ? allow(id, outside) : again;
    case 'review':
      // The work has passed its checks, and only the verdict is missing.
      return task.cause === 'no-verdict' ? `lanes finish ${id}` : again;
    case 'collision':
      return task.cause === 'also-conflicts' ? again : `lanes merge ${id} --accept-collisions`;
    case 'stale':
    case 'repeat':
    case 'no-changes':
      if (outside.length > 0) return allow(id, outside);
      return isHandWork(task) ? again : `${again} --note "<what to do differently>"`;
    case 'budget': {
      const { budget } = task.spec;
      const isOwn = budget !== undefined && (task.costUsd ?? 0) >= budget;
      return `${isOwn ? `lanes edit ${id} --budget ${Math.ceil((task.costUsd ?? 0) + budget)} && ` : ''}${again}`;
    }
    case 'agent':
    case 'verify':
      // A command that runs once would do its work a second time, on top of the first.
      return task.spec.run !== undefined && !task.spec.passes && task.changes?.files ? `${again} --fresh` : again;
    default:
      return again;
  }
}

/** As `nextStep`, and also for a task that waits for one that will never land. */
export function nextStepsOn(board: Board): (task: Task) => string | null {
  // These commands are the user's, and an agent that looks at the board is not told to run them.
  if (callingTask(board) !== undefined) return () => null;
  const tasks = board.tasks();
  const gone = new Set(tasks.filter(({ state }) => state === 'dropped' || state === 'reverted').map(({ id }) => id));
  const isAwaited = ({ id }: Task): boolean =>
    tasks.some((other) => !isFinished(other) && other.spec.after.includes(id));
  return (task) => {
    if (task.lost) return isAwaited(task) ? task.lost.restore : null;
    const inVain = task.state === 'todo' ? task.spec.after.filter((id) => gone.has(id)) : [];
    return inVain.length > 0 ? withoutWaitingFor(task, inVain) : nextStep(task, failedOnScope(board, task));
  };
}

/** The command that has a task stop waiting for these. */
export function withoutWaitingFor({ id, spec }: Task, others: readonly string[]): string {
  const rest = spec.after.filter((other) => !others.includes(other));
  return `lanes edit ${shellQuote(id)} --after ${shellQuote(rest.join(','))}`;
}

/** The command that lets a lane keep files outside its paths. A claim must name them all, in a line that can be pasted. */
function allow(id: string, paths: readonly string[]): string {
  const canBeTyped = (path: string): boolean => printable(path) === path && !/[\t\n\ufffd]/.test(path);
  if (paths.length > MOST_CLAIMED || !paths.every(canBeTyped)) return `lanes merge ${id} --accept-collisions`;
  return `lanes claim ${id} ${asArguments(paths.map(literalPattern))} && lanes finish ${id}`;
}

/** No claim covers a protected file, so the task's paths are written anew with it. */
function declare(task: Task): string {
  const { spec, claimed } = task;
  const id = shellQuote(task.id);
  const strays = straysOf(task)
    .slice(0, MOST_CLAIMED)
    .map(({ path }) => literalPattern(path));
  const everything = spec.paths.some((pattern) => !pattern.startsWith('!')) ? [] : ['**'];
  const paths = new Set([...everything, ...spec.paths, ...claimed, ...strays]);
  return `lanes edit ${id} --paths ${asArguments([...paths])} && lanes finish ${id}`;
}

function asArguments(patterns: readonly string[]): string {
  return patterns.map((pattern) => shellQuote(pattern.replace(/^-/, './-'))).join(' ');
}
