// People reset, rebase, amend and squash the target. A task counts as merged as long as its change is on the target.

import { isDeepStrictEqual } from 'node:util';
import type { SystemEvent } from '../../domain/events.ts';
import { type BranchName, type CommitId, short } from '../../domain/ids.ts';
import type { Landing } from '../../domain/records.ts';
import { isIn, landedOf, lostOf, stateOf } from '../../domain/state.ts';
import { findCommit, unreachableTips } from '../../git/commits.ts';
import { savedRefName } from '../../git/saved-refs.ts';
import { commitAtSync } from '../../git/target.ts';
import type { Board } from '../../store/board.ts';
import { landingRemote, type Project, targetRef } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { unblockDependants } from './eligibility.ts';
import { changeStatusIn, rangeOfLanding } from './find-change.ts';
import { findMoved } from './moved-landings.ts';
import type { MergeContext } from './types.ts';

/** Updates the board to match the target. This costs at most one git call unless someone else has moved the target. */
export async function followTarget(ws: Workspace): Promise<void> {
  const { board } = ws;
  const tip = unfollowedTip(ws);
  if (!tip) return;
  const { branch } = tip;
  const [all, followed] = [board.landings.all(), board.fact('followed')];
  // The tip is read again after the landings, so that no landing is newer than the tip.
  const { commit } = await ws.branches.tip(branch);
  const landings = all.filter(({ target, remote }) => target === branch && remote === landingRemote(ws));
  const lastTip = followed?.branch === branch ? followed.commit : undefined;
  const moved = await findMoved(ws, landings, { ref: targetRef(ws, branch), tip: commit, lastTip });
  const refs = await saveDisplaced(ws, moved, commit);
  const now = landings.map((landing) => (moved.has(landing) ? withLocation(landing, moved.get(landing)) : landing));

  const events = new Map<number, Followed>();
  for (const key of new Set([...moved.keys()].map(({ task }) => task))) {
    const own = now.filter(({ task }) => task === key);
    const event = await followedEventFor(ws, own, commit, refs);
    if (event) events.set(key, event);
  }
  const isRecorded = board.transact(() => {
    if (!isDeepStrictEqual(board.landings.all(), all)) return false;
    for (const [landing, place] of moved) board.landings.put(landing.commit, withLocation(landing, place));
    for (const [key, event] of events) recordFollowed(board, key, event);
    board.setFact('followed', { branch, commit });
    return true;
  });
  if (!isRecorded) await followTarget(ws);
}

type Followed = SystemEvent & { type: 'followed' };

function withLocation(landing: Landing, place: CommitId | null | undefined): Landing {
  if (!place) return { ...landing, isLost: true };
  return { ...landing, isLost: undefined, rewrittenAs: place === landing.commit ? undefined : place };
}

/** Saves landed commits that left the target, because `revert` and `diff` need them. Returns the refs by commit. */
async function saveDisplaced(
  { git, board }: MergeContext,
  moved: ReadonlyMap<Landing, CommitId | null>,
  tip: CommitId,
): Promise<Map<string, string>> {
  const lost = [...moved].filter(([, place]) => place === null).map(([{ commit }]) => commit);
  const left = [...moved.keys()].filter(({ rewrittenAs, isLost }) => !rewrittenAs && !isLost);
  const keptBy = (commits: CommitId[]): Promise<CommitId[]> => unreachableTips(git, commits, tip);
  // One ref keeps a whole chain of rewritten commits. A lost commit gets its own ref, which the advice names.
  const wanted = new Set(left.length > 0 ? await keptBy(left.map(({ commit }) => commit)) : []);
  for (const commit of lost) if ((await keptBy([commit])).length > 0) wanted.add(commit);
  const refs = new Map(
    [...moved.keys()]
      .filter(({ commit }) => wanted.has(commit))
      .map(({ task, commit }) => [commit, savedRefName(board.task(task).record, 'displaced', commit)]),
  );
  const input = [...refs].map(([commit, ref]) => `update ${ref} ${commit}\n`).join('');
  if (input) await git.output(['update-ref', '--stdin'], { input });
  return refs;
}

/** Returns the event that records whether a task is now merged, reverted or lost, judging by its landings. */
async function followedEventFor(
  context: MergeContext,
  landings: readonly Landing[],
  tip: CommitId,
  refs: ReadonlyMap<string, string>,
): Promise<Followed | undefined> {
  const merge = landings.find(({ kind }) => kind === 'merge');
  if (!merge) return undefined;
  const { target, rewrittenAs, commit } = merge;
  const reverts = landings.filter(({ kind }) => kind === 'revert');
  let isReverted = reverts.some(({ isLost }) => !isLost);
  const task = context.board.task(merge.task);
  if (!isReverted && isIn(task, 'reverted') && !lostOf(task)) {
    // A landing and its revert can be removed together, or squashed into nothing.
    const undoing = reverts[0] && (await rangeOfLanding(context, reverts[0]));
    isReverted = Boolean(merge.isLost) || (!!undoing && (await changeStatusIn(context, tip, undoing)) === 'has');
  }
  const event: Followed = { type: 'followed', target, rewrittenAs, isReverted };
  if (isReverted || !merge.isLost) return event;

  const ref = refs.get(commit);
  const isMergeCommit = (await findCommit(context.git, `${commit}^2`)) !== undefined;
  const restore = ref ? `git cherry-pick ${isMergeCommit ? '-m 1 ' : ''}${short(commit)}` : null;
  const advice = ref ? ` \`${restore}\` brings it back.\n${ref} keeps that commit.` : '';
  const detail = `It is no longer on ${target}.${advice}\nTo redo the task, add it or its file again.`;
  return { ...event, lost: { restore, detail } };
}

function recordFollowed(board: Board, key: number, event: Followed): void {
  const before = stateOf(board.task(key));
  const task = board.dispatch(key, event);
  if (stateOf(task) === before) return;
  if (event.lost) board.warn(task.id, event.lost.detail);
  if (isIn(task, 'merged')) unblockDependants(board, task.id);
}

/** Returns the target's tip, unless the landings have already been compared with it. */
export function unfollowedTip(project: Project): { branch: BranchName; commit: CommitId } | undefined {
  const { repo, board, settings } = project;
  const branch = settings.target ?? board.fact('target');
  if (!branch || !board.tasks().some(landedOf)) return undefined;
  const commit = commitAtSync(repo, targetRef(project, branch));
  const followed = board.fact('followed');
  return !commit || (followed?.branch === branch && followed.commit === commit) ? undefined : { branch, commit };
}
