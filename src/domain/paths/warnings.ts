import { oneLine } from '../../support/text.ts';
import { namesIn } from './existing.ts';
import { fold } from './fold.ts';
import type { ExpandedPattern } from './locate.ts';
import { boundedMemo, weakMemo } from './memo.ts';
import { literalPattern } from './normalize.ts';
import { isBracket, piecesOf, unescaped, wildcardsIn } from './syntax.ts';
import type { TargetTree } from './types.ts';

// Web frameworks name routes like this: `[id]`, `[...slug]`, `[[lang]]`, `[slug].tsx`.
const ROUTE_NAME = /^\[{1,2}(\.{3})?[a-z_][\w=]+(-[a-z]{2,})*\]{1,2}(\.[\w.]+)?$/i;

export function warningsFor(expanded: ExpandedPattern, tree: TargetTree): string[] {
  return [bracketWarning(expanded), typoWarning(expanded, tree)].filter((warning) => warning !== null);
}

function bracketWarning({ segments, endsInSlash }: ExpandedPattern): string | null {
  const suspect = segments.find((segment) => ROUTE_NAME.test(segment) && piecesOf(segment).some(isBracket));
  if (!suspect) return null;
  const meant = segments.map((each) => (ROUTE_NAME.test(each) || wildcardsIn(each) === 0 ? asLiteral(each) : each));
  const pattern = `${meant.join('/')}${endsInSlash ? '/' : ''}`;
  return `${quoted(suspect)} is not on the target, so its brackets match one character. If it is a name, write ${quoted(pattern)}.`;
}

function typoWarning({ segments, endsInSlash }: ExpandedPattern, tree: TargetTree): string | null {
  let parent = '';
  for (const [at, segment] of segments.entries()) {
    if (wildcardsIn(segment) > 0) return null;
    const name = unescaped(segment);
    if (tree.kind(parent + name) === undefined) {
      const mustBeFolder = endsInSlash || at < segments.length - 1;
      const meant = siblingsOf(tree.files())(fold(parent))
        .get(digitsOf(name))
        ?.find((other) => isTypo(fold(name), fold(other)) && (!mustBeFolder || tree.kind(parent + other) === 'folder'));
      if (meant === undefined) return null;
      const shown = (parts: readonly string[]): string => quoted(parts.join('/') + (endsInSlash ? '/' : ''));
      return `${shown(segments)} matches nothing on the target. Did you mean ${shown(segments.with(at, literalPattern(meant)))}?`;
    }
    parent += `${name}/`;
  }
  return null;
}

/** Groups the names in a folded folder by their digits, because `page2` beside `page1` is a new page and not a typo. */
const siblingsOf = weakMemo((files: readonly string[]) => {
  const groupsIn = boundedMemo<Map<string, string[]>>(20_000);
  return (folder: string): Map<string, string[]> => groupsIn(folder, () => groupedByDigits(namesIn(folder, files)));
});

function groupedByDigits(names: Iterable<string>): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const name of names) {
    const digits = digitsOf(name);
    const group = groups.get(digits) ?? [];
    group.push(name);
    groups.set(digits, group);
  }
  return groups;
}

function digitsOf(name: string): string {
  return name.replace(/\D+/g, '');
}

/** A typo is one letter added, lost or changed, or two swapped. In a very short name, only a swap counts. */
function isTypo(typed: string, real: string): boolean {
  if (Math.abs(typed.length - real.length) > 1) return false;
  let at = 0;
  while (at < typed.length && typed[at] === real[at]) at++;
  const sameAfter = (skipTyped: number, skipReal: number): boolean =>
    typed.slice(at + skipTyped) === real.slice(at + skipReal);
  if (typed[at] === real[at + 1] && typed[at + 1] === real[at] && sameAfter(2, 2)) return true;
  const word = (real.slice(0, at).match(/\p{L}*$/u)?.[0] ?? '') + (real.slice(at).match(/^\p{L}*/u)?.[0] ?? '');
  return word.length >= 4
    ? sameAfter(1, 1) || sameAfter(1, 0) || sameAfter(0, 1)
    : word.length === 3 && sameAfter(1, 0);
}

function asLiteral(segment: string): string {
  return literalPattern(unescaped(segment));
}

function quoted(pattern: string): string {
  return `"${oneLine(pattern, 120)}"`;
}
