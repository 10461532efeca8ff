import { LanesError } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { boundedMemo } from './memo.ts';
import { piecesOf } from './syntax.ts';

const MAX_EXPANSIONS = 256;

/** Expands `a/{b,c}` to `a/b` and `a/c`. Unmatched braces, and braces without a comma, are ordinary characters. */
export function expandBraces(pattern: string): readonly string[] {
  return pattern.includes('{') ? expansions(pattern, () => expand(pattern)) : [pattern];
}

const expansions = boundedMemo<readonly string[]>(2_000_000, (pattern, all) => pattern.length * all.length);

function expand(pattern: string): string[] {
  const done: string[] = [];
  const pending = [piecesOf(pattern)];
  for (let pieces = pending.pop(); pieces; pieces = pending.pop()) {
    const choices = splitAtGroup(pieces);
    if (choices) pending.push(...choices.reverse());
    else done.push(pieces.join(''));
    if (done.length + pending.length > MAX_EXPANSIONS) {
      throw new LanesError(`The braces in "${oneLine(pattern, 80)}" give more than ${MAX_EXPANSIONS} patterns.`, {
        fix: 'Name a folder, or use * in place of a long list.',
      });
    }
  }
  return [...new Set(done)];
}

/** Returns one copy of the pattern for each alternative in its leftmost group, or null if it has no group. */
function splitAtGroup(pieces: readonly string[]): string[][] | null {
  const open: number[][] = [];
  let leftmost: number[] | undefined;
  for (const [at, piece] of pieces.entries()) {
    if (piece === '{') open.push([at]);
    else if (piece === ',') open.at(-1)?.push(at);
    else if (piece === '}') {
      const marks = [...(open.pop() ?? []), at];
      if (marks.length > 2 && (marks[0] ?? 0) < (leftmost?.[0] ?? Infinity)) leftmost = marks;
    }
  }
  if (!leftmost) return null;
  const marks = leftmost;
  const before = pieces.slice(0, marks[0]);
  const after = pieces.slice((marks.at(-1) ?? 0) + 1);
  return marks.slice(0, -1).map((mark, index) => [...before, ...pieces.slice(mark + 1, marks[index + 1]), ...after]);
}
