import { type FileDocument, isRecord, partOf } from '../document.ts';
import { checkTaskCount } from '../limits.ts';
import type { TaskList } from '../task-list.ts';
import { parseYaml } from '../yaml-document.ts';
import { beads } from './beads.ts';
import type { Importer } from './foreign.ts';
import { github } from './github.ts';
import { isJsonLines, parseJsonLines } from './json-lines.ts';
import { readNative } from './native.ts';
import { ralphTui } from './ralph-tui.ts';
import { ralphy } from './ralphy.ts';

/** The first importer that recognises a file reads it. */
const IMPORTERS: readonly Importer[] = [ralphTui, ralphy, github, beads];

/**
 * Counts the outermost list cheaply, so that a file with too many tasks is rejected before the slow YAML parser runs.
 */
function countItems(text: string): number {
  try {
    const data: unknown = JSON.parse(text);
    const list = isRecord(data) ? (data.tasks ?? data.userStories) : data;
    return Array.isArray(list) ? list.length : 0;
  } catch {
    const indent = /^ *(?=-\s)/m.exec(text)?.[0];
    return indent === undefined ? 0 : text.split(`\n${indent}- `).length - 1;
  }
}

function parse(text: string, file: string): FileDocument {
  if (isJsonLines(text, file)) return parseJsonLines(text, file);
  checkTaskCount(countItems(text), file);
  return parseYaml(text, file);
}

/** Reads YAML, JSON or JSON lines. Data that no importer recognises is read as Laneway's own format. */
export function readData(text: string, file: string, root: string): TaskList {
  const document = parse(text, file);
  for (const importer of IMPORTERS) {
    const list = importer.listKey === undefined ? document : partOf(document, importer.listKey);
    if (Array.isArray(list.data) && importer.recognises(list.data.filter(isRecord))) return importer.read(list, root);
  }
  return readNative(document, root);
}
