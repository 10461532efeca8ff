import { type CommitId, type RefName, short, shortRef, type TreeId, type Treeish } from '../domain/ids.ts';
import type { LiveLane } from '../domain/task.ts';
import { findCommit, mergeBase } from '../git/commits.ts';

// Git can move HEAD without changing the files, and the reverse. A lane's work is the difference between its files and
// the commit that they came from, which may not be the commit that HEAD's history suggests.

import { countedChanges } from '../git/changes.ts';
import { isAncestor, makeCommit } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import { mergeTrees, withPathsFrom } from '../git/merge-trees.ts';
import type { Worktree } from '../git/worktree.ts';
import { formatList } from '../support/text.ts';

const MOVES_FILES = /^(checkout|commit|merge|pull|rebase|cherry-pick|revert|am)\b(?!.*by the 'ours' strategy)/;

/** A lane's work, as a tree on top of a commit of the target. */
export interface Work {
  base: CommitId;
  tree: TreeId;
  /** False when the history of HEAD does not lead to `base` by the lane's own commits. */
  keepsHistory: boolean;
  /** A warning for the user, set when the lane's base or files had to be corrected. */
  correction?: string;
}

interface Found {
  head: CommitId;
  tree: TreeId;
  /** A person who moves a lane to another branch intends that branch's content to land. */
  isByHand: boolean;
}

/** Returns the newest commit of the target in the history of HEAD or of an unfinished merge. */
export async function commonWithTarget(
  git: Git,
  worktree: Worktree,
  target: RefName,
  head: CommitId,
): Promise<CommitId | undefined> {
  // The user may have deleted or renamed the target. That must not keep a lane's work from being saved.
  const tip = await findCommit(git, target);
  return tip && mergeBase(git, tip, head, ...worktree.mergeHeads());
}

/** Works out what a lane did, once its HEAD is no longer at the last checkpoint. */
export async function findWork(
  git: Git,
  worktree: Worktree,
  lane: LiveLane,
  target: RefName,
  found: Found,
): Promise<Work> {
  const { base } = lane;
  const { head, tree } = found;
  const common = (await commonWithTarget(git, worktree, target, head)) ?? base;
  const isNewer = common !== base && (await isAncestor(git, base, common));
  const merge = async (from: CommitId, onto: CommitId): ReturnType<typeof mergeTrees> =>
    mergeTrees(git, {
      base: from,
      ours: onto,
      theirs: await makeCommit(git, tree, [from], 'Files'),
      settle: () => undefined,
    });

  const branch = found.isByHand ? undefined : await findBranchSwitch(git, worktree, lane, target, head);
  const onto = isNewer ? common : base;
  if (branch && (await cameFrom(git, tree, branch, [base, onto]))) {
    const correction = `HEAD was moved to ${short(branch)}, which is not on ${shortRef(target)}. Only what was changed from there is kept as the lane's work.`;
    return { base: onto, tree: (await merge(branch, onto)).tree, keepsHistory: false, correction };
  }

  if (isNewer) {
    if (await filesFollowedHead(git, worktree, lane, head)) return { base: common, tree, keepsHistory: true };
    const [merged, fromBase, fromCommon] = await Promise.all([
      merge(base, common),
      distances(git, base, tree),
      distances(git, common, tree),
    ]);
    if (merged.conflicts.some((path) => (fromCommon.get(path) ?? 0) >= (fromBase.get(path) ?? 0))) {
      // Both sides changed the same lines, and the lane may not have seen the target's change. Keeping the old base
      // makes the merge stage compare them.
      const ofTarget = [...fromBase.keys()].filter((path) => !fromCommon.has(path));
      const correction = `HEAD was moved to ${shortRef(target)} at ${short(common)}, whose changes to ${formatList(merged.conflicts)} meet the lane's. The lane stays on its earlier base.`;
      return { base, tree: await withPathsFrom(git, tree, base, ofTarget), keepsHistory: false, correction };
    }
    const repaired = await withPathsFrom(git, merged.tree, tree, merged.conflicts);
    const correction = `HEAD was moved to ${shortRef(target)} at ${short(common)} without all of its changes. They are now in the lane's files, so that landing does not undo them.`;
    return { base: common, tree: repaired, keepsHistory: true, ...(repaired !== tree && { correction }) };
  }

  if (await isAncestor(git, base, head)) return { base, tree, keepsHistory: true };
  // An amend or a soft reset leaves the files unchanged, but a hard reset or a rebase onto a rewritten target does not.
  // When the files are ambiguous, this picks the interpretation that undoes no commit of the target.
  if (common === base || (await cameFrom(git, tree, lane.tree, [common]))) return { base, tree, keepsHistory: false };
  if (!(await isAncestor(git, common, base))) return { base: common, tree, keepsHistory: true };
  const later = formatList([...(await distances(git, common, base)).keys()]);
  const correction = `HEAD was moved back to ${short(common)}, so the lane's work counts from there. Landing keeps the later changes to ${later}.`;
  return { base: common, tree, keepsHistory: true, correction };
}

/** Returns the size of the difference in each changed file, in lines. */
async function distances(git: Git, from: Treeish, tree: Treeish): Promise<Map<string, number>> {
  return new Map(
    (await countedChanges(git, from, tree)).map(({ path, added, removed }) => [path, 1 + added + removed]),
  );
}

/** Returns true if the tree is closer to `commit` than to any of the others. */
async function cameFrom(git: Git, tree: TreeId, commit: Treeish, others: readonly CommitId[]): Promise<boolean> {
  const total = async (from: Treeish): Promise<number> =>
    [...(await distances(git, from, tree)).values()].reduce((sum, lines) => sum + lines, 0);
  const [distance = 0, ...rest] = await Promise.all([commit, ...others].map(total));
  return rest.every((other) => distance < other);
}

/** Returns true if HEAD gained its new commits only through commands that also update the files. A reset may not. */
async function filesFollowedHead(git: Git, worktree: Worktree, lane: LiveLane, head: CommitId): Promise<boolean> {
  const reflog = await worktree.reflog();
  if (head !== lane.head && reflog.at(-1)?.commit !== head) return false;
  const doubtful = reflog.filter(
    ({ commit, action }, index) => commit !== reflog[index - 1]?.commit && !MOVES_FILES.test(action),
  );
  const input = [...doubtful.map(({ commit }) => commit), `^${lane.head}`, ''].join('\n');
  return (await git.line(['rev-list', '--max-count=1', '--ignore-missing', '--stdin'], { input })) === '';
}

/** Returns the commit from another line of history that HEAD was switched or reset to, if HEAD still builds on it. */
async function findBranchSwitch(
  git: Git,
  worktree: Worktree,
  lane: LiveLane,
  target: RefName,
  head: CommitId,
): Promise<CommitId | undefined> {
  const reflog = await worktree.reflog();
  const jumps = reflog.filter(
    ({ commit, action }, index) =>
      /^(checkout|reset):/.test(action) && reflog.findIndex((entry) => entry.commit === commit) === index,
  );
  if (jumps.length === 0) return undefined;
  const beyond = await git.output(['rev-list', '--first-parent', head, `^${lane.head}`, `^${target}`, '--']);
  return jumps.findLast(({ commit }) => beyond.includes(commit))?.commit;
}
