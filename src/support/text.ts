import { stripVTControlCharacters } from 'node:util';

// Matches control characters other than tab and newline, and the marks that reorder text on screen.
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Makes text from a user, an agent or a file name safe to print on a terminal. */
export function printable(text: string): string {
  if (/^[ -~\n]*$/.test(text)) return text;
  return stripVTControlCharacters(text).replace(UNPRINTABLE, '');
}

export function oneLine(text: string, maxLength = 200): string {
  const line = printable(text.slice(0, maxLength * 8))
    .replace(/\s+/g, ' ')
    .trim();
  if (line.length <= maxLength) return line;
  const characters = [...line];
  return characters.length > maxLength ? `${characters.slice(0, maxLength - 1).join('')}…` : line;
}

/** Shortens text by removing its middle. More of the end is kept, since failures are usually summarised there. */
export function trimMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const head = Math.floor(maxLength / 3);
  const left = text.length - maxLength;
  return `${text.slice(0, head)}\n[… ${left} characters left out …]\n${text.slice(head + left)}`;
}

/** Quotes a word for a command that the user can paste into a POSIX shell. */
export function shellQuote(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** Joins the first `max` items and counts the rest, as in `a, b, c and 4 more`. */
export function formatList(items: readonly string[], max = 5): string {
  const shown = items.slice(0, max).join(', ');
  return items.length > max ? `${shown} and ${items.length - max} more` : shown;
}

export function formatDuration(ms: number): string {
  if (ms > 0 && ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.max(0, Math.round(ms / 1000));
  const pair = (large: number, unit: string, small: number, smallUnit: string): string =>
    small ? `${large}${unit}${String(small).padStart(2, '0')}${smallUnit}` : `${large}${unit}`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return pair(Math.floor(seconds / 60), 'm', seconds % 60, 's');
  return pair(Math.floor(seconds / 3600), 'h', Math.floor(seconds / 60) % 60, 'm');
}

export function formatCost(usd: number | null): string {
  return usd === null ? 'unknown' : `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

/** Returns the current time in a form that suits a ref or a file name, as in `20260131T235959Z`. */
export function timeStamp(): string {
  return new Date().toISOString().replace(/[-:]|\.\d+/g, '');
}

export function parseJson(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

/** Returns text as it stands inside a JSON string. */
export const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
