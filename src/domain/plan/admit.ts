import { hasNoCheck } from '../checks.ts';
import { witness } from '../paths/overlap.ts';
import type { PathSet } from '../paths/path-set.ts';
import type { Settings, TaskSpec } from '../settings.ts';
import { holdsPaths, isLive } from '../state.ts';
import { TaskIndex } from './holders.ts';
import { filesOnce, type Queued, queueOf, targetFixers } from './queue.ts';
import type { PlanInput, PlannedTask, Wait } from './types.ts';

const MAX_TASKS_NAMED = 10;

/** Returns the tasks that can start now, in order. */
export function admissible<T extends PlannedTask>(input: PlanInput<T>): T[] {
  const admission = new Admission(input);
  const starting: T[] = [];
  const hasReaders = input.tasks.some(({ spec, status }) => spec.readOnly && status.is === 'todo');
  const isOver = (): boolean => (hasReaders ? admission.isFull : admission.isClosed);
  if (isOver()) return starting;
  for (const queued of queueOf(input)) {
    const isCandidate = queued.willRun && (queued.task.spec.readOnly || !admission.isClosed);
    if (isCandidate && admission.consider(queued, 1).length === 0) starting.push(queued.task);
    if (isOver()) break;
  }
  return starting;
}

/**
 * Returns every reason why each `todo` task cannot start now. Live lanes are listed before tasks that are only ahead in
 * the queue. A task that is not selected gets the reasons that would apply to it, and no entry if there are none.
 */
export function waitsOf(input: PlanInput): Map<string, Wait[]> {
  const admission = new Admission(input);
  const files = filesOnce(input);
  const readers = new Set(input.tasks.flatMap(({ id, spec }) => (spec.readOnly ? id : [])));
  const waits = new Map<string, Wait[]>();
  for (const queued of queueOf(input)) {
    const reasons = admission.consider(queued, MAX_TASKS_NAMED).map(({ task, why, set, ...more }): Wait => {
      const path = set ? witness(set, queued.task.pathSet, input.shared, files) : null;
      return { task, why, path, ...more, ...(readers.has(task ?? '') && { readOnly: true }) };
    });
    if (reasons.length > 0) waits.set(queued.task.id, reasons);
  }
  return waits;
}

/** A reason to wait. Finding an example path is costly, so this keeps the overlapping set until one is needed. */
interface Blocker extends Omit<Wait, 'path'> {
  readonly set?: PathSet;
}

/** Goes through the queue once, and decides what blocks each task given the live lanes and the tasks ahead of it. */
class Admission {
  readonly #input: PlanInput;
  readonly #running: PlannedTask[];
  readonly #width: number;
  readonly #reserved: TaskIndex;
  /** Set while the target is red. */
  readonly #fixers: ReadonlySet<string> | undefined;
  #held: TaskIndex | undefined;
  #reviewSlots: number;
  /** The task that is running alone, or that is waiting for the other lanes to finish so that it can. */
  #barrier: PlannedTask | undefined;

  constructor(input: PlanInput) {
    const { tasks, settings, shared, parallel } = input;
    this.#input = input;
    this.#running = tasks.filter(({ status }) => status.is === 'running');
    this.#width = widthOf(settings, parallel).width;
    this.#reserved = new TaskIndex(shared);
    this.#reviewSlots = (settings.limits.review ?? Infinity) - tasks.filter(isChanging).length;
    this.#fixers = input.isTargetRed ? targetFixers(tasks) : undefined;
    this.#barrier = this.#running.find(({ spec }) => whyAlone(spec, settings));
  }

  get isFull(): boolean {
    return this.#running.length >= this.#width;
  }

  /** Whether no further task that changes files can start, whatever its paths are. */
  get isClosed(): boolean {
    return this.#barrier !== undefined || this.isFull || this.#reviewSlots <= 0;
  }

