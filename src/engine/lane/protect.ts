import { matches } from '../../domain/paths/match.ts';
import { resolvePaths } from '../../domain/paths/resolve.ts';
import { treeOf } from '../../domain/paths/tree.ts';
import type { Settings } from '../../domain/settings.ts';
import type { Task } from '../../store/types.ts';

/** A pattern that matches by kind alone, in every part, names no file in particular. */
const isBroad = (pattern: string): boolean => pattern.split('/').every((part) => part === '' || part.startsWith('*'));

/** Those of `files` that these patterns name. */
export function namedBy(patterns: readonly string[], files: readonly string[]): string[] {
  if (patterns.every((pattern) => pattern.startsWith('!'))) return [];
  const set = resolvePaths(patterns, treeOf(files));
  return files.filter((file) => matches(set, file));
}

/** Those of `files` that `protect` names and the task has not declared. Holding every path declares none. */
export function protectedAmong(
  { protect }: Settings,
  { spec }: Pick<Task, 'spec'>,
  files: readonly string[],
): string[] {
  const guarded = namedBy(protect, files);
  if (guarded.length === 0) return [];
  const particular = spec.paths.filter((pattern) => !isBroad(pattern) || protect.includes(pattern));
  const declared = new Set(namedBy(particular, guarded));
  return guarded.filter((file) => !declared.has(file));
}
