import type { TaskSpec } from '../domain/settings.ts';
import { LanesError } from '../support/errors.ts';
import { didYouMean } from '../support/suggest.ts';

const LONGEST_CYCLE_SHOWN = 12;

/** The ids around some cycle that `starts` lead into. It keeps its own stack: a chain may be 10,000 long. */
function findCycle(starts: readonly string[], afterOf: ReadonlyMap<string, readonly string[]>): string[] | undefined {
  const visited = new Map<string, 'on the trail' | 'clear'>();
  const trail: { id: string; rest: Iterator<string> }[] = [];
  const roots = starts.values();
  for (;;) {
    const step = (trail.at(-1)?.rest ?? roots).next();
    if (step.done) {
      const left = trail.pop();
      if (!left) return undefined;
      visited.set(left.id, 'clear');
    } else if (!visited.has(step.value)) {
      visited.set(step.value, 'on the trail');
      trail.push({ id: step.value, rest: (afterOf.get(step.value) ?? []).values() });
    } else if (visited.get(step.value) === 'on the trail') {
      const ids = trail.map(({ id }) => id);
      return ids.slice(ids.indexOf(step.value));
    }
  }
}

/** Refuses an `after` that names no task or that leads in a circle. An added task replaces its namesake. */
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
      { where, fix: 'Add that task, or take it out of "after". "lanes status" lists the tasks on the board.' },
    );
  }

  const places = new Map(added.map(({ spec, where }) => [spec.id, where]));
  const cycle = findCycle([...places.keys()], afterOf);
  if (!cycle) return;
  const shown = cycle.length > LONGEST_CYCLE_SHOWN ? [...cycle.slice(0, LONGEST_CYCLE_SHOWN), '…'] : cycle;
  throw new LanesError(
    `There is a cycle in "after", so none of these could start: ${[...shown, cycle[0]].join(' → ')}.`,
    {
      where: cycle.map((id) => places.get(id)).find(Boolean),
      fix: 'Take one of these ids out of the "after" of the task before it.',
    },
  );
}