  /**
   * Returns what blocks the next task in the queue, naming at most `max` tasks for each reason. If nothing blocks it,
   * later calls count it as running.
   */
  consider({ task, unlanded, heldBy, willRun }: Queued<PlannedTask>, max: number): Blocker[] {
    const alone = whyAlone(task.spec, this.#input.settings);
    const own: Blocker[] = [
      ...unlanded.map((id): Blocker => ({ task: id, why: 'after' })),
      ...this.#overlapping(task, max)
        .filter(({ id }) => !heldBy.some((held) => held.task === id))
        .map(({ id, pathSet }): Blocker => ({ task: id, why: 'paths', set: pathSet })),
      ...heldBy.slice(0, max).map(
        ({ task: id, number, url, merged, pathSet: set }): Blocker => ({
          task: id,
          why: 'pull-request',
          pullRequest: { number, url, ...(merged && { merged }) },
          set,
        }),
      ),
    ];
    const isParked = this.#isParked(task);
    const blockers = [...own, ...this.#capacityBlockers(task, alone !== null, max)];
    if (isParked) blockers.push({ task: null, why: 'quota' });
    // A task that waits for the target reserves nothing, so that it cannot hold up the task that fixes it.
    if (this.#fixers && !this.#fixers.has(task.id)) return [{ task: null, why: 'target' }, ...blockers];
    if (!willRun) return blockers;

    this.#reserved.add(task);
    if (blockers.length === 0) {
      this.#running.push(task);
      if (!task.spec.readOnly) this.#reviewSlots--;
    }
    // A task that runs alone stops later tasks only once it could start. If it is waiting for a landing or a quota,
    // that would leave the board idle for nothing. A task without paths overlaps all later tasks, so they wait anyway.
    if (alone === 'isolation' || (alone && own.length === 0 && !isParked)) this.#barrier ??= task;
    return blockers;
  }

  #overlapping({ pathSet }: PlannedTask, max: number): PlannedTask[] {
    this.#held ??= new TaskIndex(this.#input.shared, this.#input.tasks.filter(holdsPaths));
    const holders = this.#held.overlapping(pathSet, max);
    return [...holders, ...this.#reserved.overlapping(pathSet, max - holders.length)];
  }

  #capacityBlockers({ spec }: PlannedTask, runsAlone: boolean, max: number): Blocker[] {
    if (spec.readOnly) return this.isFull ? [{ task: null, why: 'width' }] : [];
    const others = new Set(runsAlone ? this.#running.filter((other) => !other.spec.readOnly).slice(0, max) : []);
    if (this.#barrier) others.add(this.#barrier);
    const blockers = [...others].map(({ id }): Blocker => ({ task: id, why: 'alone' }));
    if (this.isFull) blockers.push({ task: null, why: 'width' });
    if (this.#reviewSlots <= 0) blockers.push({ task: null, why: 'review' });
    return blockers;
  }

  // This compares names only. Looking up an agent that the settings no longer define would throw, and stop every task.
  #isParked({ spec, status }: PlannedTask): boolean {
    const { parked, settings } = this.#input;
    if (status.is === 'todo' && status.parkedOn && parked.has(status.parkedOn)) return true;
    return spec.run === undefined && parked.has(spec.agent ?? settings.agent);
  }
}

/** Returns true if the task has a change in progress or waiting to land. */
export function isChanging(task: PlannedTask): boolean {
  return isLive(task) && !task.spec.readOnly;
}

/**
 * Returns why a task must run alone: it has no paths (`isolation`) or no check (`evidence`). Otherwise returns null.
 */
export function whyAlone(spec: TaskSpec, settings: Settings): 'isolation' | 'evidence' | null {
  if (spec.readOnly) return null;
  if (spec.paths.length === 0) return 'isolation';
  return hasNoCheck(spec, settings) ? 'evidence' : null;
}

/** Returns how many lanes may run at once, and which setting decides that. `parallel` does not override `limits`. */
export function widthOf(settings: Settings, parallel: number | null): { width: number; limit: string } {
  if (missingStrictKeys(settings).length > 0) return { width: 1, limit: 'preflight: strict' };
  let smallest = { width: parallel ?? settings.parallel, limit: 'parallel' };
  for (const [name, width] of Object.entries(settings.limits)) {
    if (width < smallest.width) smallest = { width, limit: `limits.${name}` };
  }
  return smallest;
}

/** Returns the keys that `preflight: strict` requires and that the settings file leaves out. */
export function missingStrictKeys({ preflight, written }: Settings): ('limits' | 'retry')[] {
  return preflight === 'strict' ? (['limits', 'retry'] as const).filter((key) => !written[key]) : [];
}

export function describeWait({ task, why, path, readOnly, pullRequest }: Wait): string {
  switch (why) {
    case 'after':
      return readOnly ? `the result of ${task}` : `${task} to land`;
    case 'paths':
      return `${task}${path === null ? '' : ` on ${path}`}`;
    case 'pull-request':
      return `pull request #${pullRequest?.number}${task ? ` of ${task}` : pullRequest?.merged ? ' (merged: pull it into the target)' : ''}${path === null ? '' : ` on ${path}`}`;
    case 'alone':
      return task ? `${task} (one of the two runs alone)` : 'its turn to run alone';
    case 'width':
      return 'a free slot';
    case 'review':
      return 'a merge (limits.review)';
    case 'quota':
      return "its agent's quota";
    case 'target':
      return 'the target to pass its checks';
  }
}
