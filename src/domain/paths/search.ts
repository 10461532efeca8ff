import { charactersToTry } from './alphabet.ts';
import { type Edge, type State, step } from './automaton.ts';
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
const RISKY_STARTS = [...REFUSED_NAMES, '.g', '.gi'];
// More than the longest pattern can have.
const MAX_STATES = 8192;
// A step that follows a veto's automata takes about as long as this many that do not.
const VETO_COST = 20;

/**
 * The shortest valid git path that matches both globs and no veto: a breadth-first walk of their product,
 * built only as far as it is walked. Null when there is none, or when the budget runs out.
 */
export function shortestPath(a: Glob, b: Glob, vetoes: readonly Veto[], budget: Budget): string | null {
  const starts = vetoes.flatMap(({ glob, unless }) => [[glob.start], unless.map(({ start }) => start)]);
  const first: Position = { a: a.start, b: b.start, vetoes: starts, segment: '', path: '' };
  const queue = [first];
  const seen = new Set<string | number>();
  for (const from of queue) {
    if (isGoal(from)) return from.path;
    const watched = vetoes.length === 0 ? [] : from.vetoes.flat().flatMap(({ edges }) => edges);
    for (const edgeA of from.a.edges) {
      for (const edgeB of from.b.edges) {
        for (const code of charactersToTry(edgeA, edgeB, watched)) {
          budget.left -= 1 + VETO_COST * vetoes.length;
          if (budget.left < 0) return null;
          const next = advance(from, edgeA, edgeB, code);
          if (next && seen.size < seen.add(keyOf(next, first)).size) queue.push(next);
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
  const isRisky = grown !== null && RISKY_STARTS.includes(grown);
  return {
    a: edgeA.to,
    b: edgeB.to,
    vetoes: from.vetoes.length === 0 ? from.vetoes : from.vetoes.map((states) => step(states, code)),
    segment: character === '/' ? '' : isRisky ? grown : null,
    path: from.path + (edgeA.written ?? edgeB.written ?? character),
  };
}

function keyOf({ a, b, vetoes, segment }: Position, first: Position): string | number {
  // An automaton's states are numbered in one run that ends at its start. Small numbers make cheap keys.
  const pair =
    ((first.a.id - a.id) * MAX_STATES + (first.b.id - b.id)) * 8 +
    (segment === null ? 7 : RISKY_STARTS.indexOf(segment));
  return vetoes.length === 0 ? pair : `${pair} ${vetoes.map((states) => states.map(({ id }) => id).sort()).join(';')}`;
}
