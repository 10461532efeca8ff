import { checksOf, selectChecks } from '../../domain/checks.ts';
import { short } from '../../domain/ids.ts';
import type { Check, Landing } from '../../domain/records.ts';
import { laneOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import type { ForgePullRequest } from '../../forge/forge.ts';
import { findCommit, isAncestor, mergeBase, type Tip, treeOfCommit } from '../../git/commits.ts';
import { evidenceFile, type LeasedTask } from '../../store/board.ts';
import { addRunWarning, updateRun } from '../../store/runs.ts';
import { LanesError } from '../../support/errors.ts';
import { tryCommit } from '../checks/commit-alone.ts';
import { stageResults } from '../checks/results.ts';
import { filesIn, landingByHand } from '../merge/find-change.ts';
import { recordLanding } from '../merge/landing.ts';
import { landingRemote, targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { connect } from './connection.ts';
import { readVerdicts } from './feedback.ts';

export interface Completed {
  landing: Landing;
  /** Set if the tree that landed fails a check. */
  failure?: string;
}

/**
 * Records a pull request that the forge has merged, by whatever method and whoever asked. A forge may land a tree that
 * nobody has checked, so such a tree is checked first.
 */
export async function completeMerge(
  ws: Workspace,
  held: LeasedTask,
  { number, url, mergeCommit, head }: ForgePullRequest,
  signal: AbortSignal,
): Promise<Completed> {
  const { git, board } = ws;
  const { task } = held;
  const { states } = await readVerdicts(await connect(ws, signal), number, head);
  await ws.target.refresh(signal);
  const commit = await findCommit(git, mergeCommit ?? head);
  if (!commit || !(await isAncestor(git, commit, (await ws.target.tip()).commit)))
    throw new LanesError('merge-not-on-target', { id: task.id, number, target: targetOf(ws) });

  const landed = { commit, tree: await treeOfCommit(git, commit) };
  const { checked, head: pushed } = task.submission ?? {};
  const lane = laneOf(task);
  // The forge may have merged it just before the last push.
  const isEarlier = pushed && pushed !== head && (await findCommit(git, head)) && (await isAncestor(git, head, pushed));
  const known = checked && (await findCommit(git, checked.commit)) ? checked : lane;
  const work = isEarlier
    ? { base: (await mergeBase(git, head, known.base)) ?? known.base, tree: await treeOfCommit(git, head) }
    : known;
  const isAsChecked = landed.tree === checked?.tree;
  const { checks, failure } = isAsChecked
    ? { checks: checked.checks, failure: undefined }
    : await checkLanded(ws, task, landed, await filesIn(ws, { base: work.base, head: work.tree }), signal);

  // Unless one commit is exactly the lane's change, the record gets a commit that is, for `diff` and `why`.
  const isExact = isAsChecked && (await findCommit(git, `${commit}^`)) === work.base;
  const move = { target: targetOf(ws), remote: landingRemote(ws), parent: work.base, commit, at: Date.now() };
  const landing: Landing = {
    ...(isExact
      ? { kind: 'merge', task: task.key, id: task.id, ...move }
      : await landingByHand(ws, task, commit, work)),
    pullRequest: number,
    checks,
    accepted: checked?.accepted ?? [],
  };
  const pullRequest = { number, url, ...states };
  recordLanding(board, landing, () => held.dispatch({ type: 'merged-on-forge', landing, pullRequest }));

  const differs = `The forge landed ${short(commit)}, whose tree is not the one that was checked.`;
  if (failure) {
    updateRun(board, ({ endedAt }) => (endedAt === null ? { landedRed: true } : {}));
    addRunWarning(board, `${task.id}: ${differs} ${failure}`);
  } else if (!isAsChecked)
    board.note(
      task.id,
      `${differs} ${checks.length > 0 ? 'It has now passed the checks.' : 'No check applies to it.'}`,
    );
  const later = isEarlier ? [head, pushed] : checked && checked.lane !== lane.head && [checked.lane, lane.head];
  if (later) {
    const rest = `\`git diff ${later.map(short).join(' ')}\``;
    board.warn(task.id, `Its later work was not in the pull request yet. It is saved, and ${rest} shows it.`);
  }
  return { landing, failure };
}

async function checkLanded(
  ws: Workspace,
  task: Task,
  at: Tip,
  changed: readonly string[],
  signal: AbortSignal,
): Promise<{ checks: Check[]; failure: string | undefined }> {
  const entries = checksOf(task.spec, ws.settings).map((check) => ({ check }));
  const commands = selectChecks(entries, changed, 'stage').flatMap(({ command, skipped }) => (skipped ? [] : command));
  const log = evidenceFile(ws.board, task, 'landed.log');
  const since = { base: (await findCommit(ws.git, `${at.commit}^`)) ?? at.commit, changed };
  const failed = commands.length > 0 ? await tryCommit(ws, { task, commands, at, since, signal, log }) : undefined;
  return {
    checks: commands.flatMap((command) => stageResults(ws).get(at.tree, command)?.check ?? []),
    failure:
      failed && `On it, ${failed.summary}. The output is in ${log}. Fix ${targetOf(ws)}, or revert the pull request.`,
  };
}
