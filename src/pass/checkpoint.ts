import { rmSync } from 'node:fs';
import { basename } from 'node:path';
import type { BranchName, CommitId, RefName } from '../domain/ids.ts';
import type { LiveLane, Position } from '../domain/task.ts';
import type { Capture } from '../git/capture.ts';
import type { CountedChange } from '../git/changes.ts';
import { changesBetween, countedChanges } from '../git/changes.ts';
import { isAncestor, makeCommit, readBranches, treeOfCommit } from '../git/commits.ts';
import type { Git } from '../git/git.ts';
import type { Rescue } from '../git/rescue.ts';
import { noteUnseenWrites, widenToFiles } from '../git/sparse.ts';
import type { StatusEntry } from '../git/status.ts';
import type { Worktree } from '../git/worktree.ts';
import { findWork } from './moved-head.ts';

// A checkpoint commits the agent's changes as the lane's work. Changes by checks, hooks and reviewers are undone.

/** A lane's worktree, with functions to save its contents and to report to the user. */
export interface LaneFolder {
  /** Runs git in the repository. `worktree.git` runs it in the lane's folder. */
  git: Git;
  worktree: Worktree;
  rescue: Rescue;
  /** Stages the folder's files, ignoring any changes that lanes made to git's settings. */
  capture(): Promise<Capture>;
  tell(type: 'pass' | 'note' | 'warning', text: string): void;
}

export interface Checkpoint {
  position: Position;
  /** All that the lane has changed since its base. */
  changes: CountedChange[];
}

/** Commits whatever is in a lane's folder to its branch, whatever was done to HEAD and the index there. */
export async function checkpoint(
  folder: LaneFolder,
  lane: LiveLane,
  { id, what, target, isByHand }: { id: string; what: string; target: RefName; isByHand: boolean },
): Promise<Checkpoint> {
  const { git, worktree, rescue } = folder;
  if (worktree.hasCommitsToReplay()) {
    await rescue.files(worktree, lane.head, 'a rebase that was left half done, and is now undone');
    await worktree.git.output(['rebase', '--abort']);
  }
  let seen = await folder.capture();
  await noteUnseenWrites(worktree, seen.entries);
  const isOnBranch = seen.branch === lane.branch;
  const branchTip = isOnBranch ? seen.head : (await readBranches(git, lane.branch)).get(lane.branch)?.commit;
  if (!isOnBranch && branchTip && (await isCleanOlderCheckout(git, seen, branchTip))) {
    await worktree.git.output(['checkout', '--quiet', '--force', '--detach', branchTip, '--']);
    seen = await folder.capture();
  }

  const seenHead = seen.head ?? lane.head;
  const headTree = seenHead === lane.head ? lane.tree : await treeOfCommit(git, seenHead);
  const found = {
    head: seenHead,
    tree: seen.tree ?? headTree,
    isByHand,
  };
  const merging = worktree.mergeHeads();
  const { base, tree, keepsHistory, correction } =
    seenHead === lane.head && merging.length === 0
      ? { base: lane.base, tree: found.tree, keepsHistory: true }
      : await findWork(git, worktree, lane, target, found);
  if (tree !== found.tree) {
    await rescue.files(worktree, lane.head, 'the files as they were found');
    await rescue.inTheWay(worktree, found.tree, tree);
    // This happens before any ref moves, so that the next checkpoint finds the same tree if this one is interrupted.
    await worktree.git.output(['read-tree', '--reset', '-u', tree]);
  }
  if (correction) folder.tell('warning', correction);
  const from = !keepsHistory || (await committedPrivateFiles(worktree, lane.head, seenHead)) ? lane.head : seenHead;
  // The base must stay in the lane's history.
  const parents = from === seenHead ? [from, ...merging] : [from, ...(base === lane.base ? [] : [base])];
  const isCommitted = tree === headTree && from === seenHead && merging.length === 0;
  const head = isCommitted ? from : await makeCommit(git, tree, parents, `${id}: ${what}`);

  const hasMoved = from !== lane.head || !isOnBranch || merging.length > 0;
  for (const earlier of new Set(hasMoved ? [lane.head, isOnBranch ? null : branchTip] : [])) {
    if (!earlier || earlier === lane.base || (await isAncestor(git, earlier, head))) continue;
    await rescue.commit(earlier, 'commits that the lane moved away from');
  }
  if (head !== branchTip) await git.output(['update-ref', '-m', `lanes: ${what}`, `refs/heads/${lane.branch}`, head]);
  if (!isOnBranch) await worktree.returnTo(lane.branch);
  await worktree.endOperations();
  const made = await checkpointAt(git, { base, head, tree });
  // Only inside the cone can a later pass undo a change by deleting the file.
  await widenToFiles(worktree, made.changes);
  return made;
}

