import { matches } from '../../domain/paths/match.ts';
import { changesBetween, filesWithNewMarkers } from '../../git/changes.ts';
import { makeCommit, short, type Tip } from '../../git/commits.ts';
import { mergeTrees } from '../../git/merge-trees.ts';
import { Rescue } from '../../git/rescue.ts';
import { checkOutSubmodules } from '../../git/submodules.ts';
import { evidenceFile, listLog } from '../../store/evidence.ts';
import type { Fault } from '../../store/types.ts';
import { listSome } from '../../support/text.ts';
import { targetOf } from '../project/project.ts';
import { settleShared } from '../project/shared-paths.ts';
import { checkpoint, recordLane } from './checkpoint.ts';
import { executeAgain } from './endings.ts';
import { type LiveLane, laneOf } from './live-lane.ts';
import { setUp } from './setup.ts';
import { CONFLICT_NOTE, describeUnmarked, writeConflictNote } from './unmarked-conflicts.ts';

/** Takes up a lane that has been worked in before: commits what is there, then starts over or catches up as asked. */
export async function resumeLane(live: LiveLane, tip: Tip): Promise<void> {
  const { ws, key, worktree } = live;
  worktree.removeLocks(laneOf(live.task).branch);
  await checkpoint(ws, key, worktree, 'work found in the lane');
  const { onAdmission, pathSet, owesChange } = live.task;
  const { base, tree } = laneOf(live.task);
  if (onAdmission === 'start-over') await startOver(live, tip);
  else if (base !== tip.commit) {
    const touchesOwn = async (): Promise<boolean> =>
      (await changesBetween(ws.git, base, tip.commit)).some(({ path }) => matches(pathSet, path));
    if (onAdmission === 'catch-up' || (await touchesOwn())) await catchUp(live, tip);
  }
  // What the target brought in is no change by the agent.
  const stillOwes = owesChange && onAdmission !== 'start-over' && (owesChange.from ?? tree) === tree;
  live.update({ onAdmission: 'continue', ...(stillOwes && { owesChange: { from: laneOf(live.task).tree } }) });
}

/** Takes up a lane for a person. One that is being opened after it failed to land gets the target, to be mended on. */
export async function resumeByHand(live: LiveLane, tip: Tip, { isOpening }: { isOpening: boolean }): Promise<void> {
  // That is the person's to finish.
  if (isOpening && live.worktree.hasCommitsToReplay()) return;
  await checkpoint(live.ws, live.key, live.worktree, 'work done by hand');
  if (!isOpening || live.task.onAdmission !== 'catch-up') return;
  if (laneOf(live.task).base !== tip.commit) await catchUp(live, tip);
  live.update({ onAdmission: 'continue' });
}

async function startOver(live: LiveLane, tip: Tip): Promise<void> {
  const { ws, key, task, worktree } = live;
  const lane = laneOf(task);
  if (lane.head !== lane.base) await new Rescue(ws.board, ws.git, task).commit(lane.head, 'its work so far');
  ws.pool.update(lane.worktree, { leftBy: { id: task.id, record: task.record, head: lane.head } });
  await ws.pool.fill(worktree.path, tip.commit, ['-B', lane.branch, tip.commit], ws.settings.worktrees.keep);
  executeAgain(ws.board, task);
  live.update({ owesChange: undefined, unmarkedConflicts: undefined });
  await recordLane(ws, key, { ...lane, base: tip.commit, head: tip.commit, tree: tip.tree });
}

/** Merges the target into the lane. Conflicts stay in the files for the agent, and cannot pass the marker check. */
async function catchUp(live: LiveLane, tip: Tip): Promise<void> {
  const { ws, key, task, worktree } = live;
  const lane = laneOf(task);
  const target = targetOf(ws);
  const { tree, conflicts } = await mergeTrees(ws.git, {
    base: lane.base,
    ours: tip.commit,
    theirs: lane.head,
    settle: settleShared(ws.settings),
  });
  // A command cannot be told about a conflict, but it can do its work again.
  if (conflicts.length > 0 && task.spec.run !== undefined && !task.returnTo) return startOver(live, tip);

  const unmarked = conflicts.length > 0 ? await tellOfConflicts(live, tip, tree, conflicts) : [];
  const head =
    lane.head === lane.base
      ? tip.commit
      : await makeCommit(ws.git, tree, [lane.head, tip.commit], `${task.id}: bring in ${target}`);
  await new Rescue(ws.board, ws.git, task).inTheWay(worktree, lane.tree, tree);
  // If git is cut off among the files, the folder is filled again, and they do not pass for the lane's work.
  ws.pool.update(lane.worktree, { filled: false, leftBy: { id: task.id, record: task.record, head: lane.head } });
  await worktree.resetTo(head);
  await checkOutSubmodules(ws.git, worktree);
  if (unmarked.length > 0) writeConflictNote(live.task, worktree);
  ws.pool.update(lane.worktree, { filled: true, leftBy: null });
  // `setup` could not read a file with markers in it.
  if (conflicts.length === 0) ws.pool.update(lane.worktree, { prepared: false });
  await recordLane(ws, key, { ...lane, base: tip.commit, head, tree });
  const outcome = conflicts.length > 0 ? `, with conflicts in ${listSome(conflicts)}` : '';
  const advice = unmarked.length > 0 ? ` ${CONFLICT_NOTE} lists those that have no markers.` : '';
  live.tell('note', `Brought up to ${target} at ${short(tip.commit)}${outcome}.${advice}`);
}

/** Puts the conflicts into the next prompt, and gives those that have no markers. */
async function tellOfConflicts(live: LiveLane, tip: Tip, tree: string, conflicts: string[]): Promise<string[]> {
  const { ws, task, worktree } = live;
  const withMarkers = new Set(await filesWithNewMarkers(worktree.git, tip.commit, tree));
  const marked = conflicts.filter((path) => withMarkers.has(path));
  const unmarked = conflicts.filter((path) => !withMarkers.has(path));
  const note = unmarked.length > 0 ? describeUnmarked(unmarked, { target: tip.commit, lane: laneOf(task).head }) : '';
  const markers = `The lane was brought up to ${targetOf(ws)}, and these files conflict: ${listSome(marked, 50)}.
In each, the first side (${tip.commit}) is the target's and the second is yours. Keep the intent of both, and remove the markers.`;
  live.update({
    feedback: [marked.length > 0 && markers, note, task.feedback].filter(Boolean).join('\n\n'),
    unmarkedConflicts: [task.unmarkedConflicts, note].filter(Boolean).join('\n') || undefined,
  });
  executeAgain(ws.board, task);
  return unmarked;
}

/** A task's activity from when `setup` starts. The lane is committed by then, so what differs is not its work. */
export const SETTING_UP = 'running setup';

/** Shows that `setup` runs, and gives its log. */
export function beginSetup(live: LiveLane): string {
  const { ws, key, task } = live;
  live.enter('setup', SETTING_UP);
  return listLog(ws.board, key, 'setup', evidenceFile(ws.board, task, 'setup.log'));
}

/** Runs `setup` unless the folder is prepared, as many times as `retry.setup` allows. */
export async function setUpLane(live: LiveLane): Promise<Fault | null> {
  const { ws, task, worktree } = live;
  const { head: commit, tree } = laneOf(task);
  for (let tries = 0; !ws.pool.get(worktree.path).prepared; tries++) {
    const failed = await setUp(live.place, worktree, { commit, tree }, () => beginSetup(live));
    if (failed && tries >= ws.settings.retry.setup) {
      return { reason: 'setup', summary: `setup failed: ${failed.summary}.`, evidence: failed.output };
    }
  }
  return null;
}
