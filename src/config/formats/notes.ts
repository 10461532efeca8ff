import { formatList } from '../../support/text.ts';

/** Returns a sentence that names the items, or nothing if there are none. */
export function noteAbout(names: readonly string[], note: (list: string) => string): string[] {
  return names.length > 0 ? [note(formatList(names, 50))] : [];
}

/** Returns a sentence about some lines of a file, which are counted from 0. */
export function noteOn(lines: readonly number[], file: string, note: (locations: string) => string): string[] {
  return lines.length > 0 ? [note(formatList(lines.map((line) => `${file}:${line + 1}`)))] : [];
}
