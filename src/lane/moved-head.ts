// Git lets HEAD move without the files, and the files without HEAD. A lane's work is what its files differ in from the
// commit that they came from, and that need not be the commit that HEAD's history names.
import { countedChanges } from '../git/changes.ts';
import { isAncestor, makeCommit, short } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import { mergeTrees } from '../git/merge-trees.ts';
import { withPathsFrom } from '../git/trees.ts';
import type { Worktree } from '../git/worktree.ts';
import type { PlacedLane } from './live-lane.ts';

/** A lane's work, as a tree on top of a commit of the target. */
export interface Work {
  base: string;
  tree: string;
  /** False when the history of HEAD does not lead to `base` by the lane's own commits. */
  keepsHistory: boolean;
  /** Why `tree` is not the tree that was found. */
  correction?: string;
}

interface Found {
  head: string;
  tree: string;
  /** A person who puts a lane on another branch means its content to land. */
  isByHand: boolean;
}

/** The newest commit of the target that the worktree's HEAD has in its history, an unfinished merge included. */
export async function commonWithTarget(
  git: Git,
  worktree: Worktree,
  target: string,
  head: string,
): Promise<string | undefined> {
  const found = await git.attempt(['merge-base', `refs/heads/${target}`, head, ...worktree.mergeHeads()]);
  return found.stdout.trim() || undefined;
}

/** Works out what a lane did, once its HEAD is no longer at the last checkpoint. */
export async function findWork(
  git: Git,
  worktree: Worktree,
  lane: PlacedLane,
  target: string,
  found: Found,
): Promise<Work> {
  const { base } = lane;
  const { head, tree } = found;
  const common = (await commonWithTarget(git, worktree, target, head)) ?? base;
  const isNewer = common !== base && (await isAncestor(git, base, common));
  const merge = async (from: string, onto: string): ReturnType<typeof mergeTrees> =>
    mergeTrees(git, {
      base: from,
      ours: onto,
      theirs: await makeCommit(git, tree, [from], 'Files'),
      settle: () => undefined,
    });

  const branch = found.isByHand ? undefined : await otherBranchEntered(git, worktree, lane, target, head);
  const onto = isNewer ? common : base;
  if (branch && (await cameFrom(git, tree, branch, [base, onto]))) {
    const correction = `HEAD was moved to ${short(branch)}, which is not on ${target}. Only what was changed from there is kept as the lane's work.`;
    return { base: onto, tree: (await merge(branch, onto)).tree, keepsHistory: false, correction };
  }

  if (isNewer) {
    const merged = await merge(base, common);
    const isResolved = async (): Promise<boolean> => (await hasMerged(worktree)) || cameFrom(git, tree, common, [base]);
    // Both sides changed the same lines and nobody has compared them, so the landing must.
    if (merged.conflicts.length > 0 && !(await isResolved())) return { base, tree, keepsHistory: false };
    const correction = `HEAD was moved to ${target} at ${short(common)} without all of its changes. They are now in the lane's files, so that landing does not undo them.`;
    return {
      base: common,
      tree: await withPathsFrom(git, merged.tree, tree, merged.conflicts),
      keepsHistory: true,
      correction,
    };
  }

  if (await isAncestor(git, base, head)) return { base, tree, keepsHistory: true };
  // An amend or a soft reset leaves the files as they were. A hard reset, or a rebase onto a rewritten target, does not.
  const hasOtherBase = common !== base && (await cameFrom(git, tree, common, [base]));
  return { base: hasOtherBase ? common : base, tree, keepsHistory: hasOtherBase };
}

/** Whether the files are nearer to this commit than to any of the others, in changed lines. */
async function cameFrom(git: Git, tree: string, commit: string, others: readonly string[]): Promise<boolean> {
  const distanceTo = async (from: string): Promise<number> =>
    (await countedChanges(git, from, tree)).reduce((sum, { added, removed }) => sum + 1 + added + removed, 0);
  const [distance = 0, ...rest] = await Promise.all([commit, ...others].map(distanceTo));
  return rest.every((other) => distance < other);
}

/** Whether git has merged anything here since Laneway last moved HEAD. */
async function hasMerged(worktree: Worktree): Promise<boolean> {
  const actions = (await worktree.reflog()).map(({ action }) => action);
  const recent = actions.slice(actions.findLastIndex((action) => action.startsWith('lanes')) + 1);
  return (
    worktree.mergeHeads().length > 0 || recent.some((action) => /^(merge|rebase|pull|commit \(merge\))/.test(action))
  );
}

/** The commit of another line of history that HEAD was switched or reset to, if it still builds on one. */
async function otherBranchEntered(
  git: Git,
  worktree: Worktree,
  lane: PlacedLane,
  target: string,
  head: string,
): Promise<string | undefined> {
  const reflog = await worktree.reflog();
  const jumps = reflog.filter(
    ({ commit, action }, index) =>
      /^(checkout|reset):/.test(action) && reflog.findIndex((entry) => entry.commit === commit) === index,
  );
  if (jumps.length === 0) return undefined;
  const beyond = await git.output(['rev-list', '--first-parent', head, `^${lane.head}`, `^refs/heads/${target}`, '--']);
  return jumps.findLast(({ commit }) => beyond.includes(commit))?.commit;
}
