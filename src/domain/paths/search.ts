import { weakMemo } from '../../support/memo.ts';
import { ANY, type Characters, codeOfCharacter, type Edge, hasCode, NOT_SLASH, type State, step } from './automaton.ts';
import type { Glob } from './glob.ts';
import { fold } from './syntax.ts';

const INVALID_NAMES = ['', '.', '..', '.git'];
const INVALID_PREFIXES = [...INVALID_NAMES, '.g', '.gi'];
// This is more states than the longest allowed pattern can have.
const MAX_STATES = 8192;
// A step that also advances an exclusion's automata takes about as long as this many plain steps.
const EXCLUSION_COST = 20;

const codesOf = (text: string): number[] => [...text].map(codeOfCharacter);
const PLAIN_NAME = codesOf('x');
const NAME_OR_SLASH = codesOf('x/');
const READABLE = codesOf('xyzabcdefhjklmnopqrsuvw0123456789_-');
// These characters decide whether git accepts a path, so the search has to try each of them separately.
const SPECIAL = codesOf('git./');
const RANGE_STARTS = [0x01, 0x20, 0x21, 0x7f, 0xa1];
const SLASH = codeOfCharacter('/');
const LAST_CODE = 0x10ffff;

/** Rules out the paths that match `glob` and none of `unless`. */
export interface Exclusion {
  readonly glob: Glob;
  readonly unless: readonly Glob[];
}

/** The steps that a search may still take. */
export interface Budget {
  left: number;
}

interface Position {
  readonly a: State;
  readonly b: State;
  /** The current states of the exclusions' automata. Each has two lists: one for `glob` and one for `unless`. */
  readonly exclusions: readonly (readonly State[])[];
  /** The current segment while it could still become a name that git refuses, and otherwise null. */
  readonly segment: string | null;
  readonly path: string;
}

/**
 * Returns the shortest valid git path that matches both globs and no exclusion. It is a breadth-first search of the
 * product automaton, which is built lazily. Returns null if there is no such path, or if the budget runs out.
 */
export function shortestPath(a: Glob, b: Glob, exclusions: readonly Exclusion[], budget: Budget): string | null {
  const starts = exclusions.flatMap(({ glob, unless }) => [[glob.start], unless.map(({ start }) => start)]);
  const first: Position = { a: a.start, b: b.start, exclusions: starts, segment: '', path: '' };
  const queue = [first];
  const seen = new Set<string | number>();
  for (const from of queue) {
    if (isGoal(from)) return from.path;
    const watched = exclusions.length === 0 ? [] : from.exclusions.flat().flatMap(({ edges }) => edges);
    for (const edgeA of from.a.edges) {
      for (const edgeB of from.b.edges) {
        for (const code of charactersToTry(edgeA, edgeB, watched)) {
          budget.left -= 1 + EXCLUSION_COST * exclusions.length;
          if (budget.left < 0) return null;
          const next = advance(from, edgeA, edgeB, code);
          if (next && seen.size < seen.add(keyOf(next, first)).size) queue.push(next);
        }
      }
    }
  }
  return null;
}

function isGoal({ a, b, exclusions, segment }: Position): boolean {
  if (!a.final || !b.final || isInvalidName(segment)) return false;
  const accepting = exclusions.map((states) => states.some(({ final }) => final));
  return !accepting.some((accepts, at) => at % 2 === 0 && accepts && !accepting[at + 1]);
}

function isInvalidName(segment: string | null): boolean {
  return segment !== null && INVALID_NAMES.includes(segment);
}

function advance(from: Position, edgeA: Edge, edgeB: Edge, code: number): Position | null {
  const character = String.fromCodePoint(code);
  if (character === '/' && isInvalidName(from.segment)) return null;
  const grown = from.segment === null ? null : from.segment + character;
  const mayBeInvalid = grown !== null && INVALID_PREFIXES.includes(grown);
  return {
    a: edgeA.to,
    b: edgeB.to,
    exclusions: from.exclusions.length === 0 ? from.exclusions : from.exclusions.map((states) => step(states, code)),
    segment: character === '/' ? '' : mayBeInvalid ? grown : null,
    path: from.path + (edgeA.written ?? edgeB.written ?? character),
  };
}

function keyOf({ a, b, exclusions, segment }: Position, first: Position): string | number {
  // An automaton's states have consecutive ids that end at its start state, so the offsets make a small, cheap key.
  const pair =
    ((first.a.id - a.id) * MAX_STATES + (first.b.id - b.id)) * 8 +
    (segment === null ? 7 : INVALID_PREFIXES.indexOf(segment));
  return exclusions.length === 0
    ? pair
    : `${pair} ${exclusions.map((states) => states.map(({ id }) => id).sort()).join(';')}`;
}

/**
 * Returns the characters that both edges accept, the most readable first. Characters that have the same effect on the
 * `watched` edges are interchangeable, so only one of them is returned.
 */
function charactersToTry(a: Edge, b: Edge, watched: readonly Edge[]): readonly number[] {
  const fits = (code: number): boolean => hasCode(a.characters, code) && hasCode(b.characters, code);
  const literal = a.written === undefined ? b : a;
  if (literal.written !== undefined) {
    const code = literal.characters.ranges[0]?.[0] ?? 0;
    return fits(code) ? [code] : [];
  }
  if (watched.length > 0)
    return distinctCodes(a.characters, b.characters, [...new Set(watched.map(({ characters }) => characters))]);
  if (isWildcardEdge(a) && isWildcardEdge(b)) return fits(SLASH) ? NAME_OR_SLASH : PLAIN_NAME;
  return commonCodes(a.characters)(b.characters);
}

const commonCodes = weakMemo((a: Characters) => weakMemo((b: Characters) => distinctCodes(a, b, [])));

function distinctCodes(a: Characters, b: Characters, sets: readonly Characters[]): number[] {
  const effects = new Set<string>();
  return [...ordinaryCodes([a, b, ...sets]), ...SPECIAL].filter((code) => {
    if (!hasCode(a, code) || !hasCode(b, code)) return false;
    const effect = sets.map((characters) => +hasCode(characters, code)).join('');
    if (effects.has(effect)) return code === SLASH;
    if (!SPECIAL.includes(code)) effects.add(effect);
    return true;
  });
}

function isWildcardEdge({ characters }: Edge): boolean {
  return characters === ANY || characters === NOT_SLASH;
}

/** Returns at least one folded character from each range of characters that these sets treat alike. */
function ordinaryCodes(sets: readonly Characters[]): number[] {
  const bounds = sets.flatMap(({ ranges }) => ranges.flatMap(([first, last]) => [first, last + 1]));
  const codes = [...RANGE_STARTS, ...bounds].map(nextOrdinary).filter((code) => code <= LAST_CODE);
  return [...new Set([...READABLE, ...codes.filter((code) => code > 0x20), ...codes])];
}

function nextOrdinary(code: number): number {
  let next = Math.max(code, 1);
  while (next <= LAST_CODE && (!isFolded(next) || SPECIAL.includes(next))) next++;
  return next;
}

function isFolded(code: number): boolean {
  if (code < 0x80) return code < 0x41 || code > 0x5a;
  const character = String.fromCodePoint(code);
  return (code < 0xd800 || code > 0xdfff) && fold(character) === character;
}
