import type { TaskSpec } from '../domain/settings.ts';
import { LanesError } from '../support/errors.ts';
import { didYouMean } from '../support/suggest.ts';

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
    throw new LanesError(
      `Task ${spec.id} is after "${unknown}", but there is no such task.${didYouMean(unknown, candidates)}`,
      { where, fix: 'Add that task, or remove it from "after". "lanes status" lists the tasks on the board.' },
    );
  }

  const locations = new Map(added.map(({ spec, where }) => [spec.id, where]));
  const cycle = findCycle([...locations.keys()], afterOf);
  if (!cycle) return;
  const shown = cycle.length > MAX_CYCLE_SHOWN ? [...cycle.slice(0, MAX_CYCLE_SHOWN), '…'] : cycle;
  throw new LanesError(
    `There is a cycle in "after", so none of these could start: ${[...shown, cycle[0]].join(' → ')}.`,
    {
      where: cycle.map((id) => locations.get(id)).find(Boolean),
      fix: 'Remove one of these ids from the "after" of the task before it.',
    },
  );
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
