import { existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { type Change, changesBetween } from '../../git/changes.ts';
import type { Git } from '../../git/git.ts';
import { FAST_FORWARD, locateCheckout } from '../../git/move-target.ts';
import { readStatus } from '../../git/status.ts';
import type { Landing } from '../../store/types.ts';
import { codeOf } from '../../support/errors.ts';
import type { Workspace } from '../project/workspace.ts';
import { removeLandingLocks } from './stale-locks.ts';

/** A write that is cut off ends at a whole block. */
const BLOCK_BYTES = 4096;

/**
 * Git moves a checkout in three steps: files, index, ref. When it was cut off among them, this has it finish.
 * If any file of the landing holds something else, that may be the user's, and none is touched.
 */
export async function finishTornLanding(ws: Workspace, landing: Landing): Promise<void> {
  const { target, parent, commit } = landing;
  const checkout = await locateCheckout(ws.repo, ws.git, target);
  if (!checkout || !existsSync(checkout.path)) return void (await removeLandingLocks(ws, landing));
  const config = [`branch.${target}.mergeOptions=`];
  const git = ws.git.in(checkout.path, { GIT_REFLOG_ACTION: 'lanes', GIT_LITERAL_PATHSPECS: '1' }, config);
  const wasLocked = await removeLandingLocks(ws, landing, await git.line(['rev-parse', '--absolute-git-dir']));
  if (checkout.head !== parent) return;

  const [changes, { entries }, staged, unlikeCommit] = await Promise.all([
    changesBetween(git, parent, commit),
    readStatus(git),
    differsInIndex(git, parent),
    differsInIndex(git, commit),
  ]);
  const dirty = new Set(entries.map(({ path }) => path));
  const touched = changes.filter(({ path, isSubmodule }) => dirty.has(path) && !isSubmodule);
  const paths = touched.map(({ path }) => path);
  const written = paths.filter((path) => contentOf(join(checkout.path, path)) !== undefined);
  // Files that are only missing could as well have been deleted by the user.
  const hasBegun = wasLocked || written.length > 0 || paths.some((path) => staged.has(path));
  if (paths.length === 0 || !hasBegun || paths.some((path) => staged.has(path) && unlikeCommit.has(path))) return;
  for (const path of written) if (!(await isFromCommit(git, commit, path))) return;

  const listOf = (some: Change[]): { input: string } => ({ input: some.map(({ path }) => `${path}\0`).join('') });
  await git.output(['reset', '--quiet', '--pathspec-from-file=-', '--pathspec-file-nul', commit], listOf(touched));
  const kept = touched.filter(({ status }) => status !== 'D');
  await git.output(['checkout-index', '--force', '--index', '-z', '--stdin'], listOf(kept));
  await git.output([...FAST_FORWARD, commit]);
}

async function differsInIndex(git: Git, commit: string): Promise<Set<string>> {
  return new Set(await git.fields(['diff-index', '--cached', '--name-only', '--no-renames', '-z', commit, '--']));
}

/** Whether the file is the commit's version, or the first blocks of it. */
async function isFromCommit(git: Git, commit: string, path: string): Promise<boolean> {
  const content = contentOf(join(git.cwd, path)) ?? '';
  const { code, stdout } = await git.attempt(['cat-file', '--filters', `${commit}:${path}`], { encoding: 'latin1' });
  return code === 0 && (content === stdout || (content.length % BLOCK_BYTES === 0 && stdout.startsWith(content)));
}

/** Undefined when no file or link is there. */
function contentOf(file: string): string | undefined {
  try {
    const stats = lstatSync(file);
    if (stats.isSymbolicLink()) return readlinkSync(file, 'latin1');
    return stats.isFile() ? readFileSync(file, 'latin1') : undefined;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

const isMissing = (error: unknown): boolean => ['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '');
