import { groupedBy } from '../../support/collections.ts';
import type { Source } from '../formats/importer.ts';
import { noteAbout } from '../formats/notes.ts';
import { type Heading, type MarkdownFile, proseIn } from '../formats/outline.ts';
import type { TaskList } from '../task-list.ts';
import { mentionsIn } from './mentions.ts';
import { inSteps } from './order.ts';
import { briefing, folderNameOf, importPlan, TESTS_FIRST, withDistinctIds } from './plan.ts';
import { PlanPaths } from './plan-paths.ts';
import { headedTasks, isMostOfFile, linesOf, listedTasks, noteStrayItems, type WrittenTask } from './written-tasks.ts';

const ID = String.raw`T-?\d{1,5}(?:\.\d{1,3})?[a-z]?`;
const LABEL = new RegExp(String.raw`^(?:\[P\]\s+)?(?:Task\s+)?\[?(${ID})\b\]?`);
const MARKS = /^(?:\*{0,2}\[(?:P|US[\w, +/-]{1,20})\]\*{0,2}[\s:]*)+/;
const TO = String.raw`\s?(?:[-–—]|\.{2,3}|to|through)\s?`;
/** Up to 50 ids and ranges, as in `T012, T013 and T020-T024`. */
const IDS = String.raw`\b${ID}(?:(?:${TO}|[\s,+&/]{1,3}(?:and\s)?)${ID}){0,50}\b`;
const WAITS = String.raw`\b(?:[Dd]epend(?:s|ent|ing|enc(?:y|ies))(?: on)?|[Dd]eps|[Aa]fter|[Rr]equires|[Nn]eeds|[Bb]locked by)[\s:*]{1,6}`;
const DEPENDENCY = new RegExp(`${WAITS}(${IDS})`, 'g');
const REMARK = String.raw`\s(?:\([^()]{0,80}\)\s)?`;
const STATED_AFTER = new RegExp(`(${IDS})${REMARK}${WAITS}(${IDS})`, 'g');
const STATED_BEFORE = new RegExp(`(${IDS})${REMARK}(?:blocks?|before)\\s(${IDS})`, 'g');
const RANGE = new RegExp(`(${ID})(?:${TO}(${ID}))?`, 'g');
const PURPOSE = /^\*\*(?:Goal|Purpose|Independent Test)\b/i;
const MAX_RANGE = 200;

type Task = WrittenTask & { id: string };

/** Reads spec-kit's `tasks.md`. Returns undefined for any other Markdown. */
export function readSpecKit(markdown: MarkdownFile, source: Source): TaskList | undefined {
  const [listed, headed] = [listedTasks(markdown, LABEL), headedTasks(markdown, LABEL)];
  const written = headed.length > listed.length ? headed : listed;
  const isParallel = ({ start }: WrittenTask): boolean => !!markdown.lines[start]?.includes('[P]');
  const hasPhases = markdown.headings.some(({ title }) => /^\W{0,4}(?:Phase\s|Tasks(?::| [—–-]))/.test(title));
  const isMarked = written.some((task) => isParallel(task) || MARKS.test(task.title));
  if (written.length === 0 || !(isMarked || (hasPhases && (written === headed || isMostOfFile(markdown, listed)))))
    return undefined;

  const tasks = withDistinctIds(written.map((task) => ({ ...task, id: task.label })));
  const mentions = tasks.map(({ prose }) => prose.flatMap(mentionsIn));
  const finder = new PlanPaths(source, mentions.flat());
  const contexts = contextsOf(markdown, tasks);
  const { dependencies, unknown } = dependenciesOf(markdown, tasks);
  const ending = briefing(source);

  const steps = new Map<string, number>();
  let step = 0;
  let run: string | undefined;
  for (const [index, task] of tasks.entries()) {
    // Marked items run together only if they are next to each other, under the same heading.
    const together = isParallel(task) && !unknown.has(task.id) ? contexts[index] : undefined;
    if (together === undefined || together !== run) step += 1;
    run = together;
    steps.set(task.id, step);
  }
  const moved = moveDown(steps, dependencies);
  const items = tasks.map((task, index) => ({
    ...task,
    paths: finder.mentioned(mentions[index] ?? []),
    title: task.title.replace(MARKS, '') || task.id,
    text: [task.body, contexts[index], ending, TESTS_FIRST],
    step: steps.get(task.id) ?? 0,
    after: dependencies.get(task.id) ?? [],
  }));
  const open = tasks.filter(({ id, isFinished }) => moved.has(id) && !isFinished).map(({ id }) => id);
  const notes = [
    ...noteAbout(open, (ids) => `Moved ${ids} down: a dependency comes later in the plan.`),
    ...noteAbout([...unknown], (ids) => `Kept ${ids} after all earlier items: a dependency is not in the plan.`),
    ...noteStrayItems(markdown, tasks),
    ...finder.notes,
  ];
  return importPlan({ format: 'spec-kit', name: folderNameOf(source), items: inSteps(items), notes }, source);
}

