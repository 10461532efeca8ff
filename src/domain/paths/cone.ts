import type { Settings } from '../settings.ts';
import type { Task } from '../task.ts';
import { expandBraces, unescaped, wildcardsIn } from './syntax.ts';
import { foldersOf } from './tree.ts';

/**
 * The folders of a sparse worktree, or null for the whole tree. As in git's cone mode, the files directly in their
 * parent folders belong to it too. So an entry may name a file, and nothing needs to know which it is.
 */
export type Cone = readonly string[] | null;

/** Git would trim, quote or expand such a name in its list of folders, so the folder above stands in for it. */
const AWKWARD_NAME = /["\\*?\p{Cc}\ufffd]|^\s|\s$/u;

/** Returns the folders that a task's lane needs. */
export function coneOf(
  { spec, claimed }: Pick<Task, 'spec' | 'claimed'>,
  { worktrees, shared }: Pick<Settings, 'worktrees' | 'shared'>,
): Cone {
  const { paths, reads = [], readOnly } = spec;
  if (!worktrees.sparse || (readOnly ? reads : paths).every(isExclusion)) return null;
  // A shared pattern such as `**/package.json` says what may change, and not that every lane needs every folder.
  const ofShared = Object.keys(shared).flatMap((pattern) => coneOfPatterns([pattern]) ?? []);
  const own = coneOfPatterns([...paths, ...reads, ...claimed, ...worktrees.sparse]);
  return own && [...own, ...ofShared];
}

/** Returns the part of each declared pattern that comes before its first wildcard. */
export function coneOfPatterns(patterns: readonly string[]): Cone {
  const expanded = patterns.filter((pattern) => !isExclusion(pattern)).flatMap(expandBraces);
  const fixedPart = (pattern: string): string => {
    const segments = pattern.split('/').filter((segment) => segment !== '' && segment !== '.');
    return unescaped(upTo(segments, (segment) => wildcardsIn(segment) > 0));
  };
  return coneOfPaths(expanded.map(fixedPart));
}

export function coneOfPaths(paths: readonly string[]): Cone {
  const folders = paths.map((path) => upTo(path.split('/'), (name) => AWKWARD_NAME.test(name)));
  return folders.includes('') ? null : [...new Set(folders)];
}

export function covers(outer: Cone, inner: Cone): boolean {
  if (!outer || !inner) return !outer;
  const index = new ConeIndex(outer);
  return inner.every((folder) => index.hasAllOf(folder));
}

/** Answers what lies in a cone. */
export class ConeIndex {
  private readonly folders: ReadonlySet<string>;
  /** The folders of which only the files belong to the cone. The root is `''`. */
  readonly parents: ReadonlySet<string>;

  constructor(cone: readonly string[]) {
    this.folders = new Set(cone);
    this.parents = new Set(['', ...cone.flatMap(foldersOf)].filter((folder) => !this.hasAllOf(folder)));
  }

  hasAllOf(path: string): boolean {
    return [...foldersOf(path), path].some((folder) => this.folders.has(folder));
  }

  hasFile(file: string): boolean {
    return this.parents.has(foldersOf(file).at(-1) ?? '') || this.hasAllOf(file);
  }
}

const isExclusion = (pattern: string): boolean => pattern.startsWith('!');

function upTo(segments: readonly string[], isEnd: (segment: string) => boolean): string {
  const end = segments.findIndex(isEnd);
  return (end < 0 ? segments : segments.slice(0, end)).join('/');
}
