// A sparse worktree has only the folders of a cone. Git keeps the cone, because an agent may change it with git.
import { appendFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Cone, ConeIndex, coneOfPaths, coneOfPatterns } from '../domain/paths/cone.ts';
import { hasCode } from '../support/errors.ts';
import { listIfExists, readIfExists, tryLstat } from '../support/files.ts';
import type { Git } from './git.ts';
import type { Repository } from './repository.ts';
import type { StatusEntry } from './status.ts';
import type { Worktree } from './worktree.ts';

/** This file in a git folder says that Laneway made the worktree sparse. Any other sparse worktree is filled up. */
const MARK = 'laneway-sparse';
const PATTERNS = 'info/sparse-checkout';
/** This file in a git folder lists the tracked files that were written while the worktree did not have them. */
const UNSEEN_WRITES = 'laneway-unseen-writes';
export const SPARSE_STATE = [MARK, 'info'];

export const SPARSE_CHECKOUT = [
  'core.sparseCheckout=true',
  'core.sparseCheckoutCone=true',
  'index.sparse=true',
  // Git then looks at a file that was written outside the cone.
  'sparse.expectFilesOutsideOfPatterns=false',
  'core.ignoreStat=false',
];

/** For each git folder, the last known cone, with the patterns that git had stored for it. */
const cones = new Map<string, { patterns: string | undefined; folders: readonly string[] }>();

export function isSparse({ gitDir }: Pick<Worktree, 'gitDir'>): boolean {
  if (!existsSync(join(gitDir, MARK)) || !existsSync(join(gitDir, PATTERNS))) return false;
  const config = readIfExists(join(gitDir, 'config.worktree')) ?? '';
  return /^\s*sparseCheckout = true$/im.test(config) && /^\s*sparseCheckoutCone = true$/im.test(config);
}

/**
 * Lets each worktree have settings of its own, so that only lanes become sparse. Returns false, and changes nothing,
 * if `core.bare` or `core.worktree` would then apply to every worktree and so would have to be moved first.
 */
export async function enableWorktreeConfig({ commonDir }: Repository, git: Git): Promise<boolean> {
  const config = ['config', '--file', join(commonDir, 'config')];
  const isOn = async (key: string): Promise<boolean> => (await git.query([...config, '--type=bool', key])) === 'true';
  if (await isOn('extensions.worktreeConfig')) return true;
  if ((await isOn('core.bare')) || (await git.query([...config, 'core.worktree'])) !== undefined) return false;
  await git.output([...config, 'extensions.worktreeConfig', 'true']);
  return true;
}

export function removeConeLock({ gitDir }: Worktree): void {
  const lock = join(gitDir, `${PATTERNS}.lock`);
  if (existsSync(lock)) rmSync(lock, { recursive: true });
}

export async function readCone(worktree: Worktree): Promise<Cone> {
  if (!isSparse(worktree)) return null;
  const patterns = readIfExists(join(worktree.gitDir, PATTERNS));
  const known = cones.get(worktree.gitDir);
  if (known && known.patterns === patterns) return known.folders;
  const folders = (await worktree.git.output(['sparse-checkout', 'list'])).split('\n').filter(Boolean);
  cones.set(worktree.gitDir, { patterns, folders });
  return folders;
}

/** Gives a wiped worktree exactly these folders. Git deletes the ignored files in the others. */
export async function setCone(worktree: Worktree, cone: Cone): Promise<void> {
  if (cone) {
    const args = ['sparse-checkout', 'set', '--cone', '--sparse-index', '--skip-checks', '--stdin'];
    await worktree.git.output(args, { input: lines(cone) });
    writeFileSync(join(worktree.gitDir, MARK), '');
    cones.set(worktree.gitDir, { patterns: readIfExists(join(worktree.gitDir, PATTERNS)), folders: cone });
  } else await makeWhole(worktree);
  worktree.markIndexOwn();
}

/**
 * Ends a worktree's sparseness, and returns false if it had none. No sandboxed command may be running there: git
 * replaces the worktree's config, and a sandbox protects only the file that it found.
 */
export async function makeWhole(worktree: Worktree): Promise<boolean> {
  if (!isSparse(worktree)) return false;
  if (!worktree.hasOwnIndex()) await worktree.clearIndexFlags();
  await worktree.git.output(['sparse-checkout', 'disable']);
  return true;
}

