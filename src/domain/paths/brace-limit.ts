import { LanesError } from '../../support/errors.ts';
import { expandBraces } from './braces.ts';

/** Planning takes memory by the pattern and by the character. */
const CHARACTERS_PER_PATTERN = 100;
const LIMITS = { 'one list of paths': 10_000, 'all tasks together': 50_000 };

/** Counts the patterns that braces give, so that a short text cannot ask for gigabytes. */
export class BraceLimit {
  readonly #scope: keyof typeof LIMITS;
  #count = 0;

  constructor(scope: keyof typeof LIMITS) {
    this.#scope = scope;
  }

  /** Counts a normalised pattern and returns it. Throws once the limit is passed. */
  admit(pattern: string): string {
    const expansions = expandBraces(pattern.replace(/^!/, ''));
    if (expansions.length === 1) return pattern;
    for (const { length } of expansions) this.#count += Math.ceil(length / CHARACTERS_PER_PATTERN);
    const limit = LIMITS[this.#scope];
    if (this.#count <= limit) return pattern;
    throw new LanesError(
      `The braces in ${this.#scope} give more than ${limit.toLocaleString('en')} patterns, which is the limit.`,
      { fix: 'Name folders, or use * in place of long lists in braces.' },
    );
  }
}
