import type { PlannedTask } from './types.ts';

interface Entry<T> {
  readonly task: T;
  readonly position: number;
  unplaced: number;
}

/** Board order, with each task moved behind those it is `after`. Tasks in a cycle come last. */
export function planOrder<T extends Pick<PlannedTask, 'id' | 'spec'>>(tasks: readonly T[]): T[] {
  if (tasks.every(({ spec }) => spec.after.length === 0)) return [...tasks];
  const unplaced = new Set(tasks.map(({ id }) => id));
  const dependants = new Map<string, Entry<T>[]>();
  const order: T[] = [];
  // Latest first, so that the earliest is the one popped.
  const free: Entry<T>[] = [];

  for (const [position, task] of tasks.entries()) {
    const needs = task.spec.after.filter((id) => unplaced.has(id));
    const entry = { task, position, unplaced: needs.length };
    for (const id of needs)
      dependants
        .set(id, dependants.get(id) ?? [])
        .get(id)
        ?.push(entry);
    if (needs.length === 0) free.push(entry);
    for (let next = free.pop(); next; next = free.pop()) {
      order.push(next.task);
      unplaced.delete(next.task.id);
      for (const dependant of dependants.get(next.task.id)?.reverse() ?? []) {
        if (--dependant.unplaced > 0) continue;
        free.splice(free.findLastIndex((other) => other.position > dependant.position) + 1, 0, dependant);
      }
    }
  }
  return [...order, ...tasks.filter(({ id }) => unplaced.has(id))];
}
