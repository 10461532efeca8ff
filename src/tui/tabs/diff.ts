import { patchLineStyle, withControlsShown } from '../../api/wording.ts';
import { type Line, line } from '../text/line.ts';

const LONGEST_LINE = 2000;
const FILE_HEADER = /^(index |--- |\+\+\+ )/;

/** A patch in colour, with each file's header cut down to its name. */
export function diffLines(patch: string, isCutOff = false): Line[] {
  if (!patch.trim()) return [line('It has changed nothing yet.', 'dim')];
  const lines: Line[] = [];
  let isInHeader = false;
  for (const text of patch.trimEnd().split('\n')) {
    if (text.startsWith('diff --git ')) {
      isInHeader = true;
      const name = /^diff --git a\/(.*) b\/\1$/.exec(text)?.[1] ?? text.slice('diff --git '.length);
      lines.push(...(lines.length > 0 ? [[]] : []), line(name, 'bold'));
      continue;
    }
    if (text.startsWith('@@')) isInHeader = false;
    if (isInHeader && FILE_HEADER.test(text)) continue;
    const style = isInHeader ? 'dim' : patchLineStyle(text);
    const shown = withControlsShown(text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text);
    lines.push(style ? line(shown, style) : line(shown));
  }
  return isCutOff
    ? [...lines, [], line('The rest is left out. `lanes diff <id> | less` has all of it.', 'dim')]
    : lines;
}
