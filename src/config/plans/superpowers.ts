import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import { type Source, section } from '../formats/importer.ts';
import { type Heading, type MarkdownFile, proseIn } from '../formats/outline.ts';
import type { TaskList } from '../task-list.ts';
import { inferOrder } from './inferred-order.ts';
import { type Mention, mentionsIn } from './mentions.ts';
import { briefing, importPlan, MAX_CONTEXT_LENGTH, TESTS_FIRST, withDistinctIds } from './plan.ts';
import { PlanPaths } from './plan-paths.ts';
import { headedTasks, noteStrayItems, splitLabel, type WrittenTask } from './written-tasks.ts';

const LABEL = /^Task\s+([A-Z]?\d{1,4}(?:\.\d{1,3})?[a-z]?)\b/i;
const FILES = /^(?:[-*]\s+)?\*\*Files?(?: to \w+)?(?::\*\*|\*\*:)(.*)$/i;
const ENTRY = /^\s{0,12}[-*+]\s+(?!\[.\])(.*)$/;
const ONLY_READ = /^\W{0,3}(?:read|ref|reference|see|verify|check|run|review|inspect|keep|none|no|do not)\b/i;
const HEADER_FIELD = /^\*\*[^*]{1,40}(?::\*\*|\*\*:)/;

/** Reads a plan that superpowers wrote. Returns undefined for any other Markdown. */
export function readSuperpowers(markdown: MarkdownFile, source: Source): TaskList | undefined {
  const written = headedTasks(markdown, LABEL, headingsOf(markdown));
  const [first] = written;
  if (!first) return undefined;
  const header = proseIn(markdown, { start: 0, end: first.start });
  const lists = written.map((task) => fileListOf(markdown.lines.slice(task.start, task.end)));
  const namesSkill = header.some((line) => /superpowers:[a-z]/.test(line));
  if (!namesSkill && !lists.flat().some((entry) => /^\W{0,3}(?:Create|Modify|Test)\b/.test(entry))) return undefined;

  const mentions = lists.map((entries) => entries.filter((entry) => !ONLY_READ.test(entry)).map(filesIn));
  const finder = new PlanPaths(source, mentions.flat(2));
  const ending = briefing(source, designsFor(source));
  const context = section('From the top of the plan', contextIn(header));
  const tasks = withDistinctIds(written.map((task) => ({ ...task, id: `task-${task.label}` }))).map((task, index) => {
    const listed = finder.mentioned(mentions[index]?.flat() ?? []);
    const forgotten = committedBy(task).filter(({ name }) => !listed.some((path) => `/${path}`.endsWith(`/${name}`)));
    const entries = lists[index] ?? [];
    return {
      ...task,
      // The step that commits may name a file that the list forgot, such as a lockfile.
      paths: listed.length > 0 ? [...listed, ...finder.mentioned(forgotten)] : [],
      created: entries
        .filter((entry) => /^\W{0,3}Create/i.test(entry))
        .flatMap(filesIn)
        .map(({ name }) => name),
      removesFiles: entries.some((entry) => /^\W{0,3}(?:Delete|Remove|Move|Rename)/i.test(entry)),
      text: [task.body, context, ending, TESTS_FIRST],
    };
  });
  const notes = [...noteStrayItems(markdown, tasks), ...finder.notes];
  const name = source.path && parse(source.path).name;
  return importPlan({ format: 'superpowers', name, items: inferOrder(tasks), notes }, source);
}

/** Adds the tasks' headings that Markdown takes for code, because a fence above them was nested or never closed. */
function headingsOf({ headings, lines, tokens }: MarkdownFile): Heading[] {
  const labelOf = ({ title }: Heading): string | undefined => splitLabel(title, LABEL)?.label;
  const seen = new Set(headings.map(labelOf));
  const level = headings.find(labelOf)?.level;
  const hidden = tokens.flatMap(({ type, map }) => {
    if (type !== 'fence' || !map) return [];
    const inside = lines.slice(...map).flatMap((line, offset) => {
      const [, marks = '', title = ''] = /^(#{1,6}) (.*)/.exec(line) ?? [];
      const heading = { title, level: marks.length, start: map[0] + offset };
      return heading.level === level && labelOf(heading) ? [heading] : [];
    });
    // A plan that is quoted as an example starts its numbers again.
    const labels = inside.map(labelOf);
    if (labels.some((label) => seen.has(label)) || !(labels[0] === '1' || seen.has(String(Number(labels[0]) - 1))))
      return [];
    for (const label of labels) seen.add(label);
    return inside;
  });
  return [...headings, ...hidden].sort((a, b) => a.start - b.start);
}

/** Returns the entries under a task's first `**Files:**` line. */
function fileListOf(lines: readonly string[]): string[] {
  const start = lines.findIndex((line) => FILES.test(line));
  if (start === -1) return [];
  const entries = [FILES.exec(lines[start] ?? '')?.[1]?.trim() ?? ''];
  for (const line of lines.slice(start + 1)) {
    const entry = ENTRY.exec(line)?.[1];
    if (entry !== undefined) entries.push(entry);
    else if (/^\S/.test(line)) break;
  }
  return entries;
}

/** Returns the files of an entry such as "Modify: `a.ts:10-20` (see `b.ts`)", without those in its remarks. */
function filesIn(entry: string): Mention[] {
  const bare = entry.replace(/`[^`]+`|(?<=\s)\([^()]{0,300}\)(?!\/)/g, (part) => (part.startsWith('`') ? part : ''));
  const [files = ''] = bare.split(/\s[—–-]\s|\s\((?![\w-]{1,40}\)\/)/);
  const first = /^[^`]{0,40}?:\W{0,3}`([\p{L}\p{N} ./_()[\]-]{1,300})`/u.exec(files)?.[1];
  const found = mentionsIn(files);
  // In this position a name is a file even if it has a space or no extension.
  const names = first && !found.some(({ name }) => name === first) ? [{ name: first }, ...found] : found;
  return names.map(({ name }, index) => ({ name, isQuoted: true, isChanged: true, isListed: index === 0 && !!first }));
}

function committedBy({ body }: WrittenTask): Mention[] {
  return [...body.matchAll(/^[ \t]{0,12}git add ([^&;#\n]*)/gm)]
    .flatMap(([, names = '']) => mentionsIn(names))
    .filter(({ name }) => /\.\w+$/.test(name) && !name.includes('*'));
}

/** Keeps the goal, the architecture and the constraints, but not the instruction to carry out the whole plan. */
function contextIn(header: readonly string[]): string {
  let inConstraints = false;
  let inField = false;
  const kept = header.filter((line) => {
    if (line.startsWith('#')) inConstraints = /constraints/i.test(line);
    const wasInField = inField;
    inField = HEADER_FIELD.test(line) || (inField && line.trim() !== '');
    return (inConstraints || inField || wasInField) && line !== '---' && !line.includes('SUB-SKILL');
  });
  return kept.join('\n').trim().slice(0, MAX_CONTEXT_LENGTH);
}

/** The design has the plan's name with `-design` added, and is beside it or in the `specs` folder next to its own. */
function designsFor({ path }: Source): string[] {
  if (!path) return [];
  const { dir, name } = parse(path);
  const design = `${name.replace(/-(?:plan|impl|implementation(?:-plan)?)$/, '')}-design.md`;
  return [join(dir, design), join(dir, '../specs', design)].filter((each) => existsSync(each));
}
