import * as z from 'zod';
import { groupedBy } from '../../support/collections.ts';
import { plural } from '../../support/text.ts';
import { isRecord } from '../document.ts';
import { createAncestry, withParents } from '../plans/order.ts';
import { importPlan } from '../plans/plan.ts';
import {
  criteria,
  flag,
  hasAny,
  hasOwnKeys,
  type Importer,
  ignoredKeys,
  itemsOf,
  name,
  optional,
  rank,
  section,
  text,
  texts,
} from './importer.ts';

/** beads marks a deleted issue as a tombstone. */
const FINISHED = new Set(['closed', 'tombstone']);

const NOT_WORK = new Set(['epic', 'molecule', 'gate', 'message', 'merge-request', 'agent', 'role', 'rig']);
const DEFERRED = 'deferred';

const dependency = z.object(
  { issue_id: optional(name), depends_on_id: name, type: optional(name) },
  'an object with depends_on_id and type',
);

const issue = {
  id: name,
  title: name,
  description: optional(text),
  design: optional(text),
  acceptance_criteria: optional(texts),
  notes: optional(text),
  status: optional(text),
  issue_type: optional(text),
  defer_until: optional(text),
  pinned: optional(flag),
  ephemeral: optional(flag),
  is_template: optional(flag),
  priority: optional(rank),
  dependencies: optional(z.array(dependency, 'a list of dependencies')),
};

type Issue = z.output<z.ZodObject<typeof issue>>;

/** Reads the `issues.jsonl` file of beads, and keeps what `bd ready` would offer now or once other issues are closed. */
export const beads: Importer = {
  recognises: (items) =>
    hasAny(items, '_type', 'issue_type') ||
    (hasAny(items, 'status', 'priority', 'acceptance_criteria') && hasAny(items, 'title') && !hasOwnKeys(items)),
  read(lines, source) {
    const records = [lines.data].flat();
    const kept = records.flatMap((record, index) => (isRecord(record) && record._type === 'memory' ? [] : [index]));
    const list = {
      data: kept.map((index) => records[index]),
      where: ([index, ...rest]: readonly PropertyKey[]) => lines.where([kept[Number(index)] ?? 0, ...rest]),
    };
    const items = itemsOf(list, issue).map((item) => ({
      ...item,
      text: [item.description, section('Design', item.design), criteria(item.acceptance_criteria), item.notes],
      isFinished: FINISHED.has(item.status?.toLowerCase() ?? ''),
      leftOut: whyNotReady(item),
      parent: targetsOf(item, 'parent-child')[0],
    }));
    const children = groupedBy(items, ({ parent }) => parent);
    const childrenOf = (id: string): string[] => children.get(id)?.map((child) => child.id) ?? [];
    // An epic never becomes a task, so waiting for it means waiting for the work inside it.
    const epics = new Set(
      items
        .filter((item) => item.issue_type === 'epic' && !item.isFinished && children.has(item.id))
        .map(({ id }) => id),
    );
    const workIn = (ids: readonly string[]): string[] => {
      const all = new Set(ids);
      for (const id of all) if (epics.has(id)) for (const child of childrenOf(id)) all.add(child);
      return [...all].filter((id) => !epics.has(id));
    };
    const ancestorsOf = createAncestry(items);
    const linked = items.map((item) => {
      const ancestors = ancestorsOf(item).filter(({ isFinished }) => !isFinished);
      const ownEpics = ancestors.map(({ id }) => id).filter((id) => epics.has(id));
      const targets = [...targetsOf(item, 'blocks'), ...targetsOf(item, 'waits-for').flatMap(childrenOf)];
      return {
        ...item,
        leftOut: item.leftOut ?? ancestors.find(({ leftOut }) => leftOut === DEFERRED)?.leftOut,
        after: targets.filter((id) => !ownEpics.includes(id)),
      };
    });
    const ordered = withParents(linked).map((item) => ({ ...item, after: item.isFinished ? [] : workIn(item.after) }));
    const memories = records.length - kept.length;
    const notes = ignoredKeys(list, 'beads');
    if (memories > 0) notes.push(`Skipped ${plural(memories, 'memory line')}: a memory is not a task.`);
    return importPlan({ format: 'beads', items: ordered, notes }, source);
  },
};

function targetsOf({ id, dependencies = [] }: Issue, wanted: string): string[] {
  return dependencies
    .filter(({ issue_id = id, type = 'blocks' }) => issue_id === id && type === wanted)
    .map(({ depends_on_id }) => depends_on_id);
}

function whyNotReady(item: Issue): string | undefined {
  const status = item.status?.toLowerCase() ?? 'open';
  if (status === DEFERRED || Date.parse(item.defer_until ?? '') > Date.now()) return DEFERRED;
  if (NOT_WORK.has(item.issue_type ?? '')) return `of the type ${item.issue_type}, which is not a piece of work`;
  if (status !== 'open') return `marked as ${status}`;
  if (item.pinned || item.ephemeral || item.is_template) return 'pinned, ephemeral or a template';
  return targetsOf(item, 'conditional-blocks').length > 0 ? 'meant to run only if another issue fails' : undefined;
}
