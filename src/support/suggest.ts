import leven from 'leven';

const fold = (word: string): string => word.toLowerCase().replace(/[-_]/g, '');
const sortedLetters = (word: string): string => [...word].sort().join('');

/** Returns the candidate of which `word` is most likely a misspelling, or undefined if none is close. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = fold(word);
  const allowed = Math.min(3, Math.max(1, Math.floor(typed.length / 3)));
  let best: string | undefined;
  let bestDistance = allowed + 1;
  for (const candidate of candidates) {
    const known = fold(candidate);
    let distance = leven(typed, known, { maxDistance: allowed + 2 });
    // Two swapped letters are one typo, although they take two edits.
    if (distance === 2 && sortedLetters(typed) === sortedLetters(known)) distance = 1;
    const sharesSomething = distance < Math.max(typed.length, known.length);
    if (distance < bestDistance && sharesSomething) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** Returns a sentence to append to a message, with its leading space, or an empty string if there is no suggestion. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = closest(word, candidates);
  return match === undefined ? '' : ` Did you mean "${match}"?`;
}
