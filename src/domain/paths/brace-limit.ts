import { LanesError } from '../../support/errors.ts';
import { expandBraces } from './braces.ts';

/** The planner's memory grows with the length of patterns too, so a long pattern counts as several. */
const CHARACTERS_PER_PATTERN = 100;
const MAX_PATTERNS_IN = { 'one list of paths': 10_000, 'all tasks together': 50_000 };

/** Limits how many patterns braces expand to, because a short text could otherwise take gigabytes of memory. */
export class BraceLimit {
  readonly #scope: keyof typeof MAX_PATTERNS_IN;
  #count = 0;

  constructor(scope: keyof typeof MAX_PATTERNS_IN) {
    this.#scope = scope;
  }

  /** Adds a normalised pattern to the count and returns it. Throws once the limit is exceeded. */
  admit(pattern: string): string {
    const expansions = expandBraces(pattern.replace(/^!/, ''));
    if (expansions.length === 1) return pattern;
    for (const { length } of expansions) this.#count += Math.ceil(length / CHARACTERS_PER_PATTERN);
    const limit = MAX_PATTERNS_IN[this.#scope];
    if (this.#count <= limit) return pattern;
    throw new LanesError(
      `The braces in ${this.#scope} give more than ${limit.toLocaleString('en')} patterns, which is the limit.`,
      { fix: 'Name folders, or use * in place of long lists in braces.' },
    );
  }
}
