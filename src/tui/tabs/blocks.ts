import { logLine } from '../model/log-tail.ts';
import { type Line, line, span } from '../text/line.ts';

/** Text of many lines, set in. */
export function indented(text: string | null, by = '  '): Line[] {
  return text?.trim()
    ? text
        .trimEnd()
        .split('\n')
        .map((each) => [span(by), ...logLine(each)])
    : [];
}

/** Lines under a title, or nothing when there are none. */
export function section(title: string, lines: Line[]): Line[] {
  return lines.length > 0 ? [line(title, 'bold'), ...lines] : [];
}

/** The blocks that are not empty, with a blank line between them. */
export function spaced(...blocks: Line[][]): Line[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? [[], ...block] : block));
}
