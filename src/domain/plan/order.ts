import type { PlannedTask } from './types.ts';

interface Entry<T> {
  readonly task: T;
  readonly position: number;
  unplaced: number;
}

/** Sorts tasks topologically by `after`, and otherwise keeps the board's order. Tasks in a cycle come last. */
export function planOrder<T extends Pick<PlannedTask, 'id' | 'spec'>>(tasks: readonly T[]): T[] {
  if (tasks.every(({ spec }) => spec.after.length === 0)) return [...tasks];
  const unplaced = new Set(tasks.map(({ id }) => id));
  const dependents = new Map<string, Entry<T>[]>();
  const order: T[] = [];
  // This is sorted latest first, so that `pop` returns the earliest.
  const free: Entry<T>[] = [];

  for (const [position, task] of tasks.entries()) {
    const needs = task.spec.after.filter((id) => unplaced.has(id));
    const entry = { task, position, unplaced: needs.length };
    for (const id of needs)
      dependents
        .set(id, dependents.get(id) ?? [])
        .get(id)
        ?.push(entry);
    if (needs.length === 0) free.push(entry);
    for (let next = free.pop(); next; next = free.pop()) {
      order.push(next.task);
      unplaced.delete(next.task.id);
      for (const dependent of dependents.get(next.task.id)?.reverse() ?? []) {
        if (--dependent.unplaced > 0) continue;
        free.splice(free.findLastIndex((other) => other.position > dependent.position) + 1, 0, dependent);
      }
    }
  }
  return [...order, ...tasks.filter(({ id }) => unplaced.has(id))];
}
