import type { PathSet } from '../paths/types.ts';
import { whyAlone } from './alone.ts';
import { Claims } from './claims.ts';
import { holdsPaths, isLive } from './holders.ts';
import type { Queued } from './queue.ts';
import type { PlanInput, PlannedTask, Wait } from './types.ts';
import { widthOf } from './width.ts';

/** A wait whose path is yet to be worked out, from the set that is in the way. */
export interface Obstacle extends Omit<Wait, 'path'> {
  readonly set?: PathSet;
}

/** One walk down the queue: what holds each task back, given the live lanes and the tasks ahead of it. */
export class Admission {
  readonly #input: PlanInput;
  readonly #running: PlannedTask[];
  readonly #width: number;
  readonly #reserved: Claims;
  #held: Claims | undefined;
  #reviewRoom: number;
  /** The task that runs alone now, or that lanes are draining for. */
  #barrier: PlannedTask | undefined;

  constructor(input: PlanInput) {
    const { tasks, settings, shared, parallel } = input;
    this.#input = input;
    this.#running = tasks.filter(({ state }) => state === 'running');
    this.#width = widthOf(settings, parallel).width;
    this.#reserved = new Claims(shared);
    this.#reviewRoom = (settings.limits.review ?? Infinity) - tasks.filter(isLive).length;
    this.#barrier = this.#running.find(({ spec }) => whyAlone(spec, settings));
  }

  /** Whether no later task can start, whatever it is. */
  get isClosed(): boolean {
    return this.#barrier !== undefined || this.#running.length >= this.#width || this.#reviewRoom <= 0;
  }

  /** Gives the next task its turn. With no obstacle it counts as started. `most` bounds the tasks named per reason. */
  consider({ task, unlanded, due }: Queued<PlannedTask>, most: number): Obstacle[] {
    const alone = whyAlone(task.spec, this.#input.settings);
    const own: Obstacle[] = [
      ...unlanded.map((id): Obstacle => ({ task: id, why: 'after' })),
      ...this.#overlapping(task, most).map(({ id, pathSet }): Obstacle => ({ task: id, why: 'paths', set: pathSet })),
    ];
    const isParked = this.#isParked(task);
    const obstacles = [...own, ...this.#crowding(alone !== null, most)];
    if (isParked) obstacles.push({ task: null, why: 'quota' });
    if (!due) return obstacles;

    this.#reserved.add(task);
    if (obstacles.length === 0) {
      this.#running.push(task);
      this.#reviewRoom--;
    }
    // While it waits for a landing, which may need a person, or for a quota, draining would idle the board for
    // nothing. A task without paths overlaps all that follow it, so they wait for it in any case.
    if (alone === 'isolation' || (alone && own.length === 0 && !isParked)) this.#barrier ??= task;
    return obstacles;
  }

  #overlapping({ pathSet }: PlannedTask, most: number): PlannedTask[] {
    this.#held ??= new Claims(this.#input.shared, this.#input.tasks.filter(holdsPaths));
    const holders = this.#held.overlapping(pathSet, most);
    return [...holders, ...this.#reserved.overlapping(pathSet, most - holders.length)];
  }

  #crowding(runsAlone: boolean, most: number): Obstacle[] {
    const others = new Set(runsAlone ? this.#running.slice(0, most) : []);
    if (this.#barrier) others.add(this.#barrier);
    const obstacles = [...others].map(({ id }): Obstacle => ({ task: id, why: 'alone' }));
    if (this.#running.length >= this.#width) obstacles.push({ task: null, why: 'width' });
    if (this.#reviewRoom <= 0) obstacles.push({ task: null, why: 'review' });
    return obstacles;
  }

  // By name only: looking the agent up would throw for one that the settings no longer define, and stop the board.
  #isParked({ spec, parkedOn }: PlannedTask): boolean {
    const { parked, settings } = this.#input;
    if (parkedOn !== null && parked.has(parkedOn)) return true;
    return spec.run === undefined && parked.has(spec.agent ?? settings.agent);
  }
}
