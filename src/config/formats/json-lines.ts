import { LanesError, messageOf } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { type FileDocument, isRecord } from '../document.ts';

const BLANK_OR_COMMENT = /^\s*(#|\/\/|$)/;

/** Returns whether the first line is a complete JSON item, as opposed to an object that wraps a list of items. */
export function isJsonLines(text: string, file: string): boolean {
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
export function parseJsonLines(text: string, file: string): FileDocument {
  const data: unknown[] = [];
  const lineNumbers: number[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    if (BLANK_OR_COMMENT.test(line)) continue;
    try {
      data.push(JSON.parse(line));
    } catch (cause) {
      throw new LanesError(`This line is not valid JSON: ${oneLine(messageOf(cause), 120)}.`, {
        where: `${file}:${index + 1}`,
        fix: 'Put one whole object on each line, or export the file again.',
        cause,
      });
    }
    lineNumbers.push(index + 1);
  }
  return { data, where: ([index]) => `${file}:${lineNumbers[Number(index)] ?? 1}` };
}
