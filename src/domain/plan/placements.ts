import { overlaps } from '../paths/overlap.ts';
import { SetIndex } from '../paths/set-index.ts';
import type { PathSet } from '../paths/types.ts';

interface Placement {
  readonly set: PathSet;
  readonly wave: number;
  /** The highest wave of this placement and all earlier ones, which lets a backward search stop early. */
  readonly ceiling: number;
}

const MAX_CANDIDATE_LISTS = 32;

/** Records the wave in which the forecast has placed each path set. */
export class Placements {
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
