import { inputError } from '../../support/errors.ts';
import { boundedMemo } from '../../support/memo.ts';
import { oneLine } from '../../support/text.ts';

// This follows git's rules for a bracket expression: a leading `]` is a member, and a backslash escapes what follows.
const BRACKET = String.raw`\[(?:[!^]|(?![!^]))(?:\]|(?!\]))(?:\[:[a-z]+:\]|\\[^/]|(?!\[:[a-z]+:\])[^\]\\/])*\]`;
const PIECE = new RegExp(String.raw`\\.|${BRACKET}|\*+|[^\\[*?/{},]+|.`, 'gsu');

const NON_ASCII = /\P{ASCII}/u;

/**
 * Splits a pattern into escapes, bracket expressions, runs of stars, runs of plain text and single punctuation marks.
 */
export function piecesOf(pattern: string): string[] {
  return pattern.match(PIECE) ?? [];
}

export function isBracket(piece: string): boolean {
  return piece.length > 1 && piece.startsWith('[');
}

function isWildcard(piece: string): boolean {
  return piece === '?' || piece.startsWith('*') || isBracket(piece);
}

export function wildcardsIn(pattern: string): number {
  return /[\\[]/.test(pattern) ? piecesOf(pattern).filter(isWildcard).length : (pattern.match(/\*+|\?/g)?.length ?? 0);
}

/** Returns the resolved pattern that matches only this name. Braces and `!` are not special in resolved patterns. */
export function escaped(name: string): string {
  return name.replace(/[\\*?[]/g, '\\$&');
}

export function unescaped(pattern: string): string {
  return pattern.includes('\\') ? pattern.replace(/\\(.)/gsu, '$1') : pattern;
}

/**
 * Folds case and Unicode form, so that names are equal whenever a file system like that of macOS treats them as one.
 */
export function fold(text: string): string {
  if (!NON_ASCII.test(text)) return text.toLowerCase();
  return Array.from(text.normalize('NFD'), foldCase).join('').normalize('NFC');
}

// Going through upper case makes both Greek sigmas equal. `ß` stays one character, so that `?` still matches it.
function foldCase(character: string): string {
  const upper = character.toUpperCase();
  return (upper.length === character.length ? upper : character).toLowerCase();
}

const MAX_EXPANSIONS = 256;

/** The planner's memory grows with the length of patterns too, so a long pattern counts as several. */
const CHARACTERS_PER_PATTERN = 100;
const MAX_PATTERNS_IN = { 'one list of paths': 10_000, 'all tasks together': 50_000 };

/** Expands `a/{b,c}` to `a/b` and `a/c`. Unmatched braces, and braces without a comma, are ordinary characters. */
export function expandBraces(pattern: string): readonly string[] {
  return pattern.includes('{') ? expansions(pattern, () => expand(pattern)) : [pattern];
}

const expansions = boundedMemo<readonly string[]>(2_000_000, (pattern, all) => pattern.length * all.length);

function expand(pattern: string): string[] {
  const done: string[] = [];
  const pending = [piecesOf(pattern)];
  for (let pieces = pending.pop(); pieces; pieces = pending.pop()) {
    const choices = splitAtGroup(pieces);
    if (choices) pending.push(...choices.reverse());
    else done.push(pieces.join(''));
    if (done.length + pending.length > MAX_EXPANSIONS) {
      throw inputError(`The braces in "${oneLine(pattern, 80)}" give more than ${MAX_EXPANSIONS} patterns.`, {
        fix: 'Name a folder, or use * in place of a long list.',
      });
    }
  }
  return [...new Set(done)];
}

/** Returns one copy of the pattern for each alternative in its leftmost group, or null if it has no group. */
function splitAtGroup(pieces: readonly string[]): string[][] | null {
  const open: number[][] = [];
  let leftmost: number[] | undefined;
  for (const [at, piece] of pieces.entries()) {
    if (piece === '{') open.push([at]);
    else if (piece === ',') open.at(-1)?.push(at);
    else if (piece === '}') {
      const marks = [...(open.pop() ?? []), at];
      if (marks.length > 2 && (marks[0] ?? 0) < (leftmost?.[0] ?? Infinity)) leftmost = marks;
    }
  }
  if (!leftmost) return null;
  const marks = leftmost;
  const before = pieces.slice(0, marks[0]);
  const after = pieces.slice((marks.at(-1) ?? 0) + 1);
  return marks.slice(0, -1).map((mark, index) => [...before, ...pieces.slice(mark + 1, marks[index + 1]), ...after]);
}

/** Limits how many patterns braces expand to, because a short text could otherwise take gigabytes of memory. */
export class BraceLimit {
  readonly #scope: keyof typeof MAX_PATTERNS_IN;
  #count = 0;

  constructor(scope: keyof typeof MAX_PATTERNS_IN) {
    this.#scope = scope;
  }

  /** Adds a normalised pattern to the count and returns it. Throws once the limit is exceeded. */
  add(pattern: string): string {
    const expansions = expandBraces(pattern.replace(/^!/, ''));
    if (expansions.length === 1) return pattern;
    for (const { length } of expansions) this.#count += Math.ceil(length / CHARACTERS_PER_PATTERN);
    const limit = MAX_PATTERNS_IN[this.#scope];
    if (this.#count <= limit) return pattern;
    throw inputError(
      `The braces in ${this.#scope} give more than ${limit.toLocaleString('en')} patterns, which is the limit.`,
      { fix: 'Name folders, or use * in place of long lists in braces.' },
    );
  }
}

/** Returns the pattern that a user would declare for this file. A character that cannot be escaped becomes `?`. */
export function literalPattern(file: string): string {
  return file
    .replace(/[\\\p{Cc}]|[[\]{}*?]|^!/gu, (character) => {
      if ('*?'.includes(character)) return `[${character}]`;
      return '[]{}!'.includes(character) ? `\\${character}` : '?';
    })
    .replace(/^~(?=\/)|(?<=^[a-z]):(?=\/)|^\s(?=\s*$)/iu, '[$&]');
}
