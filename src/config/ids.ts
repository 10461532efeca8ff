import { createHash } from 'node:crypto';
import { MAX_ID_LENGTH } from './limits.ts';

const FORBIDDEN = /^-|^\.\.?$|[\s,/\\\p{Cc}\p{Cs}\p{Bidi_Control}]/u;

const SLUG_LENGTH = 40;
/** A slug drops these symbols although they can distinguish titles, as in `C++` and `C#`, so it gets a hash instead. */
const SIGNIFICANT_SYMBOL = /[^\p{L}\p{M}\p{N}\s.,:;!?'’"`*_()/-]/u;

export function isId(text: string): boolean {
  return text !== '' && text.length <= MAX_ID_LENGTH && !FORBIDDEN.test(text);
}

/** Returns the key by which ids are compared. Ids with equal keys would name the same folder and branch on macOS. */
export function idKey(id: string): string {
  return id.normalize('NFD').toLowerCase().normalize('NFC');
}

/** Keeps another tool's id if it is valid in Laneway, and otherwise makes a slug of it. */
export function idFrom(text: string): string {
  return isId(text) ? text : slugOf(text);
}

/**
 * Returns a function that assigns ids to the items of one file, in order. Repeated titles are distinguished by their
 * `context`, such as the heading above them, and by position only as a last resort.
 */
export function createIdSource(): (title: string, context: string) => string {
  const distinct = createDistinctIds();
  return (title, context) => distinct(slugOf(title), `${context}\n${title}`);
}

/** Returns a function that keeps an id the first time, and adds a hash of the item's `content` when it is repeated. */
export function createDistinctIds(): (wanted: string, content: string) => string {
  const uses = new Map<string, number>();
  const use = (id: string): number => {
    const count = (uses.get(idKey(id)) ?? 0) + 1;
    uses.set(idKey(id), count);
    return count;
  };
  return (wanted, content) => {
    if (use(wanted) === 1) return wanted;
    const id = `${wanted}-${digest(content)}`;
    const count = use(id);
    return count === 1 ? id : `${id}-${count}`;
  };
}

/** Derives an id from the text alone, so that the next import produces the same id. */
export function slugOf(text: string): string {
  const folded = idKey(text).replace(/\s+/g, ' ').trim();
  const words = folded.replace(/['’]/g, '').match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['task'];
  const slug = words.join('-');
  const characters = [...slug.slice(0, 4 * SLUG_LENGTH)];
  if (characters.length <= SLUG_LENGTH) return SIGNIFICANT_SYMBOL.test(folded) ? `${slug}-${digest(folded)}` : slug;
  const start = characters.slice(0, SLUG_LENGTH - 6).join('');
  return `${start.replace(/-[^-]*$/, '')}-${digest(folded)}`;
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 6);
}
