import { checksOf, selectChecks } from '../../domain/checks.ts';
import { type CommitId, short } from '../../domain/ids.ts';
import { describePullRequest, isMergeable, pullRequestOf } from '../../domain/pull-request.ts';
import type { Check, Landing } from '../../domain/records.ts';
import type { MergeMethod } from '../../domain/settings.ts';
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
import { landingMessage } from '../merge/message.ts';
import type { MergedOnForge, MergeRefusal, TrainEntry } from '../merge/types.ts';
import { landingRemote, targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { connect } from './connection.ts';
import { readVerdicts } from './feedback.ts';
import { otherBaseError, recordPullRequest } from './pull-request.ts';

// Merging on the forge: asking for it, and recording what has landed.

/**
 * Asks the forge to merge a pull request, provided that its branch is still at the commit that was checked. Returns
 * `published` if nobody has named the lane, and its checks or reviews now speak against merging.
 */
export async function askToMerge(
  ws: Workspace,
  { held: { task }, isNamed }: TrainEntry,
  parent: Tip,
  signal: AbortSignal,
): Promise<MergedOnForge | MergeRefusal | 'published' | 'outdated' | 'behind'> {
  const { head, checked, pullRequest } = task.submission ?? {};
  if (!head || !pullRequest) throw new Error(`Task ${task.id} has no pull request.`);
  const connection = await connect(ws, signal);
  const { forge } = connection;
  const { number } = pullRequest;
  const { states } = await readVerdicts(connection, number, head);
  const found = await forge.pullRequest(number);
  if (found.state === 'merged') return { kind: 'merged', pullRequest: found };
  if (found.base !== targetOf(ws)) throw otherBaseError(ws, task, found);
  const seen = recordPullRequest(ws, task, found, states);
  if (!isMergeable(seen)) {
    if (!isNamed) return 'published';
    const news = describePullRequest(pullRequestOf(seen) ?? pullRequest);
    ws.board.warn(task.id, `Asking for the merge because you named the lane, despite this: ${news}.`);
  }
  const { mergeMethods } = await forge.access();
  const isOneOnTip = (await ws.git.line(['rev-parse', `${head}^@`])) === parent.commit;
  // Only a fast-forward makes sure that the tree which lands is the one that was checked.
  const wanted: MergeMethod[] =
    ws.settings.merge.strategy === 'merge' ? ['merge', 'squash'] : isOneOnTip ? ['fast-forward', 'squash'] : ['squash'];
  const method = [...wanted, ...mergeMethods].find((each) => mergeMethods.includes(each)) ?? 'squash';
  const [subject = '', ...body] = landingMessage(ws, task, checked?.accepted ?? []).split('\n');

  const result = await forge.merge(number, {
    head,
    method,
    subject: `${subject} (#${number})`,
    body: body.join('\n').trim(),
  });
  if (result.is === 'head-moved') return 'outdated';
  // If the branch has the tip that was fetched, the target has moved since.
  if (result.is === 'behind') return (await isAncestor(ws.git, parent.commit, head)) ? 'outdated' : 'behind';
  const after = await forge.pullRequest(number);
  if (after.state === 'merged') return { kind: 'merged', pullRequest: after };
  const why = result.is === 'refused' ? result.why.replace(/\.$/, '') : 'it has only queued it';
  return {
    kind: 'refused',
    message: `The forge has not merged pull request #${number}: ${why}.`,
    fix: `See to that at ${after.url}`,
  };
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
): Promise<Landing> {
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
    ...(failure && { failure }),
    accepted: checked?.accepted ?? [],
  };
  const pullRequest = { number, url, ...states };
  recordLanding(board, landing, () => held.dispatch({ type: 'merged-on-forge', landing, pullRequest }));

  if (failure) {
    updateRun(board, ({ endedAt }) => (endedAt === null ? { landedRed: true } : {}));
    addRunWarning(board, `${task.id}: ${failure}`);
  } else if (!isAsChecked)
    board.note(
      task.id,
      `${differs(commit)} ${checks.length > 0 ? 'It has now passed the checks.' : 'No check applies to it.'}`,
    );
  const later = isEarlier ? [head, pushed] : checked && checked.lane !== lane.head && [checked.lane, lane.head];
  if (later) {
    const rest = `\`git diff ${later.map(short).join(' ')}\``;
    board.warn(task.id, `Its later work was not in the pull request yet. It is saved, and ${rest} shows it.`);
  }
  return landing;
}

const differs = (commit: CommitId): string =>
  `The forge landed ${short(commit)}, whose tree is not the one that was checked.`;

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
      failed &&
      `${differs(at.commit)} On it, ${failed.summary}. The output is in ${log}. Fix ${targetOf(ws)}, or revert the pull request.`,
  };
}
