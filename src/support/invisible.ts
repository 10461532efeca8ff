// Spells out the characters that a terminal would obey or would not show, since either can hide part of a change.

const EMOJI = String.raw`\p{Extended_Pictographic}\p{Emoji_Modifier}?\ufe0f?`;
const UNSEEN = String.raw`(?!\t)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]`;
/** An emoji is passed over with its joiners. A combining mark shows only where it has a character to sit on. */
const INVISIBLE = String.raw`${EMOJI}(?:\u200d${EMOJI})*|(${UNSEEN}\p{M}*|(?<=^|\t)\p{M}+)`;
let invisible: RegExp | undefined;

/** A carriage return can end every line of a file, so it has git's short form. */
const spell = (character: string): string =>
  character === '\r' ? '^M' : `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>`;

/** Splits text into pieces. Those at odd indexes are invisible characters, spelt out as in `<U+202E>`. */
export function splitAtControls(text: string): string[] {
  if (/^[\t -~]*$/.test(text)) return [text];
  invisible ??= new RegExp(INVISIBLE, 'gu');
  const pieces: string[] = [];
  let from = 0;
  for (const { 1: hidden, index } of text.matchAll(invisible)) {
    if (!hidden) continue;
    pieces.push(text.slice(from, index), Array.from(hidden, spell).join(''));
    from = index + hidden.length;
  }
  return [...pieces, text.slice(from)];
}

export const withControlsShown = (text: string): string => splitAtControls(text).join('');
