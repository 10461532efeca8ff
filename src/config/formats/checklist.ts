import { BraceLimit } from '../../domain/paths/brace-limit.ts';
import { listSome } from '../../support/text.ts';
import { buildSpec } from '../build-spec.ts';
import type { KeyPath } from '../document.ts';
import { checkTaskCount } from '../limits.ts';
import { createIdSource, slugOf } from '../slugs.ts';
import type { LocatedTask, TaskList } from '../task-list.ts';
import { commandsIn, type Fields, fieldsOf, unwrap, withoutBrackets, wordsIn } from './checklist-fields.ts';
import { type ChecklistItem, outlineOf } from './checklist-items.ts';

interface Entry extends ChecklistItem, Fields {
  id: string;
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
  const margin = body.reduce((min, line) => (line.trim() ? Math.min(min, line.search(/\S/)) : min), Infinity);
  const text = body.map((line) => line.slice(margin).trimEnd()).join('\n');
  return `${entry.title}\n\n${text.replace(/^\n+/, '')}`.trim();
}

function noteOn(numbers: readonly number[], file: string, note: (locations: string) => string): string[] {
  return numbers.length > 0 ? [note(listSome(numbers.map((line) => `${file}:${line + 1}`)))] : [];
}

/** Reads the open items of a Markdown checklist. Returns undefined if the text has no checkbox. */
export function readChecklist(text: string, file: string, root: string): TaskList | undefined {
  const { items, malformed } = outlineOf(text, file);
  if (items.length + malformed.length === 0) return undefined;
  const lines = text.split('\n');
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
  const skipped = [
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
