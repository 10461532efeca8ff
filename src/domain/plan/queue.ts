import { overlaps } from '../paths/overlap.ts';
import { hasOpenPullRequest, pullRequestOf } from '../pull-request.ts';
import { holdsPaths, isIn, isLive } from '../state.ts';
import type { HeldByPullRequest, PlanInput, PlannedTask } from './types.ts';

export interface Queued<T> {
  readonly task: T;
  /** The ids in its `after` that have not landed yet. */
  readonly unlanded: readonly string[];
  /** The open pull requests that change its paths. `task` is the lane that one belongs to. */
  readonly heldBy: readonly (HeldByPullRequest & { task: string | null })[];
  /** Whether it will run without a person. Only such a task reserves its paths. */
  readonly willRun: boolean;
}

export function isUnfinished(task: PlannedTask): boolean {
  return task.status.is === 'todo' || isLive(task);
}

/** Yields the `todo` tasks in plan order. */
export function* queueOf<T extends PlannedTask>(input: PlanInput<T>): Generator<Queued<T>> {
  const { tasks, selectAll, shared } = input;
  const pullRequests = holdingPullRequests(input);
  const notLanded = new Set<string>();
  const inProgress = new Set<string>();
  for (const task of tasks) {
    if (task.status.is !== 'merged' && task.status.is !== 'done') notLanded.add(task.id);
    if (holdsPaths(task)) inProgress.add(task.id);
  }
  for (const task of planOrder(tasks)) {
    if (task.status.is !== 'todo') continue;
    const unlanded = task.spec.after.filter((id) => notLanded.has(id));
    // Two pull requests must not wait for each other.
    const heldBy = hasOpenPullRequest(task)
      ? []
      : pullRequests.filter(({ pathSet }) => overlaps(pathSet, task.pathSet, shared));
    const isSelected = selectAll || task.selection !== null;
    const willRun = isSelected && heldBy.length === 0 && unlanded.every((id) => inProgress.has(id));
    if (willRun) inProgress.add(task.id);
    yield { task, unlanded, heldBy, willRun };
  }
}

/** A lane that was sent back or has failed holds no paths itself, but its pull request is still open. */
function holdingPullRequests({ tasks, holds = [] }: PlanInput): Queued<PlannedTask>['heldBy'] {
  const own = tasks.flatMap((task) => {
    const pullRequest = hasOpenPullRequest(task) && isIn(task, 'todo', 'failed') && pullRequestOf(task);
    return pullRequest ? { ...pullRequest, pathSet: task.pathSet, task: task.id } : [];
  });
  return [...own, ...holds.map((hold) => ({ ...hold, task: null }))];
}

/**
 * Returns the ids of the tasks that may run on a red target: those that fix it, and the read-only ones that they are
 * after. A fix that comes after an ordinary task is left out, because that task cannot land first.
 */
export function targetFixers(tasks: readonly PlannedTask[]): Set<string> {
  const ordered = planOrder(tasks.filter(isUnfinished));
  const heldBack = new Set<string>();
  for (const { id, spec, status } of ordered) {
    const isOrdinary = !spec.fixesTarget && !spec.readOnly && status.is === 'todo';
    if (isOrdinary || spec.after.some((other) => heldBack.has(other))) heldBack.add(id);
  }
  const fixers = new Set<string>();
  const needed = new Set<string>();
  for (const { id, spec } of ordered.reverse()) {
    if (heldBack.has(id) || !(spec.fixesTarget || (spec.readOnly && needed.has(id)))) continue;
    fixers.add(id);
    for (const other of spec.after) needed.add(other);
  }
  return fixers;
}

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

/** Wraps `files` so that the target is listed at most once, however many example paths are shown. */
export function filesOnce({ files }: PlanInput): PlanInput['files'] {
  let listed: readonly string[] | undefined;
  return files && (() => (listed ??= files()));
}
