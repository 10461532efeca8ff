import { overlaps, SetIndex, witness } from '../paths/overlap.ts';
import type { PathSet } from '../paths/path-set.ts';
import { holdsPaths } from '../state.ts';
import { whyAlone, widthOf } from './admit.ts';
import { TaskIndex } from './holders.ts';
import { filesOnce, isUnfinished, planOrder, queueOf } from './queue.ts';
import type { PlanInput, PlannedTask } from './types.ts';

// The list needs a limit, because ten thousand tasks on one folder make fifty million pairs.
const MAX_OVERLAPS = 50_000;

const MAX_CANDIDATE_LISTS = 32;

export interface Forecast {
  parallel: number;
  waves: string[][];
  alone: { id: string; question: 'isolation' | 'evidence' }[];
  overlaps: { a: string; b: string; path: string }[];
  /** Present when there are more overlapping pairs than are listed. */
  moreOverlaps?: true;
}

export function forecast(input: PlanInput): Forecast {
  const { width } = widthOf(input.settings, input.parallel);
  const unfinished = planOrder(input.tasks).filter(isUnfinished);
  const alone = unfinished.flatMap(({ id, spec, status }) => {
    const question = status.is === 'todo' || status.is === 'running' ? whyAlone(spec, input.settings) : null;
    return question ? [{ id, question }] : [];
  });
  const declaring = unfinished.filter(({ spec }) => spec.paths.length > 0);
  return { parallel: width, waves: wavesOf(input, width), alone, ...overlapsAmong(declaring, input) };
}

function overlapsAmong(tasks: readonly PlannedTask[], input: PlanInput): Pick<Forecast, 'overlaps' | 'moreOverlaps'> {
  const files = filesOnce(input);
  const earlier = new TaskIndex(input.shared);
  const byFirst = new Map<PlannedTask, Forecast['overlaps']>();
  const listed = (): Forecast['overlaps'] => [...byFirst.values()].flat();
  let remaining = MAX_OVERLAPS;
  for (const b of tasks) {
    for (const a of earlier.overlapping(b.pathSet, remaining + 1)) {
      if (remaining-- === 0) return { overlaps: listed(), moreOverlaps: true };
      const path = witness(a.pathSet, b.pathSet, input.shared, files);
      if (path !== null) byFirst.get(a)?.push({ a: a.id, b: b.id, path });
    }
    earlier.add(b);
    byFirst.set(b, []);
  }
  return { overlaps: listed() };
}

/**
 * Predicts the waves in which tasks would start if each took equally long and landed at once. Running lanes are in the
 * first wave. A task that needs a retry or a new selection is left out.
 */
function wavesOf(input: PlanInput, width: number): string[][] {
  const { tasks, settings, shared } = input;
  const waves = new Waves(width);
  const waveOf = new Map<string, number>();
  const placed = new Placements(shared);

  function record({ id, pathSet }: PlannedTask, wave: number): void {
    waveOf.set(id, wave);
    placed.add(pathSet, wave);
  }

  for (const task of tasks.filter(holdsPaths)) {
    if (task.status.is === 'running') waves.join(0, task.id);
    if (task.status.is === 'running' && whyAlone(task.spec, settings)) waves.close(0, 0);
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

interface Placement {
  readonly set: PathSet;
  readonly wave: number;
  /** The highest wave of this placement and all earlier ones, which lets a backward search stop early. */
  readonly ceiling: number;
}

/** Records the wave in which the forecast has placed each path set. */
class Placements {
  readonly #shared: PathSet;
  readonly #index: SetIndex<Placement>;
  readonly #all: Placement[] = [];

  constructor(shared: PathSet) {
    this.#shared = shared;
    this.#index = new SetIndex(shared);
  }

  add(set: PathSet, wave: number): void {
    const placement = { set, wave, ceiling: Math.max(wave, this.#all.at(-1)?.ceiling ?? 0) };
    this.#all.push(placement);
    this.#index.add(set, placement);
  }

  /** Returns the first wave, starting at `from`, that comes after every set that overlaps `set`. */
  firstClearWave(set: PathSet, from: number): number {
    let first = from;
    for (const others of this.#candidates(set)) {
      for (let at = others.length - 1, other = others[at]; other && other.ceiling >= first; other = others[--at]) {
        if (other.wave >= first && overlaps(other.set, set, this.#shared)) first = other.wave + 1;
      }
    }
    return first;
  }

  // If a set has many candidates, searching back from the newest placement finds one sooner than listing them all.
  #candidates(set: PathSet): (readonly Placement[])[] {
    const lists: (readonly Placement[])[] = [];
    for (const list of this.#index.near(set)) if (lists.push(list) > MAX_CANDIDATE_LISTS) return [this.#all];
    return lists.sort((a, b) => (b.at(-1)?.wave ?? 0) - (a.at(-1)?.wave ?? 0));
  }
}
