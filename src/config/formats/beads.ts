import * as z from 'zod';
import { plural } from '../../support/text.ts';
import { isRecord } from '../document.ts';
import {
  criteria,
  hasAny,
  hasOwnKeys,
  type Importer,
  importItems,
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
  priority: optional(rank),
  dependencies: optional(z.array(dependency, 'a list of dependencies')),
};

/** Reads the `issues.jsonl` file of beads. */
export const beads: Importer = {
  recognises: (items) =>
    hasAny(items, '_type', 'issue_type') ||
    (hasAny(items, 'status', 'priority', 'acceptance_criteria') && hasAny(items, 'title') && !hasOwnKeys(items)),
  read(lines, root) {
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
      after: item.dependencies
        ?.filter(({ issue_id = item.id, type = 'blocks' }) => issue_id === item.id && type === 'blocks')
        .map(({ depends_on_id }) => depends_on_id),
    }));
    const found = importItems('beads', items, list, root);
    const memories = records.length - kept.length;
    if (memories > 0) found.skipped.push(`Skipped ${plural(memories, 'memory line')}: a memory is not a task.`);
    return found;
  },
};
