import { matches } from '../domain/paths/match.ts';
import type { PathSet } from '../domain/paths/types.ts';
import type { Collision, Task } from './types.ts';

export function describeCollision({ kind, path, with: other, protected: isProtected }: Collision): string {
  if (isProtected) return `${path} (protected)`;
  if (kind === 'target-changed') return `${path} (changed on the target${other ? ` by ${other}` : ''})`;
  return kind === 'claimed' ? `${path} (held by ${other})` : `${path} (not declared)`;
}

/** The files that a task has changed and not declared. */
export function straysOf({ collisions }: Pick<Task, 'collisions'>): Collision[] {
  return collisions.filter(({ kind }) => kind !== 'target-changed');
}

/** The collisions that still stand once a task's paths are `pathSet`. */
export function collisionsLeft({ collisions }: Pick<Task, 'collisions'>, pathSet: PathSet): Collision[] {
  return collisions.filter(({ kind, path }) => kind === 'target-changed' || !matches(pathSet, path));
}
