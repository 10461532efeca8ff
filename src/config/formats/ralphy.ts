import { groupedBy } from '../../support/collections.ts';
import { createIdSource } from '../ids.ts';
import {
  flag,
  hasAny,
  hasOwnKeys,
  type Importer,
  ignoredKeys,
  importItems,
  itemsOf,
  name,
  optional,
  rank,
  text,
} from './importer.ts';

const task = { title: name, description: optional(text), completed: optional(flag), parallel_group: optional(rank) };

/**
 * Maps each unfinished group to the unfinished ids of the nearest lower group. Group 0 means that there is no group.
 */
function groupsBefore(items: readonly { id: string; isFinished: boolean; group: number }[]): Map<number, string[]> {
  const open = items.filter(({ isFinished, group }) => !isFinished && group !== 0);
  const members = groupedBy(open, ({ group }) => group);
  const groups = [...members].sort(([a], [b]) => a - b);
  return new Map(groups.map(([group], index) => [group, groups[index - 1]?.[1].map(({ id }) => id) ?? []]));
}

/** Reads ralphy's YAML or JSON. It uses the key `tasks` as Laneway's format does, but its tasks have no ids. */
export const ralphy: Importer = {
  listKey: 'tasks',
  recognises: (items) =>
    hasAny(items, 'completed', 'parallel_group')
      ? !(hasAny(items, 'id') && hasOwnKeys(items))
      : hasAny(items, 'title') && !hasAny(items, 'id') && !hasOwnKeys(items),
  read(list, source) {
    const idFor = createIdSource();
    const items = itemsOf(list, task).map(({ title, description, completed, parallel_group, where }) => ({
      id: idFor(title, description ?? ''),
      title,
      text: [description],
      isFinished: completed === true,
      group: parallel_group ?? 0,
      where,
    }));
    const before = groupsBefore(items);
    const ordered = items.map((item) => ({ ...item, after: before.get(item.group) }));
    return importItems('ralphy', ordered, source, ignoredKeys(list, 'ralphy'));
  },
};
