import { SETTINGS_FILE } from '../../support/settings-file.ts';
import { globOf } from './glob.ts';
import { type Located, locate } from './locate.ts';
import type { PathSet, TargetTree } from './types.ts';
import { warningsFor } from './warnings.ts';

/** Fixes what normalised patterns mean on this target. With none to include, they start from every path. */
export function resolvePaths(patterns: readonly string[], tree: TargetTree): PathSet {
  const resolve = (declared: readonly string[]): string[] => [
    ...new Set(declared.flatMap((pattern) => locate(pattern, tree)).flatMap((each) => globsFor(each, tree))),
  ];
  const wanted = patterns.filter((pattern) => !pattern.startsWith('!'));
  const include = wanted.length > 0 ? resolve(wanted) : ['**'];
  const exclude = resolve(patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1)));
  const reaching = include.map(globOf).filter((glob) => glob.test(SETTINGS_FILE));
  if (reaching.length > 0 && reaching.every(({ file }) => file === null)) exclude.push(SETTINGS_FILE);
  return [{ include, exclude }];
}

/** Sentences about patterns that are valid, but probably not what their author meant. */
export function pathWarnings(patterns: readonly string[], tree: TargetTree): string[] {
  const located = patterns.flatMap((pattern) => locate(pattern.replace(/^!/, ''), tree));
  return [...new Set(located.flatMap((each) => warningsFor(each, tree)))];
}

function globsFor({ segments, plain, endsInSlash }: Located, tree: TargetTree): string[] {
  const file = segments.join('/');
  const folder = `${file}/**`;
  if (plain === null) return [endsInSlash ? folder : file];
  const kind = tree.kind(plain);
  // A task may put a file or a link in the place of a folder that it names.
  if (kind === 'folder') return endsInSlash ? [folder] : [file, folder];
  // To git a submodule or a link to a folder is a file, though people write it with a slash.
  if (endsInSlash) return kind === 'file' ? [file, folder] : [folder];
  return kind === 'file' || /[^/]\.[^./]+$/.test(plain) ? [file] : [file, folder];
}
