import { basename, dirname } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../support/text.ts';
import { type Source, section, texts } from '../formats/importer.ts';
import type { MarkdownFile } from '../formats/outline.ts';
import type { TaskList } from '../task-list.ts';
import { mentionsIn } from './mentions.ts';
import { inSteps } from './order.ts';
import {
  briefing,
  documentsIn,
  folderNameOf,
  importPlan,
  MAX_CONTEXT_LENGTH,
  TESTS_FIRST,
  withDistinctIds,
} from './plan.ts';
import { PlanPaths } from './plan-paths.ts';
import { isMostOfFile, listedTasks, noteStrayItems, type WrittenTask } from './written-tasks.ts';

const LABEL = /^(\d{1,4}[a-z]?(?:\.\d{1,4}[a-z]?){0,4})(?=[.:]?(?:\s|$))/;
const REQUIREMENTS = /^[\s*+-]{0,20}(?:_Requirements?:|\*Requirements?:|Validates: Requirement)/;
const OPTIONAL = 'optional. To run one, remove the * after its box';
const graph = z.object({ waves: z.array(z.object({ tasks: texts })) });

/** `groups` has the items that this one is part of, outermost first. */
type Task = WrittenTask & { groups: WrittenTask[] };

/** Reads Kiro's `tasks.md`. Returns undefined for any other Markdown. */
export function readKiro(markdown: MarkdownFile, source: Source): TaskList | undefined {
  const written = listedTasks(markdown, LABEL);
  const block = markdown.tokens.findLast(({ type, content }) => type === 'fence' && content.includes('"waves"'));
  // A plain checklist may be numbered too.
  const hasSigns = written.some(({ isOptional, prose }) => isOptional || prose.some((line) => REQUIREMENTS.test(line)));
  if (!isMostOfFile(markdown, written) || !(block || hasSigns || isInSpecFolder(source))) return undefined;

  const waves = block && wavesIn(block.content);
  const tasks = withoutGroups(written);
  const mentions = new Map(written.map(({ start, prose }) => [start, prose.flatMap(mentionsIn)]));
  const finder = new PlanPaths(source, [...mentions.values()].flat());
  const guesses = new Map([...mentions].map(([start, own]) => [start, finder.mentioned(own)]));
  const ending = briefing(source);
  const feature = markdown.headings.find(({ level }) => level === 1)?.title.slice(0, MAX_CONTEXT_LENGTH);

  let latestWave = -1;
  const items = withDistinctIds(tasks.map((task) => ({ ...task, id: task.label }))).map((task, index) => {
    const wave = waves?.get(task.label);
    const groupWave = task.groups.map(({ label }) => waves?.get(label)).findLast((each) => each !== undefined);
    if (!task.isOptional) latestWave = Math.max(latestWave, wave ?? groupWave ?? -1);
    const found = [task, ...task.groups.slice(-1)].map(({ start }) => guesses.get(start));
    const groups = task.groups.map(({ title, body }) =>
      `It is part of: ${title}\n${body}`.slice(0, MAX_CONTEXT_LENGTH).trim(),
    );
    return {
      ...task,
      paths: found.find((paths) => paths?.length),
      text: [task.body, ...groups, section('Plan', feature), ending, TESTS_FIRST],
      // An item that is in no wave, such as a checkpoint, goes by itself after all that is written above it.
      step: wave ?? (groupWave ?? latestWave) + (index + 1) / (tasks.length + 1),
    };
  });
  const ordered = inSteps(
    items.map((item) => (item.isOptional ? { ...item, isWaived: true, leftOut: OPTIONAL } : item)),
  );
  const notes = [
    ...(block && !waves ? ['Kept the written order: the waves are not JSON with a list of "tasks" for each.'] : []),
    ...noteStrayItems(markdown, written),
    ...finder.notes,
  ];
  return importPlan({ format: 'kiro', name: folderNameOf(source), items: ordered, notes }, source);
}

function isInSpecFolder({ path }: Source): boolean {
  if (path === undefined || basename(path) !== 'tasks.md') return false;
  return path.includes('/.kiro/') || documentsIn(dirname(path)).some((each) => basename(each) === 'requirements.md');
}

/** Maps each task's number to its wave. */
function wavesIn(json: string): Map<string, number> | undefined {
  const waves = graph.safeParse(parseJson(json)).data?.waves;
  return waves && new Map(waves.flatMap(({ tasks }, wave) => tasks.map((label) => [label, wave] as const)));
}

/** `2` is only a group if `2.1` follows it. If all its items are optional, its own text is the work that is required. */
function withoutGroups(written: readonly WrittenTask[]): Task[] {
  const groups = new Set<number>();
  let above: WrittenTask[] = [];
  const tasks = written.map((task) => {
    const own = above.filter(({ label }) => task.label.startsWith(`${label}.`));
    above = [...own, task];
    for (const { start, body } of own) if (!task.isOptional || body === '') groups.add(start);
    return { ...task, groups: own, isOptional: above.some(({ isOptional }) => isOptional) };
  });
  return tasks.filter(({ start }) => !groups.has(start));
}
