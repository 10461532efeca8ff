import { BraceLimit } from '../../domain/paths/syntax.ts';
import type { KeyPath } from '../document.ts';
import { createIdSource, slugOf } from '../ids.ts';
import { checkTaskCount } from '../limits.ts';
import type { LocatedTask, TaskList } from '../task-list.ts';
import { buildSpec } from '../task-spec.ts';
import { noteAbout, noteOn } from './notes.ts';
import { type ChecklistItem, dedent, type MarkdownFile, outlineOf } from './outline.ts';

const CHECKBOX = /^\[([\sxX~-]?)\](?:\s+|$)/;

const FIELD = /^(\s*)([-*+]\s+)?(?:\*\*)?(id|paths|verify|after)(?:\*\*:|:\*\*|:)(.*)$/is;
const BULLET = /^(\s*)[-*+]\s+(\S.*)$/s;

interface Entry extends ChecklistItem, Fields {
  id: string;
}

/** Reads the open items of a Markdown checklist. Returns undefined if the text has no checkbox. */
export function readChecklist(markdown: MarkdownFile, root: string): TaskList | undefined {
  const { file, lines } = markdown;
  const { items, malformed } = outlineOf(markdown, CHECKBOX);
  if (items.length + malformed.length === 0) return undefined;
  const entries = entriesOf(items, lines);
  const open = entries.filter(({ isOpen }) => isOpen);
  checkTaskCount(open.length, file);
  const starts = new Map(entries.map((entry) => [entry.start, entry]));
  const split = { paths: wordsIn, verify: commandsIn, after: createResolver(entries) };

  const braces = new BraceLimit('all tasks together');
  const tasks = open.map((entry): LocatedTask => {
    const data: Record<string, unknown> = { id: entry.id, title: entry.title, prompt: promptOf(entry, lines, starts) };
    for (const [name, valuesIn] of Object.entries(split)) {
      data[name] = entry.fields.filter(({ key }) => key === name).flatMap(({ value }) => valuesIn(value));
    }
    const where = ([name]: KeyPath): string =>
      `${file}:${(entry.fields.find(({ key }) => key === name)?.line ?? entry.start) + 1}`;
    return { spec: buildSpec({ data, where }, root, braces), where: where([]) };
  });

  const isInTask = (item: ChecklistItem | undefined): boolean =>
    item !== undefined && (starts.get(item.start)?.isOpen ?? isInTask(item.parent));
  const lost = items.filter((item) => item.isOpen && !isInTask(item)).map(({ start }) => start);
  const ambiguous = open.flatMap((entry) => entry.ambiguous);
  const inCode = open.flatMap((entry) => fieldsOf(entry.indentedLines, lines).taken);
  const started = entries.filter(({ mark }) => /[~-]/.test(mark)).map(({ id }) => id);
  const known = new Set(items.map(({ start }) => start));
  const unknown = markdown.items.filter(({ start, parent }) => !parent && !known.has(start)).map(({ start }) => start);
  const skipped = [
    ...noteAbout(started, (ids) => `Counted ${ids} as finished, though only marked [-] or [~]. Write [ ] to run one.`),
    ...noteOn(unknown, file, (locations) => `Skipped ${locations}: only an item that starts with "- [ ] " is open.`),
    ...noteOn(lost, file, (locations) => `Skipped ${locations}: the item is empty, or a step of a finished one.`),
    ...noteOn(
      malformed,
      file,
      (locations) => `No task from ${locations}: an item starts with "- [ ] ", outside any quotation.`,
    ),
    ...noteOn(ambiguous, file, (locations) => `Kept ${locations} as prompt text: a field's name is in lower case.`),
    ...noteOn(inCode, file, (locations) => `Kept ${locations} as prompt text: indented this far, it is a code block.`),
  ];
  return { format: 'checklist', tasks, finished: entries.filter(({ isOpen }) => !isOpen).map(({ id }) => id), skipped };
}

/** Returns the fields under a file's items. Other tools' plans have lines such as "Verify: `make`" too. */
export function fieldsIn({ items, lines }: MarkdownFile): (Field & { isOwn: boolean })[] {
  return items
    .flatMap((item) => fieldsOf(item.textLines, lines).fields)
    .map((field) => ({
      ...field,
      isOwn: field.key === 'paths' || (field.key === 'verify' && !!lines[field.line]?.includes('verify')),
    }));
}

/**
 * Picks the items that are tasks. A nested item is only a step in its parent's prompt, unless it has its own fields.
 */
