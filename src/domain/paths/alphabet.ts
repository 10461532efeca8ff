import type { Edge } from './automaton.ts';
import { ANY, type Characters, codeOfCharacter, has, NOT_SLASH } from './characters.ts';
import { fold } from './fold.ts';
import { weakMemo } from './memo.ts';

const codesOf = (text: string): number[] => [...text].map(codeOfCharacter);

const PLAIN_NAME = codesOf('x');
const NAME_OR_SLASH = codesOf('x/');
const READABLE = codesOf('xyzabcdefhjklmnopqrsuvw0123456789_-');
// These decide whether git accepts a path, so none can stand in for another character.
const SPECIAL = codesOf('git./');
const STRETCH_STARTS = [0x01, 0x20, 0x21, 0x7f, 0xa1];
const SLASH = codeOfCharacter('/');
const LAST_CODE = 0x10ffff;

/** Characters that pass both edges, the most readable first: one for each effect on the `watched` edges. */
export function charactersToTry(a: Edge, b: Edge, watched: readonly Edge[]): readonly number[] {
  const fits = (code: number): boolean => has(a.characters, code) && has(b.characters, code);
  const literal = a.written === undefined ? b : a;
  if (literal.written !== undefined) {
    const code = literal.characters.ranges[0]?.[0] ?? 0;
    return fits(code) ? [code] : [];
  }
  if (watched.length > 0)
    return distinctCodes(a.characters, b.characters, [...new Set(watched.map(({ characters }) => characters))]);
  if (isWide(a) && isWide(b)) return fits(SLASH) ? NAME_OR_SLASH : PLAIN_NAME;
  return commonCodes(a.characters)(b.characters);
}

const commonCodes = weakMemo((a: Characters) => weakMemo((b: Characters) => distinctCodes(a, b, [])));

function distinctCodes(a: Characters, b: Characters, sets: readonly Characters[]): number[] {
  const effects = new Set<string>();
  return [...ordinaryCodes([a, b, ...sets]), ...SPECIAL].filter((code) => {
    if (!has(a, code) || !has(b, code)) return false;
    const effect = sets.map((characters) => +has(characters, code)).join('');
    if (effects.has(effect)) return code === SLASH;
    if (!SPECIAL.includes(code)) effects.add(effect);
    return true;
  });
}

function isWide({ characters }: Edge): boolean {
  return characters === ANY || characters === NOT_SLASH;
}

/** At least one folded character from each stretch of the alphabet that these sets cannot tell apart. */
function ordinaryCodes(sets: readonly Characters[]): number[] {
  const bounds = sets.flatMap(({ ranges }) => ranges.flatMap(([first, last]) => [first, last + 1]));
  const codes = [...STRETCH_STARTS, ...bounds].map(nextOrdinary).filter((code) => code <= LAST_CODE);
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
