import { matches } from '../paths/match.ts';
import { witness } from '../paths/overlap.ts';
import type { PathSet } from '../paths/types.ts';
import type { PlannedTask } from './types.ts';

type Holder = Pick<PlannedTask, 'id' | 'state' | 'reverting' | 'pathSet'>;

export function isLive({ state }: Pick<PlannedTask, 'state'>): boolean {
  return state === 'running' || state === 'open' || state === 'ready';
}

export function holdsPaths(task: Pick<PlannedTask, 'state' | 'reverting'>): boolean {
  return isLive(task) || task.reverting;
}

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
