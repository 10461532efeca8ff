import { existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { type BranchName, type CommitId, type RefName, refOf } from '../domain/ids.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import type { Landing } from '../domain/records.ts';
import type { Change } from '../git/changes.ts';
import { changesBetween } from '../git/changes.ts';
import type { Tip } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import type { Obstacle } from '../git/move-target.ts';
import { FAST_FORWARD, findObstacle, locateCheckout, moveTarget } from '../git/move-target.ts';
import { missingTarget } from '../git/requirements.ts';
import { readStatus } from '../git/status.ts';
import { readTip } from '../git/target.ts';
import { codeOf } from '../support/errors.ts';
import type { Project } from './project.ts';
import { landingRemote, targetOf, targetRef } from './project.ts';
import type { Connected } from './remote/connection.ts';
import { fetchBranch, remoteLandings } from './remote/remote-target.ts';
import { removeLandingLocks } from './stale-locks.ts';
import type { Workspace } from './workspace.ts';

export type MoveResult = 'moved' | 'outdated' | Obstacle;

/** How a branch is moved, which differs between a local one and a remote's. */
export interface Landings {
  /** Makes the target's tip, or that of another branch, current. */
  refresh(signal?: AbortSignal, branch?: BranchName): Promise<void>;
  /** Returns whatever would stop a change to these paths from landing now. It changes nothing. */
  obstacleTo(paths: readonly string[]): Promise<Obstacle | undefined>;
  /** Moves the target from the landing's parent to its commit. Returns `outdated` if it is no longer at the parent. */
  land(landing: Landing): Promise<MoveResult>;
  /**
   * Finds out whether an intended landing happened. Callers must never treat `unknown` as either of the other results.
   */
  settle(intent: Landing): Promise<'landed' | 'absent' | 'unknown'>;
  /** Completes a landing that was interrupted. */
  repair(intent: Landing): Promise<void>;
}

/** Where lanes start from and where they land. */
export interface Target extends Landings {
  tip(): Promise<Tip>;
  files(): Promise<TargetTree>;
}

/** A landing is settled where it was begun, even if the settings have changed since. */
export function openTarget(ws: Omit<Workspace, 'target'>): Target {
  const [local, remote] = [localLandings(ws), remoteLandings(ws)];
  const on = (name: string | undefined): Landings => (name ? remote : local);
  return {
    tip: () => ws.branches.tip(targetOf(ws)),
    files: () => ws.branches.files(targetOf(ws)),
    refresh: (signal, branch) => on(landingRemote(ws)).refresh(signal, branch),
    obstacleTo: (paths) => on(landingRemote(ws)).obstacleTo(paths),
    land: (landing) => on(landing.remote).land(landing),
    settle: (intent) => on(intent.remote).settle(intent),
    repair: (intent) => on(intent.remote).repair(intent),
  };
}

/** Returns the tip of a branch that is or will be the target. A remote's branch is fetched only if it never was. */
export async function tipOfTarget(ws: Project & Connected, branch: BranchName): Promise<Tip> {
  const tip = await readTip(ws.repo, ws.git, targetRef(ws, branch));
  if (tip) return tip;
  if (landingRemote(ws)) return fetchBranch(ws, branch);
  throw missingTarget(ws.repo, branch);
}

export async function hasReached(git: Git, commit: CommitId, ref: RefName): ReturnType<Landings['settle']> {
  const { code } = await git.attempt(['merge-base', '--is-ancestor', commit, ref]);
  if (code === 0 || code === 1) return code === 0 ? 'landed' : 'absent';
  // Git also fails if the commit has been pruned. In that case the history is readable and does not contain it.
  const history = await git.attempt(['rev-list', ref, '--']);
  if (history.code !== 0) return 'unknown';
  return history.stdout.includes(commit) ? 'landed' : 'absent';
}

function localLandings(ws: Project & Connected): Landings {
  const { repo, git } = ws;
  return {
    refresh: async () => {},
    obstacleTo: (paths) => findObstacle(repo, git, targetOf(ws), paths),
    land: ({ target, parent, commit }) => moveTarget(repo, git, target, parent, commit),
    settle: ({ target, commit }) => hasReached(git, commit, refOf(target)),
    repair: (intent) => finishInterruptedLanding(ws, git, intent),
  };
}

/** An interrupted write ends on a block boundary. */
const BLOCK_BYTES = 4096;

/**
 * Completes an interrupted fast-forward, which git does in three steps: files, index and ref. If any file of the
 * landing has unexpected content, it may be the user's edit, so nothing is touched.
 */
async function finishInterruptedLanding(project: Project, repoGit: Git, landing: Landing): Promise<void> {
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
  // Missing files alone prove nothing, because the user could have deleted them.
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

/** Returns true if the file is the commit's version, or the first blocks of that version. */
async function isFromCommit(git: Git, commit: CommitId, path: string): Promise<boolean> {
  const content = contentOf(join(git.cwd, path)) ?? '';
  const { code, stdout } = await git.attempt(['cat-file', '--filters', `${commit}:${path}`], { encoding: 'latin1' });
  return code === 0 && (content === stdout || (content.length % BLOCK_BYTES === 0 && stdout.startsWith(content)));
}

/** Returns undefined if there is no file or link at that path. */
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
