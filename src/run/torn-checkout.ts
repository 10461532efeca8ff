import { lstatSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Landing } from '../board/types.ts';
import { changesBetween } from '../git/changes.ts';
import type { Git } from '../git/git.ts';
import { findCheckout, moveTarget } from '../git/move-target.ts';
import { readStatus } from '../git/status.ts';
import type { Workspace } from '../project/workspace.ts';
import { codeOf } from '../support/errors.ts';
import { removeLandingLocks } from './stale-locks.ts';

/** A write that is cut off ends at a whole block. */
const BLOCK_BYTES = 4096;

/**
 * Git moves a checkout in three steps: files, index, ref. When it was cut off among them, this has it finish.
 * If any file of the landing holds something else, that may be the user's, and none is touched.
 */
export async function finishTornLanding(ws: Workspace, landing: Landing): Promise<void> {
  const { target, parent, commit } = landing;
  const checkout = await findCheckout(ws.git, target);
  if (!checkout || !lstatSync(checkout.path, { throwIfNoEntry: false })) return removeLandingLocks(ws, landing);
  const git = ws.git.in(checkout.path);
  await removeLandingLocks(ws, landing, await git.line(['rev-parse', '--absolute-git-dir']));
  if (checkout.head !== parent) return;

  const changes = await changesBetween(git, parent, commit);
  const dirty = new Set((await readStatus(git)).entries.map(({ path }) => path));
  const touched = changes.filter(({ path, isSubmodule }) => dirty.has(path) && !isSubmodule).map(({ path }) => path);
  if (touched.length === 0) return;
  const written = touched.filter((path) => contentOf(join(checkout.path, path)) !== undefined);
  for (const path of written) if (!(await isFromCommit(git, commit, path))) return;

  const differsInIndex = async (from: string): Promise<Set<string>> =>
    new Set(await git.fields(['diff-index', '--cached', '--name-only', '--no-renames', '-z', from, '--']));
  const [staged, notYetStaged] = await Promise.all([differsInIndex(parent), differsInIndex(commit)]);
  if (touched.some((path) => staged.has(path) && notYetStaged.has(path))) return;
  // Git will not overwrite a file that its index does not know, but it writes one that is missing.
  for (const path of written) if (notYetStaged.has(path)) rmSync(join(checkout.path, path));
  await moveTarget(ws.repo, ws.git, target, parent, commit);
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
