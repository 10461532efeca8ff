import { createHash } from 'node:crypto';
import { idKey, isId } from './ids.ts';

const SLUG_LENGTH = 40;
/** Characters that a slug drops although they tell titles apart, as in `C++` and `C#`. */
const TELLING = /[^\p{L}\p{M}\p{N}\s.,:;!?'’"`*_()/-]/u;

function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 6);
}

/** An id that depends on this text alone, so that it is the same at the next import. */
export function slugOf(text: string): string {
  const folded = idKey(text).replace(/\s+/g, ' ').trim();
  const words = folded.replace(/['’]/g, '').match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['task'];
  const slug = words.join('-');
  const characters = [...slug.slice(0, 4 * SLUG_LENGTH)];
  if (characters.length <= SLUG_LENGTH) return TELLING.test(folded) ? `${slug}-${digest(folded)}` : slug;
  const start = characters.slice(0, SLUG_LENGTH - 6).join('');
  return `${start.replace(/-[^-]*$/, '')}-${digest(folded)}`;
}

/** Another tool's id, kept where it is one of ours too. */
export function idFrom(text: string): string {
  return isId(text) ? text : slugOf(text);
}

/**
 * Gives ids to the items of one file, in order. A repeated title is told apart by its `setting`, such as
 * the heading above it, and only failing that by its position.
 */
export function createIdSource(): (title: string, setting: string) => string {
  const uses = new Map<string, number>();
  const use = (id: string): number => {
    const count = (uses.get(id) ?? 0) + 1;
    uses.set(id, count);
    return count;
  };
  return (title, setting) => {
    const slug = slugOf(title);
    if (use(slug) === 1) return slug;
    const id = `${slug}-${digest(`${setting}\n${title}`)}`;
    const count = use(id);
    return count === 1 ? id : `${id}-${count}`;
  };
}
