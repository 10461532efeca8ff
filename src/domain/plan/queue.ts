import { holdsPaths, isLive } from './holders.ts';
import { planOrder } from './order.ts';
import type { PlanInput, PlannedTask } from './types.ts';

export interface Queued<T> {
  readonly task: T;
  /** The ids in its `after` that have not landed yet. */
  readonly unlanded: readonly string[];
  /** Whether it will run without being retried or selected again. Only such a task reserves its paths. */
  readonly willRun: boolean;
}

export function isUnfinished(task: PlannedTask): boolean {
  return task.state === 'todo' || isLive(task);
}

/** Yields the `todo` tasks in plan order. */
export function* queueOf<T extends PlannedTask>({ tasks, selectAll }: PlanInput<T>): Generator<Queued<T>> {
  const notLanded = new Set<string>();
  const inProgress = new Set<string>();
  for (const task of tasks) {
    if (task.state !== 'merged' || task.reverting) notLanded.add(task.id);
    if (holdsPaths(task)) inProgress.add(task.id);
  }
  for (const task of planOrder(tasks)) {
    if (task.state !== 'todo') continue;
    const unlanded = task.spec.after.filter((id) => notLanded.has(id));
    const willRun = (selectAll || task.selection !== null) && unlanded.every((id) => inProgress.has(id));
    if (willRun) inProgress.add(task.id);
    yield { task, unlanded, willRun };
  }
}
