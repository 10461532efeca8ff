import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BranchName, type CommitId, short } from '../../domain/ids.ts';
import { coneOf } from '../../domain/paths/cone.ts';
import { matches } from '../../domain/paths/path-set.ts';
import { isRunningByHand, laneOf, proofOf } from '../../domain/state.ts';
import type { Lane } from '../../domain/task.ts';
import { changesBetween, filesWithNewMarkers } from '../../git/changes.ts';
import type { Tip } from '../../git/commits.ts';
import { makeCommit } from '../../git/commits.ts';
import { mergeTrees } from '../../git/merge-trees.ts';
import { widenToFiles } from '../../git/sparse.ts';
import { checkOutSubmodules } from '../../git/submodules.ts';
import type { Worktree } from '../../git/worktree.ts';
import { checkpointAt } from '../../pass/checkpoint.ts';
import { CONFLICT_NOTE } from '../../pass/judge.ts';
import { formatList } from '../../support/text.ts';
import { sharedConflictRules } from '../merge/lockfiles.ts';
import { targetOf } from '../project.ts';
import { type BranchMerge, branchOf, mergeWithBranch } from '../remote/branch.ts';
import { describeWaitEnded } from './claims.ts';
import type { LaneRun } from './pass-host.ts';
import { commitLane, recordChanges } from './pass-host.ts';

// Brings a lane's folder up to date before a pass: with the work that it already has, and with the target.

/** Resumes an existing lane: commits its files, and then starts over or merges in the target as requested. */
export async function resumeLane(run: LaneRun, tip: Tip): Promise<void> {
  const { ws, held, worktree } = run;
  worktree.removeLocks(laneOf(held.task).branch);
  if (held.task.spec.readOnly) return resumeReading(run, tip);
  await commitLane(ws, held, worktree, 'work found in the lane');

  const { tree, start, awaited } = laneOf(held.task);
  const hasConflicts = start !== 'start-over' && (await takeInBranch(run, tip));
  const { base } = laneOf(held.task);
  const targetChangedItsPaths = async (): Promise<boolean> =>
    (await changesBetween(ws.git, base, tip.commit)).some(({ path }) => matches(held.task.pathSet, path));
  if (start === 'start-over') await startOver(run, tip);
  else if (!hasConflicts && base !== tip.commit && (start === 'catch-up' || (await targetChangedItsPaths())))
    await catchUp(run, tip);
  const news = awaited && (await describeWaitEnded(ws, held.task, awaited, tip));
  held.dispatch({ type: 'resumed', foundTree: tree, news });
}

/** A read-only task has no work in its folder, so it reads the target as it is now, unless it has its result. */
async function resumeReading(run: LaneRun, tip: Tip): Promise<void> {
  const { task } = run.held;
  if (!proofOf(task) && task.progress.current?.step !== 'judge') await startOver(run, tip);
}

/** Resumes a lane for a person. If it is opened after failing to land, the target is merged in so it can be fixed. */
export async function resumeByHand(run: LaneRun, tip: Tip, { isOpening }: { isOpening: boolean }): Promise<void> {
  const { ws, held, worktree } = run;
  // A rebase in progress is left for the person to finish.
  if (isOpening && worktree.hasCommitsToReplay()) return;
  await commitLane(ws, held, worktree, 'work done by hand');
  const hasConflicts = isOpening && (await takeInBranch(run, tip));
  const { base, start } = laneOf(held.task);
  if (isOpening && !hasConflicts && start === 'catch-up' && base !== tip.commit) await catchUp(run, tip);
}

async function startOver({ ws, held, worktree, signal }: LaneRun, tip: Tip): Promise<void> {
  const { task } = held;
  const lane = laneOf(task);
  if (lane.head !== lane.base) await ws.pool.rescueFor(task).commit(lane.head, 'its work so far');
  ws.pool.update(worktree.path, { leftBy: { id: task.id, record: task.record, head: lane.head } });
  const [{ keep }, cone] = [ws.settings.worktrees, coneOf(task, ws.settings)];
  await ws.pool.fill(worktree.path, tip.commit, ['-B', lane.branch, tip.commit], keep, signal, cone);
  held.dispatch({ type: 'started-over' });
  recordChanges(ws, held, { position: { base: tip.commit, head: tip.commit, tree: tip.tree }, changes: [] });
}

/** Merges the target into the lane. */
async function catchUp(run: LaneRun, tip: Tip): Promise<void> {
  const { ws, held, signal } = run;
  const lane = laneOf(held.task);
  const merged = await mergeTrees(ws.git.withSignal(signal), {
    base: lane.base,
    ours: tip.commit,
    theirs: lane.head,
    settle: sharedConflictRules(ws.settings),
  });
  await bringIn(run, tip, { ...merged, name: targetOf(ws), head: tip.commit, base: tip.commit });
}