/** Moves each item that depends on a later one down to that one's step, and returns the ids that moved. */
function moveDown(steps: Map<string, number>, dependencies: ReadonlyMap<string, readonly string[]>): Set<string> {
  const dependants = groupedBy(
    [...dependencies].flatMap(([id, after]) => after.map((first) => ({ id, first }))),
    ({ first }) => first,
  );
  const moved = new Set<string>();
  // The latest steps go first, so that an item moves at most once.
  for (const [start, step] of [...steps].reverse()) {
    const reached = [start];
    for (const first of reached) {
      for (const { id } of dependants.get(first) ?? []) {
        if ((steps.get(id) ?? 0) >= step) continue;
        steps.set(id, step);
        moved.add(id);
        reached.push(id);
      }
    }
  }
  return moved;
}

/** Returns, for each task, the headings above it and the goals that are stated under them. */
function contextsOf(markdown: MarkdownFile, tasks: readonly Task[]): string[] {
  const taken = linesOf(tasks);
  const starts = new Set(tasks.map(({ start }) => start));
  const headings = new Map(markdown.headings.map((heading) => [heading.start, heading]));
  let above: (Heading & { goal: string[] })[] = [];
  const contexts: string[] = [];
  for (const [line, text] of markdown.lines.entries()) {
    const heading = headings.get(line);
    if (starts.has(line)) {
      const path = above.map(({ title }) => title.slice(0, 200)).join(' > ');
      contexts.push([...(path ? [`It is under: ${path}`] : []), ...above.flatMap(({ goal }) => goal)].join('\n'));
    } else if (taken.has(line) || markdown.codeLines.has(line)) continue;
    else if (heading) above = [...above.filter(({ level }) => level < heading.level), { ...heading, goal: [] }];
    else if (PURPOSE.test(text) && (above.at(-1)?.goal.length ?? 0) < 3) above.at(-1)?.goal.push(text.slice(0, 2000));
  }
  return contexts;
}

/** Reads "depends on T012" in an item, and sentences such as "T008 blocks T009" outside the items. */
function dependenciesOf(markdown: MarkdownFile, tasks: readonly Task[]) {
  const positions = new Map(tasks.map(({ id }, index) => [id, index]));
  const idsIn = (list = ''): string[] =>
    [...list.matchAll(RANGE)]
      .flatMap(([, first = '', last = first]) => {
        const [from, to] = [positions.get(first), positions.get(last)];
        if (from === undefined || to === undefined || to < from) return [first, last];
        return tasks.slice(Math.max(from, to - MAX_RANGE), to + 1).map(({ id }) => id);
      })
      .slice(-MAX_RANGE);
  const pairs = tasks.flatMap(({ id, prose }) =>
    [...prose.join('\n').matchAll(DEPENDENCY)].flatMap(([phrase, list]) =>
      idsIn(list)
        // "It is removed after T009" is no reason to reverse the written order.
        .filter((first) => /^(?:dep|block)/i.test(phrase) || (positions.get(first) ?? 0) <= (positions.get(id) ?? 0))
        .map((first) => ({ id, first })),
    ),
  );
  const unknown = new Set(pairs.filter(({ first }) => !positions.has(first)).map(({ id }) => id));

  const taken = linesOf(tasks);
  const rest = proseIn(markdown, { start: 0, end: markdown.lines.length }).filter((_, line) => !taken.has(line));
  const text = rest.join('\n').replaceAll('**', '');
  const stated = [
    ...[...text.matchAll(STATED_AFTER)].map(([, later, earlier]) => ({ later, earlier })),
    ...[...text.matchAll(STATED_BEFORE)].map(([, earlier, later]) => ({ later, earlier })),
  ]
    .slice(0, MAX_RANGE)
    .flatMap(({ later, earlier }) => idsIn(later).flatMap((id) => idsIn(earlier).map((first) => ({ id, first }))))
    // Such sentences are loosely worded, so they may not reverse the written order.
    .filter(({ id, first }) => (positions.get(first) ?? Infinity) < (positions.get(id) ?? 0));

  const known = groupedBy(
    [...pairs, ...stated].filter(({ first }) => positions.has(first)),
    ({ id }) => id,
  );
  return { dependencies: new Map([...known].map(([id, list]) => [id, list.map(({ first }) => first)])), unknown };
}
