import { LanesError, messageOf } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { type FileDocument, isRecord } from '../document.ts';

/** Whether the first line is a whole JSON object that is an item, rather than a file around a list. */
export function isJsonLines(text: string): boolean {
  try {
    const first: unknown = JSON.parse(/^\s*(\{[^\n]*)/.exec(text)?.[1] ?? '');
    return isRecord(first) && ['id', '_type', 'number'].some((key) => key in first) && !('userStories' in first);
  } catch {
    return false;
  }
}

/** One JSON value a line, as a list. */
export function parseJsonLines(text: string, file: string): FileDocument {
  const data: unknown[] = [];
  const lineNumbers: number[] = [];
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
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
