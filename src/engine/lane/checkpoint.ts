import { type Capture, captureWorktree } from '../../git/capture.ts';
import { type CountedChange, countedChanges } from '../../git/changes.ts';
import { isAncestor, makeCommit, readBranches, treeOfCommit } from '../../git/commits.ts';
import { Rescue } from '../../git/rescue.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { Task } from '../../store/types.ts';
import { targetOf } from '../project/project.ts';
import { checkSharedState, lookAtGitSettings } from '../project/shared-state.ts';
import type { Workspace } from '../project/workspace.ts';
import { laneOf, type PlacedLane } from './live-lane.ts';
import { findWork } from './moved-head.ts';
import { scopeCollisions } from './scope.ts';

/**
 * Commits whatever is in a lane's folder to its branch, whatever was done to HEAD and the index there,
 * and records it. Gives all that the lane has changed since its base.
 */
export async function checkpoint(
  ws: Workspace,
  key: number,
  worktree: Worktree,
  what: string,
): Promise<CountedChange[]> {
  const task = ws.board.task(key);
  const lane = laneOf(task);
  const rescue = new Rescue(ws.board, ws.git, task);
  if (worktree.hasCommitsToReplay()) {
    await rescue.files(worktree, lane.head, 'a rebase that was left half done, and is now undone');
    await worktree.git.output(['rebase', '--abort']);
  }
  await checkSharedState(ws);
  let seen = await rescue.capture(worktree, { stage: true });
  // Another lane may have changed what git ignores or converts, just as the files were read.
  if (lookAtGitSettings(ws)) seen = await rescue.capture(worktree, { stage: true });
  const isOnBranch = seen.branch === lane.branch;
  const branchTip = isOnBranch ? seen.head : (await readBranches(ws.git, lane.branch)).get(lane.branch)?.commit;
  if (!isOnBranch && branchTip && (await onlyLookedBack(ws, seen, branchTip))) {
    await worktree.git.output(['checkout', '--quiet', '--force', '--detach', branchTip, '--']);
    seen = await rescue.capture(worktree, { stage: true });
  }

  const seenHead = seen.head ?? lane.head;
  const headTree = seenHead === lane.head ? lane.tree : await treeOfCommit(ws.git, seenHead);
  const found = {
    head: seenHead,
    tree: seen.tree ?? headTree,
    isByHand: task.returnTo !== null || task.state === 'open',
  };
  const merging = worktree.mergeHeads();
  const { base, tree, keepsHistory, correction } =
    seenHead === lane.head && merging.length === 0
      ? { base: lane.base, tree: found.tree, keepsHistory: true }
      : await findWork(ws.git, worktree, lane, targetOf(ws), found);
  if (tree !== found.tree) {
    await rescue.files(worktree, lane.head, 'the files as they were found');
    await rescue.inTheWay(worktree, found.tree, tree);
    // Before any ref moves, so that the next checkpoint comes to the same tree if this one is cut off.
    await worktree.git.output(['read-tree', '--reset', '-u', tree]);
  }
  if (correction) ws.board.emit({ type: 'warning', task: task.id, text: correction });
  const from = !keepsHistory || (await committedPrivateFiles(worktree, lane.head, seenHead)) ? lane.head : seenHead;
  // The base must stay in the lane's history.
  const parents = from === seenHead ? [from, ...merging] : [from, ...(base === lane.base ? [] : [base])];
  const isCommitted = tree === headTree && from === seenHead && merging.length === 0;
  const head = isCommitted ? from : await makeCommit(ws.git, tree, parents, `${task.id}: ${what}`);

  const hasMoved = from !== lane.head || !isOnBranch || merging.length > 0;
  for (const earlier of new Set(hasMoved ? [lane.head, isOnBranch ? null : branchTip] : [])) {
    if (!earlier || earlier === lane.base || (await isAncestor(ws.git, earlier, head))) continue;
    await rescue.commit(earlier, 'commits that the lane moved away from');
  }
  if (head !== branchTip)
    await ws.git.output(['update-ref', '-m', `lanes: ${what}`, `refs/heads/${lane.branch}`, head]);
  if (!isOnBranch) await worktree.git.output(['symbolic-ref', 'HEAD', `refs/heads/${lane.branch}`]);
  await worktree.endOperations();
  return recordLane(ws, key, { ...lane, head, tree, base });
}

/** Puts a lane's new position on the board, with its size and its scope faults. */
export async function recordLane(ws: Workspace, key: number, lane: PlacedLane): Promise<CountedChange[]> {
  const changes = lane.head === lane.base ? [] : await countedChanges(ws.git, lane.base, lane.tree);
  ws.board.transact(() => ws.board.update(key, { lane, ...measure(ws, ws.board.task(key), changes) }));
  return changes;
}

export function measure(
  ws: Workspace,
  task: Task,
  changes: readonly Pick<CountedChange, 'path' | 'added' | 'removed'>[],
): Pick<Task, 'changes' | 'collisions'> {
  const sum = (count: 'added' | 'removed'): number => changes.reduce((total, change) => total + change[count], 0);
  return {
    changes: { files: changes.length, added: sum('added'), removed: sum('removed') },
    collisions: scopeCollisions(
      ws,
      task,
      changes.map(({ path }) => path),
    ),
  };
}

/** The tree of a lane as it is this moment, committed or not. Changes nothing in the lane. */
export async function presentTree(ws: Workspace, task: Task): Promise<string> {
  const lane = laneOf(task);
  const worktree = ws.board.folders.get(lane.worktree)?.filled ? ws.pool.open(lane.worktree) : undefined;
  if (!worktree) return (await readBranches(ws.git, lane.branch)).get(lane.branch)?.tree ?? lane.tree;
  const { head, tree } = await captureWorktree(worktree);
  return tree ?? (head === null || head === lane.head ? lane.tree : treeOfCommit(ws.git, head));
}

/** HEAD was moved to an older commit and nothing was changed there, so the branch still has the work. */
async function onlyLookedBack(ws: Workspace, { head, entries }: Capture, branchTip: string): Promise<boolean> {
  return head !== null && head !== branchTip && entries.length === 0 && isAncestor(ws.git, head, branchTip);
}

/** Commits that hold a file from `.worktreeinclude` are left out of the lane's history. */
async function committedPrivateFiles(worktree: Worktree, from: string, to: string): Promise<boolean> {
  const paths = worktree.foreignFiles().privatePaths();
  if (from === to || paths.length === 0) return false;
  const input = [`${from}..${to}`, '--', ...paths.map((path) => `:(literal)${path}`), ''].join('\n');
  return (await worktree.git.line(['rev-list', '--max-count=1', '--full-history', '--stdin'], { input })) !== '';
}
