const NON_ASCII = /\P{ASCII}/u;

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
