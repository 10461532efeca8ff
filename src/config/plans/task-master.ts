import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { oneLine } from '../../support/text.ts';
import { type FileDocument, isRecord, partOf, valueAt } from '../document.ts';
import {
  criteria,
  hasAny,
  hasOwnKeys,
  ignoredKeys,
  itemsOf,
  name,
  optional,
  rankOf,
  type Source,
  section,
  text,
  texts,
} from '../formats/importer.ts';
import { noteAbout } from '../formats/notes.ts';
import type { TaskList } from '../task-list.ts';
import { briefing, importPlan } from './plan.ts';
import { PlanPaths } from './plan-paths.ts';

const DEFAULT_TAG = 'master';
const FINISHED = ['done', 'completed'];
const OPEN = ['pending', 'in-progress'];

const status = optional(text.transform((written) => written.toLowerCase().replace(/[ _]/, '-')));
const work = { title: optional(text), description: optional(text), details: optional(text), status };
const file = z.object({ path: name, action: optional(text) }, 'an object with path and action');
const task = {
  id: name,
  ...work,
  title: name,
  testStrategy: optional(text),
  acceptanceCriteria: optional(texts),
  priority: optional(text),
  dependencies: optional(texts),
  subtasks: optional(z.array(z.object(work, 'an object with a title'), 'a list of subtasks')),
  relevantFiles: optional(z.array(file, 'a list of files')),
};

/** Reads one tag of Task Master's `tasks.json`. Returns undefined for any other data. */
export function readTaskMaster(document: FileDocument, source: Source): TaskList | undefined {
  const { data } = document;
  if (!isRecord(data)) return undefined;
  const tags = Object.keys(data).filter((tag) => isTaskList(valueAt(data, [tag, 'tasks'])));
  const isUntagged = isTaskList(data.tasks);
  if (!isUntagged && tags.length === 0) return undefined;
  const tag = [currentTag(source), DEFAULT_TAG].find((each) => each && tags.includes(each)) ?? tags[0] ?? DEFAULT_TAG;
  const list = tags.length > 0 ? partOf(document, tag, 'tasks') : partOf(document, 'tasks');

  const finder = new PlanPaths(source);
  const ending = `${briefing(source, [])}\nIts tag is "${tag}".`;
  const items = itemsOf(list, task).map(({ status = 'pending', relevantFiles = [], ...item }) => ({
    ...item,
    id: idOf(item.id),
    text: [
      item.description,
      section('Details', item.details),
      section('Steps', item.subtasks?.map(stepOf).join('\n')),
      section('Relevant files', relevantFiles.map(({ path }) => `- ${path}`).join('\n')),
      criteria(item.acceptanceCriteria),
      section('Test strategy', item.testStrategy),
      ending,
    ],
    paths: finder.listed(relevantFiles.filter(({ action }) => action !== 'reference').map(({ path }) => path)),
    // A dependency on a subtask, such as 3.2, is one on its task.
    after: item.dependencies?.map((id) => idOf(id.replace(/^(\d+)\.\d+$/, '$1'))),
    priority: rankOf(item.priority),
    isFinished: FINISHED.includes(status),
    isStarted: status === 'in-progress',
    // Task Master counts a dependency on a cancelled task as met.
    isWaived: status === 'cancelled',
    leftOut: OPEN.includes(status) ? undefined : `marked as ${status}`,
  }));
  const others = Object.keys(data)
    .filter((other) => other !== tag && Array.isArray(valueAt(data, [other, 'tasks'])))
    .map((other) => oneLine(other, 60));
  const notes = [
    ...noteAbout(
      others,
      (names) => `Read the tag ${oneLine(tag, 60)}, and not ${names}. "task-master use-tag" chooses another.`,
    ),
    ...ignoredKeys(list, 'task-master'),
    ...finder.notes,
  ];
  return importPlan({ format: 'task-master', name: tag, items, notes }, source);
}

function isTaskList(list: unknown): boolean {
  const items = Array.isArray(list) ? list.filter(isRecord) : [];
  if (hasAny(items, 'testStrategy', 'subtasks')) return hasAny(items, 'id') && hasAny(items, 'status', 'details');
  return (
    hasAny(items, 'id') && hasAny(items, 'status') && hasAny(items, 'details', 'dependencies') && !hasOwnKeys(items)
  );
}

const idOf = (id: string): string => (/^\d/.test(id) ? `task-${id.replace(/\.0$/, '')}` : id);

function stepOf({ title, description, details, status = '' }: z.output<z.ZodObject<typeof work>>): string {
  const state = ['', ...OPEN].includes(status) ? '' : ` (${status}, so leave it)`;
  const lines = [`${title ?? ''}${state}`, ...(state ? [] : [description, details])].filter(Boolean).join('\n');
  return `- ${lines.replaceAll('\n', '\n  ')}`;
}

function currentTag({ path }: Source): string | undefined {
  try {
    return path && String(JSON.parse(readFileSync(join(dirname(path), '../state.json'), 'utf8')).currentTag);
  } catch {
    return undefined;
  }
}
