import { type BranchName, type CommitId, refOf, short } from '../../domain/ids.ts';
import type { Landing } from '../../domain/records.ts';
import { isAncestor, type Tip } from '../../git/commits.ts';
import { moveTarget } from '../../git/move-target.ts';
import { readTip } from '../../git/target.ts';
import { hasCode, LanesError } from '../../support/errors.ts';
import { targetOf } from '../project.ts';
import { checkGitSettings } from '../shared-state/watch.ts';
import { hasReached, type Landings } from '../target.ts';
import type { Workspace } from '../workspace.ts';
import { type Connected, remoteOf } from './connection.ts';

/** Every command first settles an open landing, so a remote that hangs must not hold it up for long. */
const SETTLE_TIMEOUT_MS = 10_000;
const MIN_SETTLE_PAUSE_MS = 1000;

export async function fetchBranch(ws: Connected, branch: BranchName, signal?: AbortSignal): Promise<Tip> {
  const remote = remoteOf(ws);
  const tip = await remote.fetch(branch, signal);
  if (!tip) throw new LanesError('no-remote-branch', { remote: remote.name, branch });
  return tip;
}

/** Lands on a branch of the remote, by a fast-forward push. */
export function remoteLandings(ws: Omit<Workspace, 'target'>): Landings {
  const { repo, git } = ws;
  let askAgainAt = 0;
  const isThere = ({ commit, target, remote }: Landing): ReturnType<typeof hasReached> =>
    hasReached(git, commit, refOf(target, remote));

  return {
    async refresh(signal, branch = targetOf(ws)) {
      checkGitSettings(ws);
      await fetchBranch(ws, branch, signal);
    },
    obstacleTo: async () => undefined,
    async land({ remote, target, parent, commit }) {
      // A push alone would also succeed if someone had taken commits off the branch, and bring them back.
      if ((await readTip(repo, git, refOf(target, remote)))?.commit !== parent) return 'outdated';
      if ((await remoteOf(ws, remote).push(commit, target)) === 'behind') return 'outdated';
      await followLocally(ws, target, commit);
      return 'moved';
    },
    async settle(intent) {
      if ((await isThere(intent)) === 'landed') return 'landed';
      const startedAt = Date.now();
      if (startedAt < askAgainAt) return 'unknown';
      try {
        const tip = await remoteOf(ws, intent.remote).fetch(intent.target, undefined, SETTLE_TIMEOUT_MS);
        return tip ? await isThere(intent) : 'absent';
      } catch (error) {
        if (!hasCode(error, 'remote-unavailable', 'no-remote')) throw error;
        askAgainAt = Date.now() + Math.max(MIN_SETTLE_PAUSE_MS, 3 * (Date.now() - startedAt));
        return 'unknown';
      }
    },
    async repair(intent) {
      if ((await isThere(intent)) === 'landed') await followLocally(ws, intent.target, intent.commit);
    },
  };
}

/** Fast-forwards the user's own branch to a commit that has landed on the remote, unless anything is in the way. */
export async function followLocally(
  { repo, git, board }: Pick<Workspace, 'repo' | 'git' | 'board'>,
  branch: BranchName,
  commit: CommitId,
): Promise<void> {
  const local = (await readTip(repo, git, refOf(branch)))?.commit;
  if (!local || (await isAncestor(git, commit, local))) return;
  const leave = (why: string): void => board.note(null, `Your own ${branch} stays at ${short(local)}. ${why}`);
  if (!(await isAncestor(git, local, commit))) return leave('It has commits that the remote lacks.');
  try {
    const moved = await moveTarget(repo, git, branch, local, commit);
    if (typeof moved !== 'string') leave(moved.message);
  } catch (error) {
    if (!hasCode(error, 'git-failed')) throw error;
    leave(error.message);
  }
}