function entriesOf(items: readonly ChecklistItem[], lines: readonly string[]): Entry[] {
  const idFor = createIdSource();
  return items.flatMap((item) => {
    const own = fieldsOf(item.textLines, lines);
    if (item.title === '' || (item.parent && own.fields.length === 0)) return [];
    const written = own.fields.find(({ key }) => key === 'id');
    const id = written ? unwrap(written.value) : idFor(item.title, item.parent?.title ?? item.heading);
    return [{ ...item, ...own, id }];
  });
}

/** Returns a function that turns an `after` value into ids. The value may name items by id or by title. */
function createResolver(entries: readonly Entry[]): (value: string) => string[] {
  const ids = new Set(entries.map(({ id }) => id));
  const byTitle = new Map(entries.toReversed().map(({ title, id }) => [slugOf(title), id]));
  const resolve = (name: string): string | undefined => (ids.has(name) ? name : byTitle.get(slugOf(name)));
  return (value) => {
    const whole = resolve(unwrap(value));
    if (whole !== undefined) return [whole];
    const parts = withoutBrackets(value).split(',');
    return parts.flatMap((part) => resolve(unwrap(part.trim())) ?? wordsIn(part));
  };
}

function promptOf(entry: Entry, lines: readonly string[], starts: ReadonlyMap<number, Entry>): string {
  const taken = new Set(entry.taken);
  const body: string[] = [];
  for (let line = entry.start + 1; line < entry.end; line += 1) {
    const nested = starts.get(line);
    if (nested) line = nested.end - 1;
    else if (!taken.has(line)) body.push(lines[line] ?? '');
  }
  return `${entry.title}\n\n${dedent(body)}`.trim();
}

interface Field {
  key: string;
  value: string;
  line: number;
}

interface Fields {
  fields: Field[];
  /** The lines that the fields occupy, which are left out of the prompt. */
  taken: number[];
  /** Lines such as `Verify: the page loads`, which may be a sentence and so must not become a command. */
  ambiguous: number[];
}

/** Reads `key: value` lines, and `key:` above a list of values. */
function fieldsOf(textLines: readonly number[], lines: readonly string[]): Fields {
  const found: Fields = { fields: [], taken: [], ambiguous: [] };
  let list: { key: string; indent: number } | undefined;
  for (const line of textLines) {
    const text = lines[line] ?? '';
    const [, bulletIndent = '', item] = BULLET.exec(text) ?? [];
    const [, indent = '', bullet, written, rest = ''] = FIELD.exec(text) ?? [];
    if (list && item && !written && bulletIndent.length >= list.indent) {
      found.fields.push({ key: list.key, value: item.trim(), line });
      found.taken.push(line);
      continue;
    }
    list = undefined;
    if (!written) continue;
    const [key, value] = [written.toLowerCase(), rest.trim()];
    if (key !== written && key !== 'paths' && !value.startsWith('`')) {
      found.ambiguous.push(line);
      continue;
    }
    if (value) found.fields.push({ key, value, line });
    else list = { key, indent: indent.length + (bullet ? 1 : 0) };
    found.taken.push(line);
  }
  return found;
}

/** Removes the backticks or quotes that surround a whole value. */
function unwrap(value: string): string {
  const [, ...inner] = /^(?:`([^`]+)`|``(.+)``|"([^"]+)"|'([^']+)')$/s.exec(value) ?? [];
  return inner.find(Boolean)?.trim() ?? value;
}

/** Splits a value into commands. A line counts as several commands only if each is in backticks. */
function commandsIn(value: string): string[] {
  const isList = value.replace(/`[^`]+`/g, '').replace(/[\s,]/g, '') === '';
  return isList ? (value.match(/`[^`]+`/g) ?? [value]).map(unwrap) : [unwrap(value)];
}

/** Turns `[a, b]` into `a, b`, and leaves a glob such as `[ab]*.ts` unchanged. */
function withoutBrackets(value: string): string {
  return value.startsWith('[') && value.endsWith(']') ? value.slice(1, -1) : value;
}

/** Splits at commas and spaces, except inside quotes, backticks and a glob's braces. */
function wordsIn(value: string): string[] {
  const words: string[] = [];
  let word = '';
  let quote: string | undefined;
  let braces = 0;
  for (const character of withoutBrackets(value)) {
    if (character === quote) quote = undefined;
    else if (quote) word += character;
    else if (word === '' && '`"\''.includes(character)) quote = character;
    else if (braces === 0 && /[\s,]/.test(character)) {
      words.push(word);
      word = '';
    } else {
      if (character === '{') braces += 1;
      if (character === '}' && braces > 0) braces -= 1;
      word += character;
    }
  }
  return [...words, word].filter(Boolean);
}
