import { overlaps } from '../paths/overlap.ts';
import { SetIndex } from '../paths/set-index.ts';
import type { PathSet } from '../paths/types.ts';
import type { PlannedTask } from './types.ts';

/** An index of tasks that finds those that overlap a path set without comparing them all. */
export class TaskIndex<T extends PlannedTask = PlannedTask> {
  readonly #shared: PathSet;
  readonly #index: SetIndex<T>;
  #size = 0;

  constructor(shared: PathSet, tasks: readonly T[] = []) {
    this.#shared = shared;
    this.#index = new SetIndex(shared);
    for (const task of tasks) this.add(task);
  }

  add(task: T): void {
    this.#index.add(task.pathSet, task);
    this.#size++;
  }

  /** Returns up to `max` of the tasks that overlap `set`. */
  overlapping(set: PathSet, max = Infinity): T[] {
    const found: T[] = [];
    const tried = new Set<T>();
    for (const tasks of max > 0 ? this.#index.near(set) : []) {
      for (const task of tasks) {
        if (tried.has(task)) continue;
        tried.add(task);
        if (overlaps(task.pathSet, set, this.#shared) && found.push(task) >= max) return found;
      }
      if (tried.size === this.#size) break;
    }
    return found;
  }
}
