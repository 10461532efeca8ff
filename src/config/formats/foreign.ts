// What the importers of other tools' formats share. An item here has no field for a command or a path,
// so nothing in such a file can become one.
import * as z from 'zod';
import { listSome } from '../../support/text.ts';
import { buildSpec } from '../build-spec.ts';
import { type FileDocument, isRecord, partOf } from '../document.ts';
import { checkTaskCount } from '../limits.ts';
import { idFrom } from '../slugs.ts';
import type { TaskList } from '../task-list.ts';
import { validate } from '../validate.ts';
import { booleanOf, numberOf, type Reader, scalar } from '../values.ts';

const OWN_KEYS = ['prompt', 'run', 'paths', 'verify', 'after'];

interface ForeignItem {
  id: string;
  title: string;
  /** Paragraphs of the prompt, which starts with the title. */
  text: (string | undefined)[];
  isFinished: boolean;
  after?: string[];
  /** Lower goes first. Items without one go last. */
  priority?: number;
  where: string;
}

export interface Importer {
  /** The key of the list of items, unless the file is that list. */
  listKey?: string;
  recognises(items: readonly Record<string, unknown>[]): boolean;
  read(list: FileDocument, root: string): TaskList;
}

export const hasAny = (items: readonly object[], ...keys: string[]): boolean =>
  items.some((item) => keys.some((key) => key in item));

/** Whether the items look like our own tasks, in which another tool's key is a mistake to point out. */
export const hasOwnKeys = (items: readonly object[]): boolean => hasAny(items, ...OWN_KEYS);

/** Other tools write null or an empty text where we would leave a key out. */
export const optional = <T>(reader: Reader<T>): Reader<T | undefined> =>
  z.preprocess((input) => (input === null || input === '' ? undefined : input), reader.optional()).optional();

/** Pasted logs hold anything. */
export const text = z
  .union([z.string(), z.number(), z.boolean()], 'text')
  .transform((input) => String(input).replaceAll('\0', '').replace(/\r\n?/g, '\n').trim());
export const texts = z.union([text.transform((one) => [one]), z.array(text)]);
export const name = text.refine(Boolean, 'some text');
export const flag = scalar('true or false', booleanOf);
export const rank = scalar('a number', (input) => numberOf(input.trim().replace(/^p/i, '')));

/** Each item of the list, with the keys in `shape` checked and any others passed over. */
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

export function section(heading: string, body: string | undefined): string | undefined {
  return body ? `${heading}:\n${body}` : undefined;
}

export function criteria(items: readonly string[] = []): string | undefined {
  return section('Acceptance criteria', items.length > 1 ? items.map((item) => `- ${item}`).join('\n') : items[0]);
}

function ignoredKeys(list: FileDocument, format: string): string[] {
  const items = [list.data].flat().filter(isRecord);
  const ignored = OWN_KEYS.filter((key) => hasAny(items, key)).map((key) => `"${key}"`);
  return ignored.length > 0 ? [`Ignored ${listSome(ignored)}: not part of the ${format} format.`] : [];
}

export function importItems(format: string, items: readonly ForeignItem[], list: FileDocument, root: string): TaskList {
  const open = items.filter(({ isFinished }) => !isFinished);
  checkTaskCount(open.length, list.where([]));
  const order = ({ priority }: ForeignItem): number => priority ?? Number.MAX_SAFE_INTEGER;
  const tasks = open
    .sort((a, b) => order(a) - order(b))
    .map(({ id, title, text, after, where }) => {
      const prompt = [title, ...text].filter(Boolean).join('\n\n');
      const data = { id: idFrom(id), title, prompt, after: after?.map(idFrom) };
      return { spec: buildSpec({ data, where: () => where }, root), where };
    });
  const finished = items.filter(({ isFinished }) => isFinished).map(({ id }) => idFrom(id));
  return { format, tasks, finished, skipped: ignoredKeys(list, format) };
}
