import { diffArrays } from 'diff';
import type { PatchLine } from '../../api/index.ts';

/** A part of a line's text, by its offsets. */
export type Stretch = [from: number, to: number];

const TOKEN = /[\p{L}\p{N}\p{M}_]+|\s+|.\p{M}*/gsu;
/** These limits bound the work for a block of lines. A line past them shows as changed as a whole. */
const MAX_LINE_LENGTH = 1000;
const MAX_EDITS = 40;
const MAX_CANDIDATES = 6;
/** In lines that have less in common than this, marks would be noise. */
const MIN_COMMON_SHARE = 0.5;

/** Pairs each removed line with the added line that it became, and returns the words that differ in each. */
export function changedWords(lines: readonly PatchLine[]): Map<PatchLine, Stretch[]> {
  const marks = new Map<PatchLine, Stretch[]>();
  let [removed, added]: [PatchLine[], PatchLine[]] = [[], []];
  const pairUp = (): void => {
    for (const before of removed) {
      for (const [index, after] of added.slice(0, MAX_CANDIDATES).entries()) {
        const differences = compare(before.text, after.text);
        if (!differences) continue;
        marks.set(before, differences.removed).set(after, differences.added);
        added = added.slice(index + 1);
        break;
      }
    }
    [removed, added] = [[], []];
  };
  for (const line of lines) {
    if (line.sign === '-') removed.push(line);
    else if (line.sign === '+') added.push(line);
    else if (line.sign !== '\\') pairUp();
  }
  pairUp();
  return marks;
}

function compare(before: string, after: string): Record<'removed' | 'added', Stretch[]> | undefined {
  if (Math.max(before.length, after.length) > MAX_LINE_LENGTH) return undefined;
  const parts = diffArrays(before.match(TOKEN) ?? [], after.match(TOKEN) ?? [], { maxEditLength: MAX_EDITS });
  if (!parts) return undefined;
  const ink = (text: string): number => text.replace(/\s/g, '').length;
  const common = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : ink(part.value.join(''))), 0);
  if (2 * common < MIN_COMMON_SHARE * (ink(before) + ink(after))) return undefined;

  const stretchesOf = (side: 'removed' | 'added', other: 'removed' | 'added'): Stretch[] => {
    let offset = 0;
    return parts
      .filter((part) => !part[other])
      .flatMap((part): Stretch[] => {
        const from = offset;
        offset += part.value.join('').length;
        return part[side] ? [[from, offset]] : [];
      });
  };
  return { removed: stretchesOf('removed', 'added'), added: stretchesOf('added', 'removed') };
}
