import { type BranchName, type CommitId, short, type TreeId } from '../../domain/ids.ts';
import { type Checked, hasOpenPullRequest, type PullRequest, pullRequestOf } from '../../domain/pull-request.ts';
import { isIn, laneOf } from '../../domain/state.ts';
import { withSubmission, withTheirFiles } from '../../domain/submission.ts';
import type { Task } from '../../domain/task.ts';
import type { Forge, ForgePullRequest } from '../../forge/forge.ts';
import { isAncestor, makeCommit, type Tip, treeOfCommit } from '../../git/commits.ts';
import { formatList } from '../../support/text.ts';
import type { Parents } from '../merge/commit.ts';
import { landingMessage } from '../merge/message.ts';
import type { MergedOnForge, MergeFailure, TrainEntry, Verified } from '../merge/types.ts';
import { targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import {
  type BranchMerge,
  branchOf,
  fetchOwnBranch,
  mergeWithBranch,
  parentsOnBranch,
  untouchedFiles,
} from './branch.ts';
import { connect, remoteOf } from './connection.ts';
import { describeWork, fillTemplate, type Parts, readTemplate, refill } from './description.ts';
import { otherBaseError, readPullRequest, recordPullRequest } from './pull-request.ts';

// The merge stage under `land: pr`. A candidate is built and checked as ever, and then goes to a pull request.

const WORKFLOW_FOLDERS = ['.github/workflows', '.gitea/workflows', '.forgejo/workflows'];

/** What a candidate for a pull request is built from. */
export interface Submittal {
  kind: 'submittal';
  /** The task, with whatever colleagues have pushed merged into its lane. */
  task: Task;
  isAheadOfLane: boolean;
  /** False if the pull request has the lane's work, which is only checked again before a merge. */
  isToPush: boolean;
  parentsFor(tree: TreeId): Promise<Parents>;
}

export async function prepareSubmittal(
  ws: Workspace,
  { held, submitsOnly }: TrainEntry,
  parent: Tip,
  signal: AbortSignal,
): Promise<Submittal | MergedOnForge | MergeFailure> {
  if (held.task.submission) {
    const pullRequest = await readPullRequest(ws, (await connect(ws, signal)).forge, held.task);
    if (pullRequest?.state === 'merged') return { kind: 'merged', pullRequest };
    if (pullRequest) recordPullRequest(ws, held.task, pullRequest);
    await fetchOwnBranch(ws, held.task, signal);
  }
  const { task } = held;
  const lane = laneOf(task);
  const { head, checked } = task.submission ?? {};
  const isToPush = Boolean(submitsOnly) || !hasOpenPullRequest(task) || checked?.lane !== lane.head;
  const parentsFor = async (tree: TreeId): Promise<Parents> =>
    head && isToPush ? parentsOnBranch(ws, head, parent.commit, tree) : [parent.commit];

  const merge = await mergeWithBranch(ws, task, parent.commit);
  if (merge && merge.conflicts.length > 0) {
    const summary = `It conflicts with what was pushed to ${branchOf(task)}, in ${formatList(merge.conflicts, 20)}.`;
    return { kind: 'failed', reason: 'conflict', summary, evidence: '', collisions: [] };
  }
  const whole = merge ? await withMerge(ws, task, merge) : task;
  const judged = withSubmission(whole, { theirFiles: await untouchedFiles(ws, whole) });
  return { kind: 'submittal', task: judged, isAheadOfLane: merge !== undefined, isToPush, parentsFor };
}

async function withMerge({ git }: Workspace, task: Task, { base, tree, theirFiles }: BranchMerge): Promise<Task> {
  const head = await makeCommit(git, tree, [base], 'The lane and its branch');
  return { ...withTheirFiles(task, theirFiles), lane: { ...laneOf(task), base, tree, head } };
}

/** Pushes a verified candidate, and opens or updates its pull request. Every step is safe to repeat. */
export async function publish(
  ws: Workspace,
  { held }: TrainEntry,
  { task, isAheadOfLane, isToPush }: Submittal,
  { commit: made, checks, accepted }: Verified,
  parent: Tip,
  signal: AbortSignal,
): Promise<'published' | 'outdated' | MergedOnForge> {
  const { git, board } = ws;
  const branch = branchOf(task);
  const head = task.submission?.head;
  const tree = await treeOfCommit(git, made);
  const isThere = head && (await treeOfCommit(git, head)) === tree && (await isAncestor(git, parent.commit, head));
  const commit = isThere ? head : made;
  const from = { base: parent.commit, lane: laneOf(held.task).head, ...(isAheadOfLane && { isAheadOfLane }) };
  const checked: Checked = { commit, tree, ...from, checks, accepted };
  const { forge } = await connect(ws, signal);
  const known = hasOpenPullRequest(task) ? pullRequestOf(task) : null;
  // The one that is on record may have ended during the checks, and must not get a successor.
  const found = known ? await forge.pullRequest(known.number) : await findOpen(forge, branch, targetOf(ws));
  if (found?.state === 'merged') return { kind: 'merged', pullRequest: found };
  if (found && found.base !== targetOf(ws)) throw otherBaseError(ws, task, found);
  held.dispatch({ type: 'checked', branch, checked, isToPush, theirFiles: task.submission?.theirFiles ?? [] });
  board.database.flush();
  if (!isToPush) return 'published';

  held.dispatch({ type: 'activity', text: 'pushing' });
  if (!isThere && (await remoteOf(ws).push(commit, branch)) === 'behind') return 'outdated';
  board.dispatch(held.key, { type: 'branch-seen', head: commit, hasPush: true });

  const { number, url } = await openOrUpdate(ws, forge, {
    found,
    branch,
    base: { name: targetOf(ws), commit: parent.commit },
    title: landingMessage(ws, task, []).split('\n')[0] ?? task.id,
    parts: describeWork(ws, [{ ...checked, task }]),
  });
  // Only a change of state is reported by itself.
  if (isIn(task, 'submitted')) board.note(task.id, `Pull request #${number} is at ${short(commit)}: ${url}`);
  // A forge takes a moment to start its checks, and a run must not take that for having none.
  const hasChecks = known ? known.checks !== 'none' : await mayHaveChecks(ws, forge, task, parent.commit);
  const state: PullRequest['checks'] = known && isThere ? known.checks : hasChecks ? 'pending' : 'none';
  held.dispatch({ type: 'submitted', pullRequest: { number, url, checks: state, review: known?.review ?? 'none' } });
  return 'published';
}

/** Checks that run only for pull requests leave no trace on the target. A run that merges gives them time in any case. */
async function mayHaveChecks({ git }: Workspace, forge: Forge, task: Task, tip: CommitId): Promise<boolean> {
  if (task.selection?.merge) return true;
  const workflows = await git.fields(['ls-tree', '-z', '--name-only', '--full-tree', tip, '--', ...WORKFLOW_FOLDERS]);
  return workflows.length > 0 || (await forge.checksOf(tip)).length > 0;
}

async function findOpen(forge: Forge, branch: BranchName, base: BranchName): Promise<ForgePullRequest | undefined> {
  const found = await forge.findPullRequest(branch, base);
  return found?.state === 'open' ? found : undefined;
}

interface Proposal {
  found: ForgePullRequest | undefined;
  branch: BranchName;
  base: { name: BranchName; commit: CommitId };
  title: string;
  /** Set if the title that the pull request has is Laneway's, and out of date. */
  retitles?: boolean;
  parts: Parts;
}

/** A pull request that exists keeps its title unless `retitles` is set, since a person may have changed it. */
export async function openOrUpdate(
  { git }: Pick<Workspace, 'git'>,
  forge: Forge,
  { found, branch, base, title, retitles, parts }: Proposal,
): Promise<ForgePullRequest> {
  if (!found)
    return forge.create(branch, base.name, { title, body: fillTemplate(await readTemplate(git, base.commit), parts) });
  const body = refill(found.body, parts);
  if (body !== found.body) await forge.update(found.number, { title: retitles ? title : found.title, body });
  return found;
}
