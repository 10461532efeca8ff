// What the importers of plans have in common: they tell the agent where the plan is, and name all that they leave out.

import { readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { groupedBy } from '../../support/collections.ts';
import { isWithin, realPath } from '../../support/files.ts';
import { oneLine } from '../../support/text.ts';
import { type ImportedItem, importItems, type Source } from '../formats/importer.ts';
import { noteAbout } from '../formats/notes.ts';
import { byNumberAndName, isMarkdownName } from '../formats/syntax.ts';
import { createDistinctIds, idFrom, slugOf } from '../ids.ts';
import type { TaskList } from '../task-list.ts';

const DOCUMENT =
  /^(?:(?:spec|plan|design|requirements|bugfix|research|data-model|quickstart|[\d.]+-(?:CONTEXT|RESEARCH))\.md|contracts)$/;

/** This limits text that is repeated in the prompt of every item. */
export const MAX_CONTEXT_LENGTH = 10_000;

/** A lane must pass the checks to land, which a test that is written before its code would prevent. */
export const TESTS_FIRST =
  'If this item adds tests for code that a later item writes, mark them as skipped so that the checks pass. If it ' +
  'writes the code for such tests, enable them.';

interface PlanItem extends ImportedItem {
  /** Why this unfinished item does not become a task, as in `marked as optional`. */
  leftOut?: string;
  /** It is left out, but the items after it do not wait for it. */
  isWaived?: boolean;
  isStarted?: boolean;
}

export interface Plan {
  format: string;
  /** Set this if other plans use the same ids. */
  name?: string;
  items: readonly PlanItem[];
  notes: string[];
}

/** Leaves out the items that cannot run, with everything that waits for them, and turns the rest into tasks. */
export function importPlan({ format, name, items: written, notes }: Plan, source: Source): TaskList {
  const waived = new Set(written.filter(({ isWaived }) => isWaived).map(({ id }) => idFrom(id)));
  const items = withDistinctIds(written).map((item) => ({
    ...item,
    after: [...new Set(item.after?.map(idFrom))].filter((id) => id !== item.id && !waived.has(id)),
  }));
  const usable = usableIds(items);
  const known = new Set(items.map(({ id }) => id));
  const reasonFor = ({ leftOut, after }: (typeof items)[number]): string => {
    const unknown = after.find((id) => !known.has(id));
    if (leftOut !== undefined) return leftOut;
    if (unknown !== undefined) return `waiting for ${unknown}, which is not in the plan`;
    return 'waiting for a skipped item, or in a cycle of dependencies';
  };
  const reasons = groupedBy(
    items.filter(({ id }) => !usable.has(id)),
    reasonFor,
  );
  const kept = items.filter(({ id }) => usable.has(id));
  const started = kept.filter(({ isStarted, isFinished }) => isStarted && !isFinished);
  const renamed = items.filter(({ id, isFinished }, index) => !isFinished && id !== idFrom(written[index]?.id ?? ''));
  const list = importItems(format, kept, source, [
    ...[...reasons].flatMap(([reason, group]) =>
      noteAbout(idsOf(group), (ids) => `Skipped ${ids}: ${oneLine(reason)}.`),
    ),
    ...noteAbout(idsOf(started), (ids) => `Kept ${ids}: started in the plan, but not finished.`),
    ...noteAbout(idsOf(renamed), (ids) => `The plan repeats an id, so a later item with it became ${ids}.`),
    ...notes,
  ]);
  const leftOut = idsOf(items.filter((item) => !item.isFinished && item.leftOut !== undefined));
  const titles = new Map(items.map(({ id, title }) => [id, oneLine(title)]));
  return { ...list, leftOut, titles, plan: name && slugOf(name) };
}

const idsOf = (items: readonly PlanItem[]): string[] => items.map(({ id }) => id);

/** Returns the ids of the items that are finished, or that could run once those before them have. */
function usableIds(items: readonly (PlanItem & { after: string[] })[]): Set<string> {
  const wanted = items.filter(({ isFinished, leftOut }) => !isFinished && leftOut === undefined);
  const dependants = groupedBy(
    wanted.flatMap(({ id, after }) => after.map((first) => ({ id, first }))),
    ({ first }) => first,
  );
  const unmet = new Map(wanted.map(({ id, after }) => [id, after.length]));
  const usable = new Set(idsOf(items.filter(({ id, isFinished }) => isFinished || unmet.get(id) === 0)));
  // A set's iterator also visits what is added on the way.
  for (const met of usable) {
    for (const { id } of dependants.get(met) ?? []) {
      const left = (unmet.get(id) ?? 0) - 1;
      unmet.set(id, left);
      if (left === 0) usable.add(id);
    }
  }
  return usable;
}

export function withDistinctIds<Item extends { id: string; title: string }>(items: readonly Item[]): Item[] {
  const distinct = createDistinctIds();
  return items.map((item) => ({ ...item, id: distinct(idFrom(item.id), item.title) }));
}

/** Returns the name of the folder that a plan is in, which is the feature's name in most tools. */
export const folderNameOf = ({ path }: Source): string | undefined => path && basename(dirname(path));

/** Returns a path as a lane would write it: from the repository's root if it is inside, and otherwise in full. */
export function fromRoot(path: string, root: string): string {
  const [realRoot, real] = [realPath(root) ?? root, realPath(path) ?? path];
  return isWithin(realRoot, real) ? relative(realRoot, real) : path;
}

/** Lists a folder, or nothing if it is missing or unreadable. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort(byNumberAndName);
  } catch {
    return [];
  }
}

export function markdownFilesIn(folder: string): string[] {
  return namesIn(folder)
    .filter((name) => isMarkdownName(name) && !name.startsWith('.'))
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** Returns the full paths of the specifications and designs in a folder. */
export function documentsIn(folder: string): string[] {
  return namesIn(folder)
    .filter((name) => DOCUMENT.test(name))
    .map((name) => join(folder, name));
}

/** Returns the end of an item's prompt. It has no number, so it stays the same when other items change. */
export function briefing({ path, root }: Source, documents = path ? documentsIn(dirname(path)) : []): string {
  const others = documents.filter((document) => document !== path).map((document) => fromRoot(document, root));
  const plan = path ? `the plan in ${fromRoot(path, root)}` : 'a larger plan';
  const advice = [
    'Do only this item, because the others are separate tasks. Do not edit the plan or tick anything in it.',
    others.length > 0 && `Read what you need of the documents that go with it: ${others.join(', ')}.`,
    path &&
      'If the plan or a document is not in your worktree, it is not committed. Read it, without changing it, in the ' +
        'first checkout that `git worktree list` shows.',
  ];
  return [`This is one item of ${plan}.`, ...advice].filter(Boolean).join('\n');
}
