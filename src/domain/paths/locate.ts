import { expandBraces } from './braces.ts';
import { existingMatches } from './existing.ts';
import { globOf } from './glob.ts';
import { escaped, unescaped, wildcardsIn } from './syntax.ts';
import type { TargetTree } from './types.ts';

/** One brace expansion of a declared pattern, interpreted against the files on the target. */
export interface ExpandedPattern {
  /** The segments use the syntax of resolved patterns. */
  readonly segments: readonly string[];
  /** The path that it names, or null if it has a wildcard. */
  readonly plain: string | null;
  readonly endsInSlash: boolean;
}

/** Expands the braces of a pattern that has no leading `!`. A segment that exists on the target is taken literally. */
export function expandOnTarget(pattern: string, tree: TargetTree): ExpandedPattern[] {
  return expandBraces(keepExistingBraces(pattern, tree)).map((expansion) => {
    const segments: string[] = [];
    for (const written of expansion.split('/')) {
      if (written === '' || written === '.') continue;
      const name = unescaped(written);
      segments.push(wildcardsIn(written) === 0 || exists(segments, name, tree) ? escaped(name) : written);
    }
    return { segments, plain: plainPath(segments), endsInSlash: /\/\.?$/.test(expansion) };
  });
}

function keepExistingBraces(pattern: string, tree: TargetTree): string {
  if (!pattern.includes('{')) return pattern;
  const written = pattern.split('/');
  const exist = (at: number): boolean => tree.kind(unescaped(written.slice(0, at + 1).join('/'))) !== undefined;
  return written
    .map((segment, at) => (/[{}]/.test(segment) && exist(at) ? segment.replace(/\\?([{}])/g, '\\$1') : segment))
    .join('/');
}

function exists(parents: readonly string[], name: string, tree: TargetTree): boolean {
  if (parents.length === 0) return tree.kind(name) !== undefined;
  const parent = plainPath(parents);
  if (parent !== null) return tree.kind(`${parent}/${name}`) !== undefined;
  // Below a wildcard, as in `app/**/[id]/page.tsx`, the name counts as existing if any folder has it.
  if (/[*?]/.test(name)) return false;
  const pattern = [...parents, escaped(name)].join('/');
  return [`${pattern}/**`, pattern].some((each) => existingMatches(globOf(each), tree.files()).length > 0);
}

function plainPath(segments: readonly string[]): string | null {
  const pattern = segments.join('/');
  return wildcardsIn(pattern) === 0 ? unescaped(pattern) : null;
}