/** Adds folders to a sparse worktree. It changes no file that is there, so an agent may be at work. */
export async function widen(worktree: Worktree, wanted: Cone): Promise<void> {
  const cone = await readCone(worktree);
  if (!cone) return;
  const present = new ConeIndex(cone);
  const asked = wanted ?? plain(await worktree.git.fields(['ls-tree', '-d', '-z', '--name-only', 'HEAD']));
  const added = asked.filter((folder) => !present.hasAllOf(folder));
  if (added.length === 0) return;
  if (!worktree.hasOwnIndex()) await worktree.clearIndexFlags();
  if (foldersOnDiskOutside(worktree, present).length > 0)
    await noteUnseenWrites(worktree, (await worktree.status()).entries);
  const input = lines([...added, ...foldersOnDiskOutside(worktree, new ConeIndex([...cone, ...added]))]);
  await worktree.git.output(['sparse-checkout', 'add', '--skip-checks', '--stdin'], { input });
}

/** Adds the folders of a claim. An agent at work may have git locked, and the claim stands even so. */
export async function widenForClaim(worktree: Worktree, patterns: readonly string[]): Promise<void> {
  try {
    await widen(worktree, coneOfPatterns(patterns));
  } catch (error) {
    // The folders come with the next look at a running lane, or else when its next pass begins.
    if (!hasCode(error, 'git-failed')) throw error;
  }
}

/** Remembers which of these changes replace a file outside the cone. Appending to such a file drops all that it had. */
export async function noteUnseenWrites(worktree: Worktree, entries: readonly StatusEntry[]): Promise<void> {
  const cone = await readCone(worktree);
  if (!cone) return;
  const present = new ConeIndex(cone);
  const unseen = entries.filter(({ path, letters }) => letters === '.M' && !present.hasFile(path));
  if (unseen.length > 0)
    appendFileSync(join(worktree.gitDir, UNSEEN_WRITES), unseen.map(({ path }) => `${path}\0`).join(''));
}

/** Returns the files that `noteUnseenWrites` has remembered, and forgets them. */
export function takeUnseenWrites({ gitDir }: Worktree): Set<string> {
  const file = join(gitDir, UNSEEN_WRITES);
  const paths = readIfExists(file)?.split('\0');
  rmSync(file, { force: true });
  return new Set(paths);
}

/** Adds the folders of these files to a sparse worktree in which no command is running. */
export async function widenToFiles(worktree: Worktree, files: readonly { path: string }[]): Promise<void> {
  const cone = await readCone(worktree);
  if (!cone) return;
  const present = new ConeIndex(cone);
  const outside = files.map(({ path }) => path).filter((path) => !present.hasFile(path));
  const folders = coneOfPaths(outside.map(dirname));
  await (folders ? widen(worktree, folders) : makeWhole(worktree));
}

/** These must join the cone whenever it changes, because git would delete those that hold only ignored files. */
function foldersOnDiskOutside({ path }: Worktree, cone: ConeIndex): string[] {
  const names = [...cone.parents].flatMap((parent) =>
    listIfExists(join(path, parent)).map((name) => join(parent, name)),
  );
  const isOutside = (name: string): boolean => !cone.hasAllOf(name) && !cone.parents.has(name);
  return plain(names.filter((name) => isOutside(name) && tryLstat(join(path, name))?.isDirectory()));
}

/**
 * Puts back the index entries outside the cone that HEAD has. They are lost when the index is built anew from the
 * files, and their absence would read as deletions. During a merge, they are the other side's deletions.
 */
export async function restoreEntriesOutside(worktree: Worktree, git: Git, cone: ConeIndex): Promise<void> {
  if (worktree.mergeHeads().length > 0) return;
  const args = ['diff', '--cached', '--raw', '-z', '--no-abbrev', '--no-renames', '--diff-filter=D'];
  const deleted = (await git.output(args, { encoding: 'latin1' })).matchAll(/:(\d+) \d+ (\w+) [^\0]*\0([^\0]*)\0/g);
  const input = [...deleted]
    .filter(([, , , bytes = '']) => !cone.hasFile(Buffer.from(bytes, 'latin1').toString()))
    .map(([, mode, id, bytes]) => `${mode} ${id}\t${bytes}\0`)
    .join('');
  if (input) await git.output(['update-index', '-z', '--index-info'], { input, encoding: 'latin1' });
}

const plain = (paths: readonly string[]): string[] => paths.flatMap((path) => coneOfPaths([path]) ?? []);
const lines = (folders: readonly string[]): string => folders.map((folder) => `${folder}\n`).join('');
