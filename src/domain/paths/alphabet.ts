import type { Edge } from './automaton.ts';
import { ANY, type Characters, codeOfCharacter, hasCode, NOT_SLASH } from './characters.ts';
import { fold } from './fold.ts';
import { weakMemo } from './memo.ts';

const codesOf = (text: string): number[] => [...text].map(codeOfCharacter);

const PLAIN_NAME = codesOf('x');
const NAME_OR_SLASH = codesOf('x/');
const READABLE = codesOf('xyzabcdefhjklmnopqrsuvw0123456789_-');
// These characters decide whether git accepts a path, so the search has to try each of them separately.
const SPECIAL = codesOf('git./');
const RANGE_STARTS = [0x01, 0x20, 0x21, 0x7f, 0xa1];
const SLASH = codeOfCharacter('/');
const LAST_CODE = 0x10ffff;

/**
 * Returns the characters that both edges accept, the most readable first. Characters that have the same effect on the
 * `watched` edges are interchangeable, so only one of them is returned.
 */
export function charactersToTry(a: Edge, b: Edge, watched: readonly Edge[]): readonly number[] {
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
