import { isMap, isScalar, isSeq, visit, Document as YamlDocument } from 'yaml';
import type { TaskSpec } from '../domain/settings.ts';
import { taskData } from './task-data.ts';

const MAX_ONE_LINE_LIST = 80;
const ONE_LINE_KEYS = new Set<unknown>(['paths', 'after', 'args']);

/** Formats tasks as a YAML file for a person to edit. Reading the file back produces the same tasks. */
export function renderTaskFile(specs: readonly TaskSpec[]): string {
  const document = new YamlDocument({ tasks: specs.map(taskData) }, { aliasDuplicateObjects: false });
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !isSeq(value)) return;
      const line = ONE_LINE_KEYS.has(key.value) ? value.items.join(', ') : undefined;
      value.flow = line !== undefined && line.length <= MAX_ONE_LINE_LIST && !line.includes('\n');
      for (const item of value.items.slice(1)) if (isMap(item)) item.spaceBefore = true;
    },
    Scalar(_, node) {
      // A block scalar cannot represent every kind of leading and trailing whitespace.
      if (typeof node.value === 'string' && /^\s|\s\s$/.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, doubleQuotedAsJSON: true });
}