/** Merges in what colleagues have pushed to the lane's pull request. Returns true if that left conflicts. */
async function takeInBranch(run: LaneRun, tip: Tip): Promise<boolean> {
  const { ws, held } = run;
  const merge = await mergeWithBranch(ws, held.task, tip.commit);
  if (!merge) return false;
  const { head, theirFiles, conflicts } = merge;
  const onMerged = (): void => void held.dispatch({ type: 'branch-merged', head, theirFiles });
  await bringIn(run, tip, { ...merge, name: branchOf(held.task) }, onMerged);
  return conflicts.length > 0;
}

/** The result of merging the lane with the branch `name`, which is at `head`. */
type Merged = Omit<BranchMerge, 'theirFiles'> & { name: BranchName };

/** Puts a merge into the lane. Conflict markers stay for the agent to resolve, and fail the pass if it does not. */
async function bringIn(run: LaneRun, tip: Tip, merged: Merged, onMerged?: () => void): Promise<void> {
  const { ws, held, worktree } = run;
  const { git, pool } = ws;
  const { task } = held;
  const { name, base, tree, conflicts } = merged;
  const lane = laneOf(task);
  // A command cannot be told about a conflict, but it can do its work again.
  if (conflicts.length > 0 && task.spec.run !== undefined && !isRunningByHand(task)) return startOver(run, tip);
  const unmarked = conflicts.length > 0 ? await recordConflicts(run, merged) : [];
  if (unmarked.length > 0) writeConflictNote(laneOf(held.task), worktree);

  const isJustTheTarget = lane.head === lane.base && merged.head === base;
  const head = isJustTheTarget
    ? base
    : await makeCommit(git, tree, [lane.head, merged.head], `${task.id}: bring in ${name}`);
  await moveFolder(run, { commit: head, tree });
  // `setup` runs again only when there are no conflicts, because it could not parse a file with markers.
  if (conflicts.length === 0) pool.update(worktree.path, { prepared: false });
  const checkpoint = await checkpointAt(git, { base, head, tree });
  ws.board.transact(() => {
    onMerged?.();
    recordChanges(ws, held, checkpoint);
  });
  await widenToFiles(worktree, checkpoint.changes);

  const outcome = conflicts.length > 0 ? `, with conflicts in ${formatList(conflicts)}` : '';
  const advice = unmarked.length > 0 ? ` ${CONFLICT_NOTE} lists those that have no markers.` : '';
  ws.board.note(task.id, `Brought up to ${name} at ${short(merged.head)}${outcome}.${advice}`);
}

/** Moves the lane's branch and its files, which must have no uncommitted change, to another commit. */
export async function moveFolder({ ws, held, worktree, signal }: LaneRun, to: Tip): Promise<void> {
  const { git, pool } = ws;
  const { task } = held;
  const lane = laneOf(task);
  await pool.rescueFor(task).inTheWay(worktree, lane.tree, to.tree);
  // If git is interrupted while it writes files, the folder is filled again so they do not count as the lane's work.
  pool.update(worktree.path, { filled: false, leftBy: { id: task.id, record: task.record, head: lane.head } });
  await worktree.resetTo(to.commit);
  await checkOutSubmodules(git.withSignal(signal), worktree);
  pool.update(worktree.path, { filled: true, leftBy: null });
}

/** Puts the conflicts into the next prompt, and returns those that have no markers. */
async function recordConflicts(
  { held, worktree }: LaneRun,
  { name, head, tree, conflicts }: Merged,
): Promise<string[]> {
  const withMarkers = new Set(await filesWithNewMarkers(worktree.git, head, tree));
  const marked = conflicts.filter((path) => withMarkers.has(path));
  const unmarked = conflicts.filter((path) => !withMarkers.has(path));
  const note =
    unmarked.length > 0 ? describeUnmarked(unmarked, name, { other: head, lane: laneOf(held.task).head }) : '';
  const markers = `The lane was brought up to ${name}, and these files conflict: ${formatList(marked, 50)}.
In each, the first side (${head}) is from ${name} and the second is yours. Keep the intent of both, and remove the markers.`;
  const feedback = [marked.length > 0 && markers, note].filter(Boolean).join('\n\n');
  held.dispatch({ type: 'conflicts-found', feedback, unmarked: note });
  return unmarked;
}

function describeUnmarked(
  paths: readonly string[],
  name: BranchName,
  sides: Record<'other' | 'lane', CommitId>,
): string {
  return `These conflict with ${name}, and git could not mark that in them. Each has one side only:

${paths.map((path) => `- ${path}`).join('\n')}

The side of ${name} is in commit ${sides.other}, and the lane's in ${sides.lane}: see \`git show <commit>:<path>\`.
A name with "~" is a file that was moved aside for a folder. Make each as it should be, then delete ${CONFLICT_NOTE}.
`;
}

export function writeConflictNote({ unmarkedConflicts }: Lane, worktree: Worktree): void {
  if (!unmarkedConflicts) return;
  writeFileSync(join(worktree.path, CONFLICT_NOTE), unmarkedConflicts);
  // Marking the note as a checkout file keeps it out of every commit.
  worktree.foreignFiles().add([CONFLICT_NOTE], 'checkout');
}
