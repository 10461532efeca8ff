import { inputError, messageOf } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { type FileDocument, isRecord, partOf } from '../document.ts';
import { checkTaskCount } from '../limits.ts';
import { readTaskMaster } from '../plans/task-master.ts';
import type { TaskList } from '../task-list.ts';
import { parseYaml } from '../yaml-document.ts';
import { beads } from './beads.ts';
import { github } from './github.ts';
import type { Importer, Source } from './importer.ts';
import { readNative } from './native.ts';
import { ralphTui } from './ralph-tui.ts';
import { ralphy } from './ralphy.ts';

/** The first importer that recognises a file reads it. */
const IMPORTERS: readonly Importer[] = [ralphTui, ralphy, github, beads];

const BLANK_OR_COMMENT = /^\s*(#|\/\/|$)/;

/** Reads YAML, JSON or JSON lines. Data that no importer recognises is read as Laneway's own format. */
export function readData(text: string, source: Source): TaskList {
  const document = parse(text, source.file);
  const tagged = readTaskMaster(document, source);
  if (tagged) return tagged;
  for (const importer of IMPORTERS) {
    const list = importer.listKey === undefined ? document : partOf(document, importer.listKey);
    if (Array.isArray(list.data) && importer.recognises(list.data.filter(isRecord)))
      return importer.read(list, source, document);
  }
  return readNative(document, source.root);
}

function parse(text: string, file: string): FileDocument {
  if (isJsonLines(text, file)) return parseJsonLines(text, file);
  checkTaskCount(countItems(text), file);
  return parseYaml(text, file);
}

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

/** Returns whether the first line is a complete JSON item, as opposed to an object that wraps a list of items. */
function isJsonLines(text: string, file: string): boolean {
  const line = text.split('\n').find((candidate) => !BLANK_OR_COMMENT.test(candidate)) ?? '';
  if (!line.trimStart().startsWith('{')) return false;
  try {
    const first: unknown = JSON.parse(line);
    return isRecord(first) && ['id', '_type', 'number'].some((key) => key in first) && !('userStories' in first);
  } catch {
    return file.endsWith('.jsonl');
  }
}

/** Parses one JSON value on each line into a list. */
function parseJsonLines(text: string, file: string): FileDocument {
  const data: unknown[] = [];
  const lineNumbers: number[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    if (BLANK_OR_COMMENT.test(line)) continue;
    try {
      data.push(JSON.parse(line));
    } catch (cause) {
      throw inputError(`This line is not valid JSON: ${oneLine(messageOf(cause), 120)}.`, {
        where: `${file}:${index + 1}`,
        fix: 'Put one whole object on each line, or export the file again.',
        cause,
      });
    }
    lineNumbers.push(index + 1);
  }
  return { data, where: ([index]) => `${file}:${lineNumbers[Number(index)] ?? 1}` };
}
