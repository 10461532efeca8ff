import { existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitId } from '../domain/ids.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import type { Landing } from '../domain/records.ts';
import type { Change } from '../git/changes.ts';
import { changesBetween } from '../git/changes.ts';
import type { Tip } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import type { Obstacle } from '../git/move-target.ts';
import { FAST_FORWARD, findObstacle, locateCheckout, moveTarget } from '../git/move-target.ts';
import { readStatus } from '../git/status.ts';
import type { TargetReader } from '../git/target.ts';
import { codeOf } from '../support/errors.ts';
import type { Project } from './project.ts';
import { targetOf } from './project.ts';
import { removeLandingLocks } from './stale-locks.ts';

export type MoveResult = 'moved' | 'outdated' | Obstacle;

/** Where lanes start from and where they land. */
export interface Target {
  tip(): Promise<Tip>;
  files(): Promise<TargetTree>;
  /** What would stop a change to these paths from landing now. Changes nothing. */
  obstacleTo(paths: readonly string[]): Promise<Obstacle | undefined>;
  /** Moves it from the landing's parent to its commit. `outdated` means that it is no longer at the parent. */
  land(landing: Landing): Promise<MoveResult>;
  /** Whether a landing that was intended took place. `unknown` is never to be read as either of the others. */
  settle(intent: Landing): Promise<'landed' | 'absent' | 'unknown'>;
  /** Finishes what a landing that was cut off left half done. */
  repair(intent: Landing): Promise<void>;
}

/** A branch of the repository itself. */
export function localTarget(project: Project, git: Git, branches: TargetReader): Target {
  const { repo } = project;
  return {
    tip: () => branches.tip(targetOf(project)),
    files: () => branches.files(targetOf(project)),
    obstacleTo: (paths) => findObstacle(repo, git, targetOf(project), paths),
    land: ({ target, parent, commit }) => moveTarget(repo, git, target, parent, commit),
    async settle({ target, commit }) {
      const ref = `refs/heads/${target}`;
      const { code } = await git.attempt(['merge-base', '--is-ancestor', commit, ref]);
      if (code === 0 || code === 1) return code === 0 ? 'landed' : 'absent';
      // Git also fails when it has pruned the commit. A history that can be read without it does not hold it.
      const history = await git.attempt(['rev-list', ref, '--']);
      if (history.code !== 0) return 'unknown';
      return history.stdout.includes(commit) ? 'landed' : 'absent';
    },
    repair: (intent) => finishTornLanding(project, git, intent),
  };
}

/** A write that is cut off ends at a whole block. */
const BLOCK_BYTES = 4096;

/**
 * Git moves a checkout in three steps: files, index, ref. When it was cut off among them, this has it finish.
 * If any file of the landing holds something else, that may be the user's, and none is touched.
 */
async function finishTornLanding(project: Project, repoGit: Git, landing: Landing): Promise<void> {
  const { target, parent, commit } = landing;
  const checkout = await locateCheckout(project.repo, repoGit, target);
  if (!checkout || !existsSync(checkout.path)) return void (await removeLandingLocks(project, landing));
  const config = [`branch.${target}.mergeOptions=`];
  const git = repoGit.in(checkout.path, { GIT_REFLOG_ACTION: 'lanes', GIT_LITERAL_PATHSPECS: '1' }, config);
  const wasLocked = await removeLandingLocks(project, landing, await git.line(['rev-parse', '--absolute-git-dir']));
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

async function differsInIndex(git: Git, commit: CommitId): Promise<Set<string>> {
  return new Set(await git.fields(['diff-index', '--cached', '--name-only', '--no-renames', '-z', commit, '--']));
}

/** Whether the file is the commit's version, or the first blocks of it. */
async function isFromCommit(git: Git, commit: CommitId, path: string): Promise<boolean> {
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
