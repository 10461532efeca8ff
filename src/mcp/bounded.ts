// Keeps replies small enough for an agent's context. Clients cut larger ones themselves, in the middle of the JSON.
import { trimMiddle } from '../support/text.ts';

const MAX_REPLY_BYTES = 16_000;
const MAX_PATCH_BYTES = 11_000;
/** A page of a patch has at most this many characters. */
export const PAGE_LENGTH = MAX_PATCH_BYTES;

/** Half of a character that a cut has split. Some clients refuse JSON that has one. */
const LONE_SURROGATE = /[\ud800-\udfff]/gu;

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** Shortens the lists and texts of a reply until it fits, and names them in `cut`. A `patch` has been paged already. */
export function bounded(reply: object): Record<string, unknown> {
  const { patch, ...rest }: { patch?: unknown } = reply;
  if (bytesOf(reply) <= MAX_REPLY_BYTES) return { ...reply };
  const attempt = (maxItems: number): Record<string, unknown> => ({ ...shortened(rest, maxItems), patch });
  return attempt(largest(MAX_REPLY_BYTES / 4, (maxItems) => bytesOf(attempt(maxItems)) <= MAX_REPLY_BYTES));
}

function shortened(reply: object, maxItems: number): object {
  const maxLength = 200 + 60 * maxItems;
  const cut = new Map<string, string>();
  const inObject = (object: object, prefix: string): object =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, inValue(value, `${prefix}${key}`)]));
  const inValue = (value: unknown, place: string): unknown => {
    if (typeof value === 'string' && value.length > maxLength) {
      cut.set(place, `${maxLength} of ${value.length} characters`);
      return trimMiddle(value, maxLength).replace(LONE_SURROGATE, '');
    }
    if (!Array.isArray(value)) return typeof value === 'object' && value ? inObject(value, `${place}.`) : value;
    if (value.length > maxItems) cut.set(place, `the first ${maxItems} of ${value.length}`);
    return value.slice(0, maxItems).map((item) => inValue(item, `${place}[]`));
  };
  return { ...inObject(reply, ''), cut: Object.fromEntries(cut) };
}

/** Returns the page of a patch that starts at `offset`. It ends with a whole line, unless one line fills it. */
export function pageOf(patch: string, offset: number): { patch: string; nextOffset?: number } {
  const rest = patch.slice(offset, offset + PAGE_LENGTH + 1);
  if (bytesOf(rest) <= MAX_PATCH_BYTES) return { patch: rest };
  const fitting = rest.slice(
    0,
    largest(PAGE_LENGTH, (length) => bytesOf(rest.slice(0, length)) <= MAX_PATCH_BYTES),
  );
  const page = fitting.slice(0, fitting.lastIndexOf('\n') + 1) || fitting.replace(LONE_SURROGATE, '');
  return { patch: page, nextOffset: offset + page.length };
}

/** Searches for the largest number up to `max` that fits, and returns 1 if none does. */
function largest(max: number, fits: (size: number) => boolean): number {
  let [low, high] = [1, max];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
