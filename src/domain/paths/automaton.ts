import { boundedMemo } from '../../support/memo.ts';
import { fold } from './syntax.ts';

const SLASH = 0x2f;
const LAST_CASED = 0x1e943;
const NAMED_CLASSES: Record<string, string> = {
  alnum: '0-9a-z',
  alpha: 'a-z',
  blank: ' \t',
  cntrl: '\x01-\x1f\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-/:-@[-`{-~',
  space: ' \t\n\r',
  upper: 'a-z',
  xdigit: '0-9a-f',
};
const MEMBER = /\[:([a-z]+):\]|\\?(.)(?:-\\?(.))?/gsu;

export const ANY: Characters = { ranges: [], negated: true };
export const NOT_SLASH: Characters = { ranges: [[SLASH, SLASH]], negated: true };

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

type Range = readonly [first: number, last: number];

/** A set of code points: those in `ranges`, or all the others if `negated` is set. */
export interface Characters {
  readonly ranges: readonly Range[];
  readonly negated: boolean;
}

export function codeOfCharacter(character: string): number {
  return character.codePointAt(0) ?? 0;
}

function singleCharacter(character: string): Characters {
  const code = codeOfCharacter(character);
  return { ranges: [[code, code]], negated: false };
}

export function hasCode({ ranges, negated }: Characters, code: number): boolean {
  for (const range of ranges) if (range[0] <= code && code <= range[1]) return !negated;
  return negated;
}

/** Returns the folded characters that a bracket expression such as `[!a-c]` matches. It never matches a slash. */
function bracketCharacters(bracket: string): Characters {
  return brackets(bracket, () => readBracket(bracket));
}

// Equal expressions share one object, because later results are cached by object identity.
const brackets = boundedMemo<Characters>(200);

function readBracket(bracket: string): Characters {
  const negated = /^\[[!^]/.test(bracket);
  const written = rangesOf(bracket.slice(negated ? 2 : 1, -1).normalize('NFC'));
  const ranges = merged([...written, ...foldedMembers(merged(written))]);
  return { negated, ranges: negated ? [...ranges, [SLASH, SLASH]] : ranges.flatMap(withoutSlash) };
}

function rangesOf(members: string): Range[] {
  return [...members.matchAll(MEMBER)].flatMap(([, name, first = '', last = first]): Range[] => {
    if (name) return Object.hasOwn(NAMED_CLASSES, name) ? rangesOf(NAMED_CLASSES[name] ?? '') : [];
    const start = codeOfCharacter(first);
    return [[start, Math.max(start, codeOfCharacter(last))]];
  });
}

function foldedMembers(ranges: readonly Range[]): Range[] {
  const folded: Range[] = [];
  for (const [first, last] of ranges) {
    const codes = last - first < 512 ? codesBetween(first, last) : casedCodes().filter((c) => first <= c && c <= last);
    for (const code of codes) {
      const [character = '', ...more] = fold(String.fromCodePoint(code));
      if (more.length === 0) folded.push(...singleCharacter(character).ranges);
    }
  }
  return folded;
}

let cased: number[] | undefined;

function casedCodes(): number[] {
  cased ??= codesBetween(0, LAST_CASED).filter((code) =>
    /\p{Changes_When_Casemapped}/u.test(String.fromCodePoint(code)),
  );
  return cased;
}

function codesBetween(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
}

function merged(ranges: readonly Range[]): Range[] {
  const result: [number, number][] = [];
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const previous = result.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else result.push([first, last]);
  }
  return result;
}

function withoutSlash([first, last]: Range): Range[] {
  const sides: Range[] = [
    [first, Math.min(last, SLASH - 1)],
    [Math.max(first, SLASH + 1), last],
  ];
  return sides.filter((side) => side[0] <= side[1]);
}
