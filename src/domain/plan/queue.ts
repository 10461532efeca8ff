import { holdsPaths, isLive } from './holders.ts';
import { planOrder } from './order.ts';
import type { PlanInput, PlannedTask } from './types.ts';

export interface Queued<T> {
  readonly task: T;
  /** The tasks that it is `after` and that have not landed. */
  readonly unlanded: readonly string[];
  /** Whether its turn will come with no retry and no new selection. Only then does it reserve its paths. */
  readonly due: boolean;
}

export function isUnfinished(task: PlannedTask): boolean {
  return task.state === 'todo' || isLive(task);
}

/** The `todo` tasks in plan order. */
export function* queueOf<T extends PlannedTask>({ tasks, selectAll }: PlanInput<T>): Generator<Queued<T>> {
  const notLanded = new Set<string>();
  const underWay = new Set<string>();
  for (const task of tasks) {
    if (task.state !== 'merged' || task.reverting) notLanded.add(task.id);
    if (holdsPaths(task)) underWay.add(task.id);
  }
  for (const task of planOrder(tasks)) {
    if (task.state !== 'todo') continue;
    const unlanded = task.spec.after.filter((id) => notLanded.has(id));
    const due = (selectAll || task.selection !== null) && unlanded.every((id) => underWay.has(id));
    if (due) underWay.add(task.id);
    yield { task, unlanded, due };
  }
}
