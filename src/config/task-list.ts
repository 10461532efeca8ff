import type { TaskSpec, WrittenTask } from '../domain/settings.ts';
import { inputError } from '../support/errors.ts';
import { didYouMean } from '../support/suggest.ts';
import { formatList, plural } from '../support/text.ts';
import { idKey } from './ids.ts';
import { checkTaskCount } from './limits.ts';

export interface LocatedTask {
  spec: WrittenTask;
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
  /** Ids of the items that the source marks as not to be run. */
  leftOut?: string[];
  /** The title of every item of a plan by its id, in order, whether it became a task or not. */
  titles?: ReadonlyMap<string, string>;
  /** The full path of the file that was read in place of a folder. */
  file?: string;
  /** The name of a plan whose ids, such as `T001`, are used again by other plans. */
  plan?: string;
}

/**
 * Applies the rules common to all formats: it limits the count, rejects duplicate ids and drops finished dependencies.
 */
export function taskListOf(list: TaskList): TaskList {
  const { tasks, skipped, finished } = list;
  checkTaskCount(tasks.length, tasks.at(-1)?.where);
  checkDistinct(tasks);
  if (finished.length === 0) return list;
  const done = new Set(finished);
  for (const { spec } of tasks) done.delete(spec.id);
  return {
    ...list,
    tasks: tasks.map(({ spec, where }) => ({
      spec: { ...spec, after: spec.after.filter((id) => !done.has(id)) },
      where,
    })),
    skipped: [`Skipped ${plural(finished.length, 'item')} already finished: ${formatList(finished, 10)}.`, ...skipped],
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
      throw inputError(`Duplicate id "${id}": it is already used at ${first.where}${spelling}.`, {
        where: task.where,
        fix: 'Give one of the two another id.',
      });
    }
    seen.set(idKey(id), task);
  }
}

const MAX_CYCLE_SHOWN = 12;

/** Throws if an `after` names an unknown task or forms a cycle. An added task replaces any other with the same id. */
export function checkAfter(
  added: readonly { spec: TaskSpec; where?: string }[],
  others: readonly TaskSpec[],
  finishedBefore: (id: string) => boolean,
): void {
  const afterOf = new Map([...others, ...added.map(({ spec }) => spec)].map(({ id, after }) => [id, after]));
  for (const { spec, where } of added) {
    const unknown = spec.after.find((id) => !afterOf.has(id) && !finishedBefore(id));
    if (unknown === undefined) continue;
    const candidates = [...afterOf.keys()].filter((id) => id !== spec.id);
    throw inputError(
      `Task ${spec.id} is after "${unknown}", but there is no such task.${didYouMean(unknown, candidates)}`,
      { where, fix: 'Add that task, or remove it from "after". "lanes status" lists the tasks on the board.' },
    );
  }

  const locations = new Map(added.map(({ spec, where }) => [spec.id, where]));
  const cycle = findCycle([...locations.keys()], afterOf);
  if (!cycle) return;
  const shown = cycle.length > MAX_CYCLE_SHOWN ? [...cycle.slice(0, MAX_CYCLE_SHOWN), '…'] : cycle;
  throw inputError(`There is a cycle in "after", so none of these could start: ${[...shown, cycle[0]].join(' → ')}.`, {
    where: cycle.map((id) => locations.get(id)).find(Boolean),
    fix: 'Remove one of these ids from the "after" of the task before it.',
  });
}

/**
 * Returns the ids of a cycle that is reachable from `starts`. It avoids recursion, since a chain may be 10,000 long.
 */
function findCycle(starts: readonly string[], afterOf: ReadonlyMap<string, readonly string[]>): string[] | undefined {
  const visited = new Map<string, 'visiting' | 'done'>();
  const stack: { id: string; rest: Iterator<string> }[] = [];
  const roots = starts.values();
  for (;;) {
    const step = (stack.at(-1)?.rest ?? roots).next();
    if (step.done) {
      const left = stack.pop();
      if (!left) return undefined;
      visited.set(left.id, 'done');
    } else if (!visited.has(step.value)) {
      visited.set(step.value, 'visiting');
      stack.push({ id: step.value, rest: (afterOf.get(step.value) ?? []).values() });
    } else if (visited.get(step.value) === 'visiting') {
      const ids = stack.map(({ id }) => id);
      return ids.slice(ids.indexOf(step.value));
    }
  }
}
