import type { TaskSpec } from '../domain/settings.ts';
import { LanesError } from '../support/errors.ts';
import { listSome, plural } from '../support/text.ts';
import { idKey } from './ids.ts';
import { checkTaskCount } from './limits.ts';

export interface LocatedTask {
  spec: TaskSpec;
  /** The location of the task, as `file:line`. */
  where: string;
}

export interface TaskList {
  format: string;
  tasks: LocatedTask[];
  /** Sentences that say what was left out, and why. */
  skipped: string[];
  /** Ids of the items that the source marks as done. */
  finished: string[];
}

/**
 * Applies the rules common to all formats: it limits the count, rejects duplicate ids and drops finished dependencies.
 */
export function taskListOf({ format, tasks, skipped, finished }: TaskList): TaskList {
  checkTaskCount(tasks.length, tasks.at(-1)?.where);
  checkDistinct(tasks);
  if (finished.length === 0) return { format, tasks, skipped, finished };
  const done = new Set(finished);
  for (const { spec } of tasks) done.delete(spec.id);
  return {
    format,
    tasks: tasks.map(({ spec, where }) => ({
      spec: { ...spec, after: spec.after.filter((id) => !done.has(id)) },
      where,
    })),
    skipped: [`Skipped ${plural(finished.length, 'item')} already finished: ${listSome(finished, 10)}.`, ...skipped],
    finished: [...done],
  };
}

function checkDistinct(tasks: readonly LocatedTask[]): void {
  const seen = new Map<string, LocatedTask>();
  for (const task of tasks) {
    const { id } = task.spec;
    const first = seen.get(idKey(id));
    if (first) {
      const spelling = first.spec.id === id ? '' : ` as "${first.spec.id}", which differs only in case or accents`;
      throw new LanesError(`Duplicate id "${id}": it is already used at ${first.where}${spelling}.`, {
        where: task.where,
        fix: 'Give one of the two another id.',
      });
    }
    seen.set(idKey(id), task);
  }
}
