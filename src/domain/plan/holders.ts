import { overlaps, SetIndex, witness } from '../paths/overlap.ts';
import type { PathSet } from '../paths/path-set.ts';
import { matches } from '../paths/path-set.ts';
import { holdsPaths } from '../state.ts';
import type { PlannedTask } from './types.ts';

type Holder = Pick<PlannedTask, 'id' | 'status' | 'pathSet'>;

/** Returns the first task, other than `except`, that holds a path in `set`. */
export function findHolder(
  tasks: readonly Holder[],
  set: PathSet,
  { shared, except, files }: { shared: PathSet; except: string; files?: () => readonly string[] },
): { task: string; path: string } | null {
  for (const task of tasks) {
    const path = task.id !== except && holdsPaths(task) ? witness(set, task.pathSet, shared, files) : null;
    if (path !== null) return { task: task.id, path };
  }
  return null;
}

export function holderOfFile(tasks: readonly Holder[], file: string, except: string): string | null {
  return tasks.find((task) => task.id !== except && holdsPaths(task) && matches(task.pathSet, file))?.id ?? null;
}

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
