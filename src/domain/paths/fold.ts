const NON_ASCII = /\P{ASCII}/u;

/** One spelling for all the names that a case-insensitive, normalising file system takes as the same. */
export function fold(text: string): string {
  if (!NON_ASCII.test(text)) return text.toLowerCase();
  return Array.from(text.normalize('NFD'), foldCase).join('').normalize('NFC');
}

// By way of upper case, so that both Greek sigmas meet. `ß` stays one character, so that `?` still matches it.
function foldCase(character: string): string {
  const upper = character.toUpperCase();
  return (upper.length === character.length ? upper : character).toLowerCase();
}
