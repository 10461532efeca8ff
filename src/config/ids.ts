import { MAX_ID_LENGTH } from './limits.ts';

const FORBIDDEN = /^-|^\.\.?$|[\s,/\\\p{Cc}\p{Cs}\p{Bidi_Control}]/u;

export function isId(text: string): boolean {
  return text !== '' && text.length <= MAX_ID_LENGTH && !FORBIDDEN.test(text);
}

/** Returns the key by which ids are compared. Ids with equal keys would name the same folder and branch on macOS. */
export function idKey(id: string): string {
  return id.normalize('NFD').toLowerCase().normalize('NFC');
}
