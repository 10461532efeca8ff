import { whyAlone } from './alone.ts';
import { holdsPaths } from './holders.ts';
import { Placements } from './placements.ts';
import { queueOf } from './queue.ts';
import type { PlanInput, PlannedTask } from './types.ts';

/**
 * Predicts the waves in which tasks would start if each took equally long and landed at once. Running lanes are in the
 * first wave. A task that needs a retry or a new selection is left out.
 */
export function wavesOf(input: PlanInput, width: number): string[][] {
  const { tasks, settings, shared } = input;
  const waves = new Waves(width);
  const waveOf = new Map<string, number>();
  const placed = new Placements(shared);

  function record({ id, pathSet }: PlannedTask, wave: number): void {
    waveOf.set(id, wave);
    placed.add(pathSet, wave);
  }

  for (const task of tasks.filter(holdsPaths)) {
    if (task.state === 'running') waves.join(0, task.id);
    if (task.state === 'running' && whyAlone(task.spec, settings)) waves.close(0, 0);
    record(task, 0);
  }
  for (const { task, unlanded, willRun } of queueOf(input)) {
    if (!willRun) continue;
    const alone = whyAlone(task.spec, settings);
    const afterLanding = unlanded.reduce((first, id) => Math.max(first, (waveOf.get(id) ?? 0) + 1), 0);
    const earliest = placed.firstClearWave(task.pathSet, waves.firstOpen(afterLanding));
    const wave = alone ? waves.firstEmpty(earliest) : waves.firstOpen(earliest);
    waves.join(wave, task.id);
    if (alone) waves.close(alone === 'isolation' ? 0 : earliest, wave);
    record(task, wave);
  }
  return waves.ids.filter((ids) => ids.length > 0);
}

class Waves {
  readonly ids: string[][] = [[]];
  readonly #width: number;
  /** Maps each wave that is closed to a later wave to try. */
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

  // Only the first wave can be empty. That happens when all its candidates wait for lanes that are not running.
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
