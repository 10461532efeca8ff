// Code shared by the importers of other tools' formats. An imported item has no field for a command, so text in such a
// file can never become one.
import * as z from 'zod';
import { BraceLimit } from '../../domain/paths/syntax.ts';
import { formatList } from '../../support/text.ts';
import { type FileDocument, isRecord, partOf } from '../document.ts';
import { idFrom } from '../ids.ts';
import { checkTaskCount } from '../limits.ts';
import type { TaskList } from '../task-list.ts';
import { buildSpec } from '../task-spec.ts';
import { validate } from '../validate.ts';
import { booleanOf, numberOf, type Reader, scalar } from '../values.ts';

const OWN_KEYS = ['prompt', 'run', 'paths', 'verify', 'after'];

export interface ImportedItem {
  id: string;
  title: string;
  /** The paragraphs that follow the title in the prompt. */
  text: (string | undefined)[];
  isFinished: boolean;
  after?: string[];
  paths?: string[];
  /** An item that only checks, and that names no file, need not change any. */
  isCheck?: boolean;
  /** Lower numbers go first, and items without a priority go last. */
  priority?: number;
  where: string;
}

export interface Source {
  /** The name to use in errors and locations. */
  file: string;
  root: string;
  /** The full path, if the text came from a file or a folder. */
  path?: string;
  /** Reads Markdown as a plain checklist, even if it is another tool's plan. */
  asChecklist?: boolean;
}

export interface Importer {
  /** The key under which the items are listed. Leave it out if the whole file is the list. */
  listKey?: string;
  recognises(items: readonly Record<string, unknown>[]): boolean;
  read(list: FileDocument, source: Source, whole: FileDocument): TaskList;
}

export const hasAny = (items: readonly object[], ...keys: string[]): boolean =>
  items.some((item) => keys.some((key) => key in item));

/** Returns whether the items look like Laneway's own tasks. Another tool's key in those is reported as a mistake. */
export const hasOwnKeys = (items: readonly object[]): boolean => hasAny(items, ...OWN_KEYS);

/** Accepts null and the empty string as a missing value, because other tools write them instead of omitting a key. */
export const optional = <T>(reader: Reader<T>): Reader<T | undefined> =>
  z.preprocess((input) => (input === null || input === '' ? undefined : input), reader.optional()).optional();

/** Text is cleaned instead of rejected, because issues often contain pasted logs with control characters. */
export const text = z
  .union([z.string(), z.number(), z.boolean()], 'text')
  .transform((input) => String(input).replaceAll('\0', '').replace(/\r\n?/g, '\n').trim());
export const texts = z.union([text.transform((one) => [one]), z.array(text)]);
export const name = text.refine(Boolean, 'some text');
export const flag = scalar('true or false', booleanOf);
export const rank = scalar('a number', (input) => numberOf(input.trim().replace(/^p/i, '')));

/** Validates the keys in `shape` on each item of the list, and ignores all other keys. */
export function itemsOf<Shape extends z.ZodRawShape>(
  list: FileDocument,
  shape: Shape,
): (z.output<z.ZodObject<Shape>> & { where: string })[] {
  const item = z.object(shape, `an object with keys such as ${Object.keys(shape).slice(0, 2).join(' and ')}`);
  return validate(z.array(z.unknown(), 'a list'), list).map((_, index) => ({
    ...validate(item, partOf(list, index)),
    where: list.where([index]),
  }));
}

export function criteria(items: readonly string[] = []): string | undefined {
  return section('Acceptance criteria', items.length > 1 ? items.map((item) => `- ${item}`).join('\n') : items[0]);
}

export function importItems(
  format: string,
  items: readonly ImportedItem[],
  { file, root }: Source,
  skipped: string[],
): TaskList {
  const open = items.filter(({ isFinished }) => !isFinished);
  checkTaskCount(open.length, file);
  const order = ({ priority }: ImportedItem): number => priority ?? Number.MAX_SAFE_INTEGER;
  const braces = new BraceLimit('all tasks together');
  const tasks = open
    .sort((a, b) => order(a) - order(b))
    .map(({ id, title, text, after, paths, isCheck, where }) => {
      const prompt = [title, ...text].filter(Boolean).join('\n\n');
      const allowEmpty = isCheck && !paths?.length;
      const data = { id: idFrom(id), title, prompt, paths, allowEmpty, after: after?.map(idFrom) };
      return { spec: buildSpec({ data, where: () => where }, root, braces), where };
    });
  const finished = items.filter(({ isFinished }) => isFinished).map(({ id }) => idFrom(id));
  return { format, tasks, finished, skipped };
}

/** Turns a priority that is a word into a number. */
export function rankOf(priority: string | undefined): number {
  const rank = ['critical', 'high', 'medium', 'low'].indexOf(priority?.toLowerCase() ?? '');
  return rank === -1 ? 2 : rank;
}

export function section(heading: string, body: string | undefined): string | undefined {
  return body ? `${heading}:\n${body}` : undefined;
}

export function ignoredKeys(list: FileDocument, format: string): string[] {
  const items = [list.data].flat().filter(isRecord);
  return noteOwnKeys((key) => hasAny(items, key), format);
}

/** Names the keys of Laneway's own tasks that another tool's items have, since they are not obeyed. */
export function noteOwnKeys(isPresent: (key: string) => boolean, format: string): string[] {
  const ignored = OWN_KEYS.filter(isPresent).map((key) => `"${key}"`);
  return ignored.length > 0 ? [`Ignored ${formatList(ignored)}: not part of the ${format} format.`] : [];
}
