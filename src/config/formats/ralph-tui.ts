import { criteria, flag, type Importer, importItems, itemsOf, name, optional, rank, text, texts } from './importer.ts';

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

/** Reads the `prd.json` file of ralph-tui. */
export const ralphTui: Importer = {
  listKey: 'userStories',
  recognises: () => true,
  read(list, root) {
    const items = itemsOf(list, story).map((item) => ({
      ...item,
      text: [item.description, criteria(item.acceptanceCriteria), item.notes],
      isFinished: item.passes === true,
      after: item.dependsOn,
    }));
    return importItems('ralph-tui', items, list, root);
  },
};
