import {
  ANY,
  bracketCharacters,
  type Characters,
  codeOfCharacter,
  hasCode,
  NOT_SLASH,
  singleCharacter,
} from './characters.ts';
import { fold } from './fold.ts';

/**
 * A state of a nondeterministic automaton over folded paths. Matching and the overlap search use the same automaton, so
 * they cannot disagree.
 */
export interface State {
  readonly id: number;
  readonly final: boolean;
  readonly edges: Edge[];
}

export interface Edge {
  readonly characters: Characters;
  readonly to: State;
  /** For a literal character, this is how the pattern spells it. */
  readonly written?: string;
}

/** `folders` is `**` with the slash after it, and `rest` is a final `**`. */
export type Token =
  { kind: 'text'; text: string } | { kind: 'bracket'; text: string } | { kind: 'one' | 'star' | 'folders' | 'rest' };

let lastId = 0;

export function automatonOf(tokens: readonly Token[]): State {
  return tokens.reduceRight(prepend, state([], true));
}

export function accepts(start: State, foldedPath: string): boolean {
  let states = [start];
  for (const character of foldedPath) {
    states = step(states, codeOfCharacter(character));
    if (states.length === 0) return false;
  }
  return states.some(({ final }) => final);
}

export function step(states: readonly State[], code: number): State[] {
  const next: State[] = [];
  for (const { edges } of states) {
    for (const { characters, to } of edges) if (hasCode(characters, code) && !next.includes(to)) next.push(to);
  }
  return next;
}

function prepend(next: State, token: Token): State {
  switch (token.kind) {
    case 'text':
      return literalChain(token.text, next);
    case 'bracket':
      return state([{ characters: bracketCharacters(token.text), to: next }]);
    case 'one':
      return state([{ characters: NOT_SLASH, to: next }]);
    case 'star':
      return repeat(NOT_SLASH, next);
    case 'rest':
      return repeat(ANY, next);
    case 'folders': {
      const inside = repeat(ANY, literalChain('/', next));
      return state([...next.edges, { characters: ANY, to: inside }], next.final);
    }
  }
}

function literalChain(text: string, next: State): State {
  const written = [...text.normalize('NFC')];
  const folded = [...fold(text)];
  const shown = written.length === folded.length ? written : folded;
  return folded.reduceRight(
    (to, character, at) => state([{ characters: singleCharacter(character), to, written: shown[at] }]),
    next,
  );
}

function repeat(characters: Characters, next: State): State {
  const loop = state([...next.edges], next.final);
  loop.edges.push({ characters, to: loop });
  return loop;
}

function state(edges: Edge[], final = false): State {
  return { id: ++lastId, final, edges };
}
