import { weakMemo } from '../support/memo.ts';
import type { PathSet } from './paths/path-set.ts';
import { EMPTY_SET, matches, unionOf } from './paths/path-set.ts';
import { resolvePaths } from './paths/resolve.ts';
import type { TargetTree } from './paths/tree.ts';
import { treeOf } from './paths/tree.ts';
import { holderOfFile } from './plan/holders.ts';
import type { Collision } from './records.ts';
import type { Settings, SharedRule, TaskSpec } from './settings.ts';
import { holdsPaths } from './state.ts';
import type { Task } from './task.ts';

// A task may change its own paths and the shared paths, except for the files that `protect` names.

/** A task's row is rewritten on every change, so it must not list all of a stray `node_modules`. */
export const MAX_COLLISIONS = 200;

/** Resolved without the target's files, so that every process reads `shared` the same way at all times. */
const resolveShared = weakMemo(({ shared }: Settings) => {
  const rules = Object.entries(shared).map(([pattern, rule]): [PathSet, SharedRule] => [
    resolvePaths([pattern], treeOf([])),
    rule,
  ]);
  return { all: rules.reduce((all, [set]) => unionOf(all, set), EMPTY_SET), rules };
});

export function sharedPaths(settings: Settings): PathSet {
  return resolveShared(settings).all;
}

export function sharedRuleFor(settings: Settings, file: string): SharedRule | undefined {
  return resolveShared(settings).rules.find(([set]) => matches(set, file))?.[1];
}

/** Returns a task's declared and claimed paths. Claims are resolved separately, so a declared `!` cannot undo one. */
export function pathSetOf({ spec, claimed }: Pick<Task, 'spec' | 'claimed'>, tree: TargetTree): PathSet {
  if (spec.readOnly) return EMPTY_SET;
  return claimed.reduce((set, pattern) => unionOf(set, resolvePaths([pattern], tree)), resolvePaths(spec.paths, tree));
}

/** Returns the files that match these patterns. */
export function namedBy(patterns: readonly string[], files: readonly string[]): string[] {
  if (patterns.every((pattern) => pattern.startsWith('!'))) return [];
  const set = resolvePaths(patterns, treeOf(files));
  return files.filter((file) => matches(set, file));
}

/** A pattern is broad when every segment starts with a wildcard, so that it names no particular file. */
const isBroad = (pattern: string): boolean => pattern.split('/').every((part) => part === '' || part.startsWith('*'));

/** Returns the files that `protect` names and the task has not declared. A task that holds every path declares none. */
export function protectedAmong(protect: readonly string[], spec: TaskSpec, files: readonly string[]): string[] {
  const guarded = namedBy(protect, files);
  if (guarded.length === 0) return [];
  const particular = spec.paths.filter((pattern) => !isBroad(pattern) || protect.includes(pattern));
  const declared = new Set(namedBy(particular, guarded));
  return guarded.filter((file) => !declared.has(file));
}

/** Returns the changed files that the task may not touch, each with the lane that holds it, if any. */
export function scopeCollisions(
  task: Task,
  changed: readonly string[],
  tasks: readonly Task[],
  settings: Settings,
): Collision[] {
  const theirs = new Set(task.submission?.theirFiles);
  const files = changed.filter((file) => !theirs.has(file));
  const shared = sharedPaths(settings);
  const guarded = new Set(protectedAmong(settings.protect, task.spec, files));
  const outside = [
    ...new Set([...guarded, ...files.filter((file) => !matches(task.pathSet, file) && !matches(shared, file))]),
  ];
  const live = outside.length > 0 ? tasks.filter(holdsPaths) : [];
  return outside.slice(0, MAX_COLLISIONS).map((path) => {
    const holder = holderOfFile(live, path, task.id);
    return {
      kind: holder ? 'claimed' : 'out-of-scope',
      path,
      with: holder,
      ...(guarded.has(path) && { protected: true }),
    };
  });
}

/** Returns true if a task makes a change and does not say where, so that it holds every path. */
export const lacksPaths = ({ paths, readOnly }: TaskSpec): boolean => paths.length === 0 && !readOnly;
