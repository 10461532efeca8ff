// This follows git's rules for a bracket expression: a leading `]` is a member, and a backslash escapes what follows.
const BRACKET = String.raw`\[(?:[!^]|(?![!^]))(?:\]|(?!\]))(?:\[:[a-z]+:\]|\\[^/]|(?!\[:[a-z]+:\])[^\]\\/])*\]`;
const PIECE = new RegExp(String.raw`\\.|${BRACKET}|\*+|[^\\[*?/{},]+|.`, 'gsu');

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
