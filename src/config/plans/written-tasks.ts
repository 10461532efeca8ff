// Finds the numbered tasks of a Markdown plan, whether they are written as list items or as headings.
import { noteOn } from '../formats/notes.ts';
import { dedent, type Heading, isTicked, type LineRange, type MarkdownFile, proseIn } from '../formats/outline.ts';

const STEP = /^\s{0,8}(?:[-*+]\s+(?:\[.?\]\s+)?)?(?:\*\*|#{2,6} )Step \d/;
const CHECKBOX_LINE = /^\s{0,8}[-*+]\s+\[([ xX~-])\]\s/;
const DONE_IN_HEADING = /✅|\[[xX]\]|[([](?:[Dd]one|DONE|[Cc]ompleted?|COMPLETED?)[)\]]|[-–—] (?:DONE|COMPLETED?)$/;

const ONLY_CHECKS =
  /^(?:\W|\[\w+\]){0,20}(?:(?:final|full|manual|static|automated)\s){0,3}(?:checkpoint|verify|verification(?=\W*$|\W\W| and| of)|confirm (?:that|all|the|no)|smoke test|(?:re-?)?run|ensure (?:that )?all tests)\b/i;
const CHANGES = /\b(?:add|create|implement|update|write|install|init|\w*generate|migrat\w+)\b/i;

export interface WrittenTask extends LineRange {
  /** The number or id, as the plan has it. */
  label: string;
  title: string;
  /** The text below the title. */
  body: string;
  /** The title and the lines below it, without code. */
  prose: string[];
  isFinished: boolean;
  isStarted: boolean;
  isOptional: boolean;
  /** The title is like "Run the tests". */
  isCheck: boolean;
  where: string;
}

/** Splits a title into the label that `pattern` captures at its start, and the rest. Either may be in bold. */
export function splitLabel(title: string, pattern: RegExp): { label: string; title: string } | undefined {
  const bare = title.replace(/^(?:(?:✅|\[[ xX]\])\s*)?(?:\*\*(.*?)\*\*|`(.*?)`)?/, '$1$2');
  const [whole, label] = pattern.exec(bare) ?? [];
  if (whole === undefined || label === undefined) return undefined;
  return { label, title: bare.slice(whole.length).replace(/^[\s:.)–—-]+/, '') || whole };
}

/** Returns the checkbox items that have a label. Other checkboxes inside such an item are its steps. */
export function listedTasks(markdown: MarkdownFile, pattern: RegExp): WrittenTask[] {
  const labelled = markdown.items.flatMap((item) => {
    const split = splitLabel(item.title, pattern);
    return split ? [{ item, ...split }] : [];
  });
  return labelled.map(({ item, label, title }, index) => ({
    ...taskAt(markdown, label, title, {
      start: item.start,
      end: Math.min(item.end, labelled[index + 1]?.item.start ?? Infinity),
    }),
    isFinished: isTicked(item),
    isStarted: !item.isOpen,
    isOptional: item.isStarred,
  }));
}

/** Returns the sections whose heading has a label. The checkboxes in a section are its steps. */
export function headedTasks(markdown: MarkdownFile, pattern: RegExp, headings = markdown.headings): WrittenTask[] {
  const sections: { heading: Heading; label: string; title: string; others: Heading[] }[] = [];
  for (const heading of headings) {
    const split = splitLabel(heading.title, pattern);
    if (split) sections.push({ heading, ...split, others: [] });
    else sections.at(-1)?.others.push(heading);
  }
  return sections.map(({ heading, label, title, others }, index) => {
    const { start, level } = heading;
    const lines = markdown.lines.slice(start, sections[index + 1]?.heading.start);
    // Plans often nest code fences wrongly, which turns a line of an example into a heading. Later steps give that away.
    const lastStep = start + lines.findLastIndex((line) => STEP.test(line));
    const end = others.find((other) => other.level <= level && other.start > lastStep)?.start ?? start + lines.length;
    const task = taskAt(markdown, label, title, { start, end });
    const steps = lines.slice(0, end - start).filter((line) => STEP.test(line) && CHECKBOX_LINE.test(line));
    const marks = (steps.length > 0 ? steps : task.prose).flatMap((line) => CHECKBOX_LINE.exec(line)?.[1] ?? []);
    return {
      ...task,
      isFinished: DONE_IN_HEADING.test(heading.title) || /^x+$/i.test(marks.join('')),
      isStarted: marks.some((mark) => mark !== ' '),
      isOptional: false,
    };
  });
}

function taskAt(markdown: MarkdownFile, label: string, title: string, { start, end }: LineRange) {
  return {
    label,
    title,
    start,
    end,
    body: dedent(markdown.lines.slice(start + 1, end))
      .replace(/(?:^|\n)-{3,9}$/, '')
      .trimEnd(),
    isCheck: ONLY_CHECKS.test(title) && !CHANGES.test(title),
    prose: [title, ...proseIn(markdown, { start: start + 1, end })],
    where: `${markdown.file}:${start + 1}`,
  };
}

/** A few checkboxes that happen to start with a number do not make a file a plan. */
export function isMostOfFile({ items }: MarkdownFile, listed: readonly WrittenTask[]): boolean {
  return listed.length > 0 && 2 * listed.length >= items.filter(({ parent }) => !parent).length;
}

/** Returns the numbers of the lines that the tasks occupy. */
export function linesOf(tasks: readonly LineRange[]): ReadonlySet<number> {
  return new Set(tasks.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, offset) => start + offset)));
}

/** Names the open checkboxes that are not part of any task. */
export function noteStrayItems({ items, malformed, file }: MarkdownFile, tasks: readonly LineRange[]): string[] {
  const taken = linesOf(tasks);
  const open = [...items.filter((item) => !isTicked(item)).map(({ start }) => start), ...malformed];
  const stray = open.filter((line) => !taken.has(line));
  return noteOn(stray, file, (locations) => `Skipped ${locations}: the checkbox is not part of a numbered task.`);
}