export async function checkpointAt(git: Git, position: Position): Promise<Checkpoint> {
  const { base, head, tree } = position;
  return { position, changes: head === base ? [] : await countedChanges(git, base, tree) };
}

/**
 * Returns true if HEAD was moved to an older commit and nothing was changed there, so the branch still has the work.
 */
async function isCleanOlderCheckout(git: Git, { head, entries }: Capture, branchTip: CommitId): Promise<boolean> {
  return head !== null && head !== branchTip && entries.length === 0 && isAncestor(git, head, branchTip);
}

/** Returns true if these commits touch a `.worktreeinclude` file. They must then stay out of the lane's history. */
async function committedPrivateFiles(worktree: Worktree, from: CommitId, to: CommitId): Promise<boolean> {
  const paths = worktree.foreignFiles().privatePaths();
  if (from === to || paths.length === 0) return false;
  const input = [`${from}..${to}`, '--', ...paths.map((path) => `:(literal)${path}`), ''].join('\n');
  return (await worktree.git.line(['rev-list', '--max-count=1', '--full-history', '--stdin'], { input })) !== '';
}

interface SideEffects {
  tracked: string[];
  untracked: string[];
  /** HEAD is no longer at the commit, or no longer on the branch. */
  movedHead: boolean;
}

/** Returns the changes to a worktree since it was a clean checkout of `commit`. */
export async function sideEffectsIn(
  worktree: Worktree,
  commit: CommitId,
  branch: BranchName | null,
  { untracked = true } = {},
): Promise<SideEffects> {
  if (!worktree.hasOwnIndex()) await worktree.clearIndexFlags();
  const status = await worktree.status(worktree.git, { untracked });
  const committed = await changesBetween(worktree.git, commit, status.head ?? commit);
  const named = (kind: string): string[] => status.entries.filter((e) => e.kind === kind).map((e) => e.path);
  return {
    tracked: [...new Set([...named('tracked'), ...committed.map(({ path }) => path)])],
    untracked: named('untracked'),
    movedHead: status.head !== commit || status.branch !== branch,
  };
}

export async function isUntouched(worktree: Worktree, commit: CommitId, branch: BranchName): Promise<boolean> {
  const { tracked, untracked, movedHead } = await sideEffectsIn(worktree, commit, branch);
  return tracked.length + untracked.length === 0 && !movedHead;
}

/**
 * Stops changes by a check, a hook or a reviewer from counting as the lane's work. Changes to tracked files are saved
 * and undone. New files are marked as byproducts, or saved and removed if `strict` is set. Returns the undone files.
 */
export async function undoSideEffects(
  { worktree, rescue }: Pick<LaneFolder, 'worktree' | 'rescue'>,
  lane: LiveLane,
  by: string,
  { strict = false } = {},
): Promise<string[]> {
  const { tracked, untracked, movedHead } = await sideEffectsIn(worktree, lane.head, lane.branch);
  if (!strict) worktree.foreignFiles().add(untracked, 'byproduct');
  const undone = strict ? [...tracked, ...untracked] : tracked;
  if (undone.length === 0 && !movedHead) return [];

  await rescue.files(worktree, lane.head, `what ${by} changed`);
  worktree.removeLocks(lane.branch);
  await worktree.returnTo(lane.branch);
  await worktree.resetTo(lane.head);
  // The files are listed again, because the restored `.gitignore` may hide or reveal other files.
  const newFiles = async (): Promise<StatusEntry[]> =>
    (await worktree.status()).entries.filter(({ kind }) => kind === 'untracked');
  if (!strict)
    worktree.foreignFiles().add(
      (await newFiles()).map(({ path }) => path),
      'byproduct',
    );
  // Removing a new `.gitignore` shows the files that it hid.
  for (let left = strict ? await newFiles() : []; left.length > 0; ) {
    for (const { bytes } of left) removeFile(worktree, bytes);
    left = left.some(({ path }) => basename(path) === '.gitignore') ? await newFiles() : [];
  }
  return undone;
}

function removeFile({ path }: Worktree, bytes: string): void {
  rmSync(Buffer.concat([Buffer.from(`${path}/`), Buffer.from(bytes, 'latin1')]), { recursive: true, force: true });
}
