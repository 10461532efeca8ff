import { dirname, join } from 'node:path';
import type { Git } from './git.ts';
import type { Worktree } from './worktree.ts';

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

export interface LooseFile {
  /** A nested repository is one entry, ending in `/`. */
  path: string;
  /** The name as it is on disk, which need not be UTF-8. */
  bytes: Buffer;
}

/**
 * Returns the untracked files, ignored or not, that nothing would recreate. That leaves out known caches, files that
 * match `keep`, and files that are unchanged since `setup` made them or they were copied from the checkout.
 */
export async function looseFiles(
  worktree: Worktree,
  keep: readonly string[],
  { onlyIgnored = false } = {},
): Promise<LooseFile[]> {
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
    .filter(({ path }) => !foreign.isAsMade(path));
}

/** Whether a nested repository holds only what its remote has, like a dependency that a build has fetched. */
export async function isPlainClone(git: Git, worktree: Worktree, { path }: LooseFile): Promise<boolean> {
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
