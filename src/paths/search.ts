import { type Edge, type State, step } from './automaton.ts';
import { type Characters, codeOfCharacter, has } from './characters.ts';
import { fold } from './fold.ts';
import type { Glob } from './glob.ts';

/** Rules out the paths that match `glob` and none of `unless`. */
export interface Veto {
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
  /** Where the vetoes' automata stand: two lists for each, one for `glob` and one for `unless`. */
  readonly vetoes: readonly (readonly State[])[];
  /** The current segment while it could still become a name that git refuses, and otherwise null. */
  readonly segment: string | null;
  readonly path: string;
}

const REFUSED_NAMES = ['', '.', '..', '.git'];
const READABLE = [...'xyzabcdefghijklmnopqrstuvw0123456789_-'].map(codeOfCharacter);
// Around NUL, control characters, `.`, `/`, `g`, `i`, `t` and surrogates, which decide whether a path is valid.
const FIXED_EDGES = [0x01, 0x20, 0x21, 0x2e, 0x2f, 0x30, 0x67, 0x68, 0x69, 0x6a, 0x74, 0x75, 0x7f, 0xa1, 0xe000];

/**
 * The shortest valid git path that matches both globs and no veto: a breadth-first walk of their product,
 * built only as far as it is walked. Null when there is none, or when the budget runs out.
 */
export function shortestPath(a: Glob, b: Glob, vetoes: readonly Veto[], budget: Budget): string | null {
  const starts = vetoes.flatMap(({ glob, unless }) => [[glob.start], unless.map(({ start }) => start)]);
  const queue: Position[] = [{ a: a.start, b: b.start, vetoes: starts, segment: '', path: '' }];
  const seen = new Set<string>();
  for (const from of queue) {
    if (isGoal(from)) return from.path;
    for (const edgeA of from.a.edges) {
      for (const edgeB of from.b.edges) {
        for (const code of choices(edgeA, edgeB, from)) {
          budget.left -= 1 + vetoes.length;
          if (budget.left < 0) return null;
          const next = advance(from, edgeA, edgeB, code);
          if (next && seen.size < seen.add(keyOf(next)).size) queue.push(next);
        }
      }
    }
  }
  return null;
}

function isGoal({ a, b, vetoes, segment }: Position): boolean {
  if (!a.final || !b.final || isRefused(segment)) return false;
  const accepting = vetoes.map((states) => states.some(({ final }) => final));
  return !accepting.some((accepts, at) => at % 2 === 0 && accepts && !accepting[at + 1]);
}

function isRefused(segment: string | null): boolean {
  return segment !== null && REFUSED_NAMES.includes(segment);
}

function advance(from: Position, edgeA: Edge, edgeB: Edge, code: number): Position | null {
  const character = String.fromCodePoint(code);
  if (character === '/' && isRefused(from.segment)) return null;
  const grown = from.segment === null ? null : from.segment + character;
  const isRisky = grown !== null && REFUSED_NAMES.some((name) => name.startsWith(grown));
  return {
    a: edgeA.to,
    b: edgeB.to,
    vetoes: from.vetoes.map((states) => step(states, code)),
    segment: character === '/' ? '' : isRisky ? grown : null,
    path: from.path + (edgeA.written ?? edgeB.written ?? character),
  };
}

function keyOf({ a, b, vetoes, segment }: Position): string {
  const ids = vetoes.map((states) => states.map(({ id }) => id).sort());
  return `${a.id} ${b.id} ${segment} ${ids.join(';')}`;
}

/** One character for each distinct way that the walk can go on along both edges, the most readable first. */
function choices(edgeA: Edge, edgeB: Edge, from: Position): number[] {
  const fits = (code: number): boolean => has(edgeA.characters, code) && has(edgeB.characters, code);
  const literal = [edgeA, edgeB].find(({ written }) => written !== undefined);
  if (literal) return literal.characters.ranges.map(([code]) => code).filter(fits);
  const watched = from.vetoes.flat().flatMap(({ edges }) => edges.map(({ characters }) => characters));
  const effects = new Set<string>();
  return candidates([edgeA.characters, edgeB.characters, ...watched]).filter((code) => {
    if (!fits(code)) return false;
    const character = String.fromCodePoint(code);
    const role = character === '/' || (from.segment !== null && '.git'.includes(character)) ? character : '';
    return effects.size < effects.add(role + watched.map((characters) => +has(characters, code)).join('')).size;
  });
}

/** At least one folded character from each stretch of the alphabet that these sets cannot tell apart. */
function candidates(sets: readonly Characters[]): number[] {
  const edges = sets.flatMap(({ ranges }) => ranges.flatMap(([first, last]) => [first, last + 1]));
  const codes = [...new Set([...FIXED_EDGES, ...edges])].map(nextFolded).filter((code) => code <= 0x10ffff);
  return [...READABLE, ...codes.filter((code) => code > 0x20), ...codes.filter((code) => code <= 0x20)];
}

function nextFolded(code: number): number {
  let next = Math.max(code, 1);
  while (next <= 0x10ffff && !isFolded(next)) next++;
  return next;
}

function isFolded(code: number): boolean {
  if (code < 0x80) return code < 0x41 || code > 0x5a;
  const character = String.fromCodePoint(code);
  return (code < 0xd800 || code > 0xdfff) && fold(character) === character;
}
