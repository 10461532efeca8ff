import { SETTINGS_FILE } from '../../support/settings-file.ts';
import { globOf } from './glob.ts';
import { type ExpandedPattern, expandOnTarget } from './locate.ts';
import type { PathSet, TargetTree } from './types.ts';
import { warningsFor } from './warnings.ts';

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
