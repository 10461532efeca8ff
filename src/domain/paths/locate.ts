import { expandBraces } from './braces.ts';
import { existingMatches } from './existing.ts';
import { globOf } from './glob.ts';
import { escaped, unescaped, wildcardsIn } from './syntax.ts';
import type { TargetTree } from './types.ts';

/** A declared pattern without braces, read against the target. */
export interface Located {
  /** In the syntax of resolved patterns. */
  readonly segments: readonly string[];
  /** The path that it names, if it has no wildcard. */
  readonly plain: string | null;
  readonly endsInSlash: boolean;
}

/** Expands the braces of a pattern (without its `!`), and takes each segment that exists on the target literally. */
export function locate(pattern: string, tree: TargetTree): Located[] {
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
  // Below a wildcard, as in `app/**/[id]/page.tsx`, any one place will do.
  if (/[*?]/.test(name)) return false;
  const pattern = [...parents, escaped(name)].join('/');
  return [`${pattern}/**`, pattern].some((each) => existingMatches(globOf(each), tree.files()).length > 0);
}

function plainPath(segments: readonly string[]): string | null {
  const pattern = segments.join('/');
  return wildcardsIn(pattern) === 0 ? unescaped(pattern) : null;
}
