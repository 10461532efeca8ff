import { groupedBy } from '../../support/collections.ts';
import { boundedMemo, weakMemo } from '../../support/memo.ts';
import { oneLine } from '../../support/text.ts';
import { SETTINGS_FILE } from '../settings.ts';
import { globOf } from './glob.ts';
import type { PathSet } from './path-set.ts';
import { escaped, expandBraces, fold, isBracket, literalPattern, piecesOf, unescaped, wildcardsIn } from './syntax.ts';
import type { TargetTree } from './tree.ts';
import { existingMatches, foldersOf, namesIn } from './tree.ts';

// Web frameworks name routes like this: `[id]`, `[...slug]`, `[[lang]]`, `[slug].tsx`.
const ROUTE_NAME = /^\[{1,2}(\.{3})?[a-z_][\w=]+(-[a-z]{2,})*\]{1,2}(\.[\w.]+)?$/i;

/** Resolves normalised patterns against the target. If there are only exclusions, they are taken out of all paths. */
export function resolvePaths(patterns: readonly string[], tree: TargetTree): PathSet {
  const resolve = (declared: readonly string[]): string[] => [
    ...new Set(declared.flatMap((pattern) => expandOnTarget(pattern, tree)).flatMap((each) => globsFor(each, tree))),
  ];
  const wanted = patterns.filter((pattern) => !pattern.startsWith('!'));
  const include = wanted.length > 0 ? resolve(wanted) : ['**'];
  const exclude = resolve(patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1)));
  const reaching = include.map(globOf).filter((glob) => glob.test(SETTINGS_FILE));
  if (reaching.length > 0 && reaching.every(({ file }) => file === null)) exclude.push(SETTINGS_FILE);
  return [{ include, exclude }];
}

/** Returns warnings about patterns that are valid, but probably not what their author meant. */
export function pathWarnings(patterns: readonly string[], tree: TargetTree): string[] {
  const expanded = patterns.flatMap((pattern) => expandOnTarget(pattern.replace(/^!/, ''), tree));
  return [...new Set(expanded.flatMap((each) => warningsFor(each, tree)))];
}

/**
 * Returns the files and folders on the target that a pattern names, sorted. With a final slash it names only folders.
 * A folder is left out if files inside it are named.
 */
export function namesOnTarget(pattern: string, tree: TargetTree): string[] {
  const matching = (glob: string): string[] => existingMatches(globOf(glob), tree.files()).map(({ path }) => path);
  const names = expandOnTarget(pattern, tree).flatMap(({ segments, endsInSlash }) => {
    const glob = segments.join('/');
    const files = endsInSlash ? [] : matching(glob);
    const folders = new Set(matching(`${glob}/**`).flatMap(foldersOf));
    for (const folder of files.flatMap(foldersOf)) folders.delete(folder);
    return [...files, ...[...folders].filter((folder) => globOf(glob).test(fold(folder)))];
  });
  return [...new Set(names)].sort();
}

function globsFor({ segments, plain, endsInSlash }: ExpandedPattern, tree: TargetTree): string[] {
  const file = segments.join('/');
  const folder = `${file}/**`;
  if (plain === null) return [endsInSlash ? folder : file];
  const kind = tree.kind(plain);
  // A task may replace a folder that it names with a file or a symlink.
  if (kind === 'folder') return endsInSlash ? [folder] : [file, folder];
  // Git treats a submodule or a symlink to a folder as a file, although people write it with a slash.
  if (endsInSlash) return kind === 'file' ? [file, folder] : [folder];
  return kind === 'file' || /[^/]\.[^./]+$/.test(plain) ? [file] : [file, folder];
}

/** One brace expansion of a declared pattern, interpreted against the files on the target. */
interface ExpandedPattern {
  /** The segments use the syntax of resolved patterns. */
  readonly segments: readonly string[];
  /** The path that it names, or null if it has a wildcard. */
  readonly plain: string | null;
  readonly endsInSlash: boolean;
}

/** Expands the braces of a pattern that has no leading `!`. A segment that exists on the target is taken literally. */
function expandOnTarget(pattern: string, tree: TargetTree): ExpandedPattern[] {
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

function warningsFor(expanded: ExpandedPattern, tree: TargetTree): string[] {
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
  return (folder: string): Map<string, string[]> => groupsIn(folder, () => groupedBy(namesIn(folder, files), digitsOf));
});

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
