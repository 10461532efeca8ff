import { cpSync, lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '../support/errors.ts';
import { readIfExists, tryLstat, writePrivate } from '../support/files.ts';
import { formatList } from '../support/text.ts';
import type { Git } from './git.ts';
import type { Worktree } from './worktree.ts';

type Origin = 'checkout' | 'setup' | 'byproduct';
type Mark = { origin: Origin; stamp: string };

/**
 * The untracked files of a worktree that are not the lane's work. Those that `setup`, a check or a hook made
 * stay out of its commits until someone changes them. Those copied from the user's checkout are never committed.
 */
export class ForeignFiles {
  private readonly file: string;
  private readonly marks: Map<string, Mark>;

  constructor(
    private readonly root: string,
    gitDir: string,
  ) {
    this.file = join(gitDir, 'laneway-foreign.json');
    this.marks = new Map(JSON.parse(readIfExists(this.file) ?? '[]') as [string, Mark][]);
  }

  has(path: string, exceptByproducts: boolean): boolean {
    const mark = this.marks.get(path);
    if (!mark || (exceptByproducts && mark.origin === 'byproduct')) return false;
    return mark.origin === 'checkout' || mark.stamp === this.stamp(path);
  }

  /**
   * Returns true if a file is unchanged since `setup` made it or it was copied. Always false for a nested repository.
   */
  isUnmodified(path: string): boolean {
    const mark = this.marks.get(path);
    return (
      mark !== undefined && mark.origin !== 'byproduct' && mark.stamp !== 'folder' && mark.stamp === this.stamp(path)
    );
  }

  privatePaths(): string[] {
    return [...this.marks].filter(([, { origin }]) => origin === 'checkout').map(([path]) => path);
  }

  add(paths: readonly string[], origin: Origin): void {
    if (paths.length === 0) return;
    for (const path of paths)
      this.marks.set(path, { origin: this.marks.get(path)?.origin ?? origin, stamp: this.stamp(path) });
    writePrivate(this.file, JSON.stringify([...this.marks]));
  }

  private stamp(path: string): string {
    const stats = lstatSync(join(this.root, path), { throwIfNoEntry: false });
    return stats?.isDirectory() ? 'folder' : `${stats?.size} ${stats?.mtimeMs}`;
  }
}

/** The files that tools recreate by themselves, as `.gitignore` patterns. */
const CACHES = `
  node_modules/ .npm/ .pnpm-store/ .yarn/ .pnp.* .next/ .nuxt/ .svelte-kit/ .turbo/ .parcel-cache/ .vite/ .angular/
  .nyc_output/ .eslintcache *.tsbuildinfo __pycache__/ *.pyc *.egg-info/ .tox/ .nox/ .hypothesis/ .coverage htmlcov/
  .gradle/ *.class *.o .bundle/ _build/ .build/ .dart_tool/ .terraform/ .zig-cache/
  .DS_Store /.lanes-claims/`
  .trim()
  .split(/\s+/);

/** Files in these folders are nearly always a tool's output, but a repository that was cloned there is not. */
const OUTPUT = /(^|\/)(\.cache|build|dist|target|coverage)\/.*[^/]$/s;

/** A folder that holds one of these files is a cache or a Python environment. */
const CACHE_TAG = /\/(CACHEDIR\.TAG|pyvenv\.cfg)$/;

export interface UnsavedFile {
  /** A nested repository is one entry, ending in `/`. */
  path: string;
  /** The name as it is on disk, which need not be UTF-8. */
  bytes: Buffer;
}

/**
 * Returns the untracked files, ignored or not, that nothing would recreate. That leaves out known caches, files that
 * match `keep`, and files that are unchanged since `setup` made them or they were copied from the checkout.
 */
export async function unsavedFiles(
  worktree: Worktree,
  keep: readonly string[],
  { onlyIgnored = false } = {},
): Promise<UnsavedFile[]> {
  const excludes = [...CACHES, ...keep].map((pattern) => `--exclude=${pattern}`);
  const names = await worktree.git.fields(['ls-files', '-z', '--others', ...excludes], { encoding: 'latin1' });
  const visible = new Set(
    onlyIgnored
      ? await worktree.git.fields(['ls-files', '-z', '--others', '--exclude-standard'], { encoding: 'latin1' })
      : [],
  );
  const caches = names.filter((name) => CACHE_TAG.test(name)).map((name) => `${dirname(name)}/`);
  const foreign = worktree.foreignFiles();
  return names
    .filter((name) => !visible.has(name) && !OUTPUT.test(name) && !caches.some((cache) => name.startsWith(cache)))
    .map((name) => Buffer.from(name, 'latin1'))
    .map((bytes) => ({ bytes, path: bytes.toString() }))
    .filter(({ path }) => !foreign.isUnmodified(path));
}

/** Returns true if a nested repository holds only fetched content, like a dependency that a build has cloned. */
export async function isPlainClone(git: Git, worktree: Worktree, { path }: UnsavedFile): Promise<boolean> {
  if (!path.endsWith('/')) return false;
  const folder = join(worktree.path, path);
  const inside = git.in(folder, { GIT_DIR: join(folder, '.git') });
  const [status, reflog] = await Promise.all([
    inside.attempt(['status', '--porcelain', '--ignored', '--untracked-files=normal']),
    inside.attempt(['log', '--walk-reflogs', '--all', '--format=%gs']),
  ]);
  const actions = reflog.stdout.split('\n').filter(Boolean);
  const isFetched =
    actions.length > 0 && actions.every((action) => /^(clone|fetch|checkout|branch|reset)\b/.test(action));
  // A repository that git cannot read may hold work, so it is kept.
  return status.code === 0 && reflog.code === 0 && status.stdout === '' && isFetched;
}

const MAX_NAMES = 20;

/** Moves a file or a folder, also to another disk. */
export function moveAside(from: string | Buffer, to: string): void {
  mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    cpSync(from.toString(), to, { recursive: true, verbatimSymlinks: true });
    rmSync(from, { recursive: true });
  }
}

