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
