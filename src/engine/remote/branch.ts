import type { BranchName, CommitId, TreeId } from '../../domain/ids.ts';
import { headAheadOfLane } from '../../domain/pull-request.ts';
import { laneOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { changesBetween } from '../../git/changes.ts';
import { findCommit, isAncestor, makeCommit, mergeBase } from '../../git/commits.ts';
import type { Git } from '../../git/git.ts';
import { mergeTrees, withPathsFrom } from '../../git/merge-trees.ts';
import { type Parents, readCommitPolicy } from '../merge/commit.ts';
import { filesIn } from '../merge/find-change.ts';
import { sharedConflictRules } from '../merge/lockfiles.ts';
import type { MergeContext } from '../merge/types.ts';
import { targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { remoteOf } from './connection.ts';

// A pull request's branch only ever moves forward. It has the lane's checked work, without its checkpoints, and
// whatever colleagues have pushed to it.

/** A record's name is unique, so neither a reused id nor a colleague's board can pick the same branch. */
export const branchOf = ({ record, submission }: Task): BranchName =>
  submission?.branch ?? (`lanes/${record}` as BranchName);

/** Fetches a task's branch, and records where it is, unless another process has taken the task meanwhile. */
export async function fetchOwnBranch(ws: Workspace, task: Task, signal: AbortSignal): Promise<Task> {
  const { board, git } = ws;
  const head = (await remoteOf(ws).fetch(branchOf(task), signal))?.commit ?? null;
  const pushing = task.submission?.pushing && (await findCommit(git, task.submission.pushing.commit));
  const hasPush = Boolean(head && pushing && (await isAncestor(git, pushing, head)));
  return board.transact(() => {
    const now = board.task(task.key);
    return now.leases === task.leases ? board.dispatch(task.key, { type: 'branch-seen', head, hasPush }) : now;
  });
}

export interface BranchMerge {
  /** The branch's commit. */
  head: CommitId;
  /** The commit of the target that the result is based on. */
  base: CommitId;
  tree: TreeId;
  conflicts: string[];
  theirFiles: string[];
}

/** Merges a lane with what colleagues have pushed to its branch. Returns undefined if the lane has all of that. */
export async function mergeWithBranch(
  context: MergeContext,
  task: Task,
  tip: CommitId,
): Promise<BranchMerge | undefined> {
  const { git, settings } = context;
  const head = headAheadOfLane(task);
  if (!head) return undefined;
  const lane = laneOf(task);
  const { tree, conflicts } = await mergeTrees(git, {
    base: await commonWork(git, task, head),
    ours: head,
    theirs: lane.head,
    settle: sharedConflictRules(settings),
  });
  const baseOfBranch = await mergeBase(git, head, tip);
  const base = baseOfBranch && (await isAncestor(git, lane.base, baseOfBranch)) ? baseOfBranch : lane.base;
  const own = new Set(await filesIn(context, { base: lane.base, head: lane.tree }));
  const theirFiles = (await filesIn(context, { base, head: tree })).filter((path) => !own.has(path));
  return { head, base, tree, conflicts, theirFiles };
}

/** Returns the work that the lane and its branch share, on the last commit of the target that both of them have. */
async function commonWork(git: Git, task: Task, head: CommitId): Promise<CommitId> {
  const { base } = laneOf(task);
  const { common = base, theirFiles = [], isStartedOver } = task.submission ?? {};
  const shared = (await mergeBase(git, base, head)) ?? base;
  const older = (await mergeBase(git, common, shared)) ?? shared;
  if (older === shared && !isStartedOver) return common;
  const { tree } = await mergeTrees(git, { base: older, ours: shared, theirs: common, settle: () => undefined });
  const kept = await withPathsFrom(git, tree, shared, isStartedOver ? theirFiles : []);
  return makeCommit(git, kept, [shared], 'What the lane and its branch share');
}

/** Returns those of the colleagues' files that the lane has as they left them. */
export async function untouchedFiles(context: MergeContext, task: Task): Promise<string[]> {
  const { head, theirFiles = [] } = task.submission ?? {};
  if (!head || theirFiles.length === 0) return [];
  const { base, tree } = laneOf(task);
  const theirs = await mergeAsForge(context, head, base);
  const touched = new Set((await changesBetween(context.git, theirs.tree, tree)).map(({ path }) => path));
  return theirFiles.filter((path) => !touched.has(path));
}

/** Merges the target into the branch as a forge would, with no rule of Laneway's. */
export async function mergeAsForge(
  { git }: MergeContext,
  head: CommitId,
  tip: CommitId,
  settle: ReturnType<typeof sharedConflictRules> = () => undefined,
): ReturnType<typeof mergeTrees> {
  const base = (await mergeBase(git, head, tip)) ?? tip;
  return mergeTrees(git, { base, ours: tip, theirs: head, settle });
}

/**
 * Returns the parents of the commit that takes a branch from `head` to `tree`, which is based on `tip`. The target
 * comes in by a commit of its own, because a forge that rebases drops whatever else a merge commit changes.
 */
export async function parentsOnBranch(ws: Workspace, head: CommitId, tip: CommitId, tree: TreeId): Promise<Parents> {
  const { git } = ws;
  if (await isAncestor(git, tip, head)) return [head];
  const merged = await mergeAsForge(ws, head, tip);
  const caughtUp = await withPathsFrom(git, merged.tree, tree, merged.conflicts);
  if (caughtUp === tree) return [head, tip];
  const { signs } = readCommitPolicy(ws);
  return [await makeCommit(git, caughtUp, [head, tip], `Merge branch '${targetOf(ws)}'`, { signs })];
}