/**
 * Moves files from `root` to `kept`, the smallest first, up to `maxBytes`. Repositories are moved whatever their size.
 * Returns messages that say which files were moved and which were not.
 */
export function moveFilesAside(root: string, files: readonly UnsavedFile[], kept: string, maxBytes: number): string[] {
  const sized = files
    .map(({ path, bytes }) => ({ path, file: Buffer.concat([Buffer.from(`${root}/`), bytes]) }))
    .map((entry) => ({ ...entry, size: entry.path.endsWith('/') ? 0 : (tryLstat(join(root, entry.path))?.size ?? 0) }))
    .sort((a, b) => a.size - b.size);
  const [moved, left]: [string[], string[]] = [[], []];
  let total = 0;
  for (const { path, file, size } of sized) {
    total += size;
    try {
      if (total <= maxBytes) moveAside(file, join(kept, path.replace(/\/$/, '')));
      (total <= maxBytes ? moved : left).push(path);
    } catch (error) {
      // This happens in a read-only folder, and some tools keep their caches in one.
      if (!['EACCES', 'EPERM', 'ENOENT'].includes(codeOf(error) ?? '')) throw error;
      left.push(path);
    }
  }
  return [
    moved.length > 0 && `Moved files that git ignores from ${root} to ${kept}: ${names(moved)}.`,
    left.length > 0 &&
      `Files that git ignores will be deleted from ${root}, since they cannot be moved or pass the limit of ${maxBytes / 2 ** 20} MB: ${names(left)}.`,
  ].filter((sentence) => sentence !== false);
}

/** Lists the paths, or their top folders when there are many. */
function names(paths: readonly string[]): string {
  const shown = paths.length > MAX_NAMES ? paths.map((path) => path.replace(/\/.*/s, '/')) : paths;
  return formatList([...new Set(shown)].sort(), MAX_NAMES);
}
