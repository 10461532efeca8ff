import { overlaps } from '../paths/overlap.ts';
import { SetIndex } from '../paths/set-index.ts';
import type { PathSet } from '../paths/types.ts';
import { whyAlone } from './alone.ts';
import { holdsPaths } from './holders.ts';
import { queueOf } from './queue.ts';
import type { PlanInput, PlannedTask } from './types.ts';

interface Placed {
  readonly set: PathSet;
  readonly wave: number;
  /** The last wave in use when it was placed: nothing placed before it lies later. */
  readonly ceiling: number;
}

/**
 * What admission would do if every task took equally long and landed at once. Running lanes are in the first wave.
 * A task that cannot start without a retry or a new selection is in none.
 */
export function wavesOf(input: PlanInput, width: number): string[][] {
  const { tasks, settings, shared } = input;
  const waves = new Waves(width);
  const waveOf = new Map<string, number>();
  const placed = new SetIndex<Placed>(shared);

  function record({ id, pathSet }: PlannedTask, wave: number): void {
    waveOf.set(id, wave);
    placed.add(pathSet, { set: pathSet, wave, ceiling: waves.ids.length - 1 });
  }

  for (const task of tasks.filter(holdsPaths)) {
    if (task.state === 'running') waves.join(0, task.id);
    if (task.state === 'running' && whyAlone(task.spec, settings)) waves.close(0, 0);
    record(task, 0);
  }
  for (const { task, unlanded, due } of queueOf(input)) {
    if (!due) continue;
    const alone = whyAlone(task.spec, settings);
    const afterLanding = unlanded.reduce((first, id) => Math.max(first, (waveOf.get(id) ?? 0) + 1), 0);
    const earliest = pastOverlaps(task.pathSet, waves.firstOpen(afterLanding), placed, shared);
    const wave = alone ? waves.firstEmpty(earliest) : waves.firstOpen(earliest);
    waves.join(wave, task.id);
    if (alone) waves.close(alone === 'isolation' ? 0 : earliest, wave);
    record(task, wave);
  }
  return waves.ids.filter((ids) => ids.length > 0);
}

/** The first wave, from `from` on, that lies behind everything placed that overlaps `set`. */
function pastOverlaps(set: PathSet, from: number, placed: SetIndex<Placed>, shared: PathSet): number {
  let first = from;
  for (const others of placed.near(set)) {
    for (let at = others.length - 1, other = others[at]; other && other.ceiling >= first; other = others[--at]) {
      if (other.wave >= first && overlaps(other.set, set, shared)) first = other.wave + 1;
    }
  }
  return first;
}

class Waves {
  readonly ids: string[][] = [[]];
  readonly #width: number;
  /** For each wave that takes no more tasks, a later one to try. */
  readonly #skips = new Map<number, number>();

  constructor(width: number) {
    this.#width = width;
  }

  firstOpen(from: number): number {
    const passed: number[] = [];
    let wave = from;
    for (; this.#skips.has(wave); wave = this.#skips.get(wave) ?? wave) passed.push(wave);
    for (const closed of passed) this.#skips.set(closed, wave);
    return wave;
  }

  // Only the first wave can be empty: when all that could go there waits for lanes that are not running.
  firstEmpty(from: number): number {
    return this.ids[from]?.length === 0 ? from : this.ids.length;
  }

  join(wave: number, id: string): void {
    this.ids[wave] ??= [];
    if (this.ids[wave].push(id) >= this.#width) this.close(wave, wave);
  }

  close(first: number, last: number): void {
    for (let wave = this.firstOpen(first); wave <= last; wave = this.firstOpen(wave)) this.#skips.set(wave, wave + 1);
  }
}
