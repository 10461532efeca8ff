import { basename } from 'node:path';
import { valueAt } from '../document.ts';
import { slugOf } from '../ids.ts';
import {
  criteria,
  flag,
  type Importer,
  ignoredKeys,
  importItems,
  itemsOf,
  name,
  optional,
  rank,
  text,
  texts,
} from './importer.ts';

const story = {
  id: name,
  title: name,
  description: optional(text),
  acceptanceCriteria: optional(texts),
  notes: optional(text),
  priority: optional(rank),
  passes: optional(flag),
  dependsOn: optional(texts),
};

/** Reads the `prd.json` file of ralph-tui or snarktank's Ralph. A priority only sorts, so no story waits for it. */
export const ralphTui: Importer = {
  listKey: 'userStories',
  recognises: () => true,
  read(list, source, whole) {
    const items = itemsOf(list, story).map((item) => ({
      ...item,
      text: [item.description, criteria(item.acceptanceCriteria), item.notes],
      isFinished: item.passes === true,
      after: item.dependsOn,
    }));
    const found = importItems('ralph-tui', items, source, ignoredKeys(list, 'ralph-tui'));
    // Each feature's stories start again at US-001, in a file of the same name.
    const branch = valueAt(whole.data, ['branchName']);
    return typeof branch === 'string' && branch ? { ...found, plan: slugOf(basename(branch)) } : found;
  },
};
