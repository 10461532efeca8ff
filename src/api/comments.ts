import { isIn } from '../domain/state.ts';
import type { Comment, Task, Version } from '../domain/task.ts';
import { type Project, taskNamed } from '../engine/project.ts';
import { fenced } from '../pass/prompts.ts';
import { requirePerson } from '../store/owners.ts';
import { LanesError } from '../support/errors.ts';
import { withControlsShown } from '../support/invisible.ts';
import { type Retried, wakeRun } from './change-task.ts';

// What a person leaves on a lane while reviewing it.

export function markRead(project: Project, id: string, version: Version): void {
  requirePerson(project.board, 'mark a lane as read');
  project.board.dispatch(taskNamed(project, id).key, { type: 'read', version });
}

/** Sends a lane's comments to its agent as one note, and marks the version that they are about as read. */
export function sendComments(project: Project, id: string, version: Version): Retried {
  const { board } = project;
  return board.transact((): Retried => {
    const task = taskNamed(project, id);
    if (!task.comments?.length) throw new LanesError('no-comments', { id: task.id });
    const text = noteFrom(task.comments);
    const event = isIn(task, 'running', 'todo')
      ? ({ type: 'tell', text } as const)
      : ({ type: 'retry', note: text } as const);
    const sent: Task = board.dispatch(task.key, event);
    board.dispatch(task.key, { type: 'comments-sent' });
    markRead(project, id, version);
    return wakeRun(project, [sent]);
  });
}

/** Returns the place that a comment is about, such as `src/app.ts:12`. */
export function placeOf({ path, line }: Comment): string {
  if (path === null) return 'The whole change';
  return withControlsShown(path) + (line ? `:${line.number}${line.isRemoved ? ' (removed)' : ''}` : '');
}

function noteFrom(comments: readonly Comment[]): string {
  const inOrder = comments.toSorted(
    (a, b) => (a.path ?? '').localeCompare(b.path ?? '') || (a.line?.number ?? 0) - (b.line?.number ?? 0),
  );
  const describe = (comment: Comment): string =>
    [placeOf(comment), ...(comment.line ? [fenced(withControlsShown(comment.line.code))] : []), comment.text].join(
      '\n',
    );
  return ['I have read your change. Act on each of these comments.', ...inOrder.map(describe)].join('\n\n');
}
