import { count } from '../values.ts';
import { hasAny, type Importer, ignoredKeys, importItems, itemsOf, name, optional, text } from './importer.ts';

const issue = { number: count(1), title: name, body: optional(text), state: optional(text) };

/** Reads the output of `gh issue list --json number,title,body`. */
export const github: Importer = {
  recognises: (items) => hasAny(items, 'number'),
  read(list, source) {
    const items = itemsOf(list, issue).map(({ number, title, body, state, where }) => ({
      id: `issue-${number}`,
      title,
      text: [body],
      isFinished: state?.toLowerCase() === 'closed',
      where,
    }));
    return importItems('github', items, source, ignoredKeys(list, 'github'));
  },
};
