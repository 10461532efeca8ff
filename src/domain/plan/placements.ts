import { overlaps } from '../paths/overlap.ts';
import { SetIndex } from '../paths/set-index.ts';
import type { PathSet } from '../paths/types.ts';

interface Placement {
  readonly set: PathSet;
  readonly wave: number;
  /** Nothing placed up to and including this one lies in a later wave. */
  readonly ceiling: number;
}

const MOST_LISTS = 32;

/** The path sets of a forecast so far, each with its wave. */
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

  /** The first wave, from `from` on, that lies behind everything that overlaps `set`. */
  firstClearWave(set: PathSet, from: number): number {
    let first = from;
    for (const others of this.#candidates(set)) {
      for (let at = others.length - 1, other = others[at]; other && other.ceiling >= first; other = others[--at]) {
        if (other.wave >= first && overlaps(other.set, set, this.#shared)) first = other.wave + 1;
      }
    }
    return first;
  }

  // A set with many neighbours soon meets one on a walk back from the newest, which beats listing them all.
  #candidates(set: PathSet): (readonly Placement[])[] {
    const lists: (readonly Placement[])[] = [];
    for (const list of this.#index.near(set)) if (lists.push(list) > MOST_LISTS) return [this.#all];
    return lists.sort((a, b) => (b.at(-1)?.wave ?? 0) - (a.at(-1)?.wave ?? 0));
  }
}
