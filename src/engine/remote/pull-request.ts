import { checksOnceStarted, type PullRequest, pullRequestOf } from '../../domain/pull-request.ts';
import { isFinished, isIn } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import type { Forge, ForgePullRequest } from '../../forge/forge.ts';
import { LanesError } from '../../support/errors.ts';
import { type Project, targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { branchOf } from './branch.ts';
import { connect } from './connection.ts';

// A task's own pull request: finding it on the forge, recording it on the board, and closing it.

export function readPullRequest(project: Project, forge: Forge, task: Task): Promise<ForgePullRequest | undefined> {
  const known = task.submission?.pullRequest;
  return known?.state === 'open'
    ? forge.pullRequest(known.number)
    : forge.findPullRequest(branchOf(task), targetOf(project));
}

/** Records an open or closed pull request. Its checks and review stay as they were unless `states` has them. */
export function recordPullRequest(
  project: Project,
  { key, id }: Task,
  { number, url, state, updatedAt, base }: ForgePullRequest,
  states?: Pick<PullRequest, 'checks' | 'review'>,
): Task {
  const { board } = project;
  const before = board.task(key).submission?.pullRequest;
  const { checks: seen = 'none', review = 'none' } = states ?? before ?? {};
  const checks = checksOnceStarted(board.task(key), seen, Date.now());
  const otherBase = base === targetOf(project) ? undefined : base;
  const pullRequest = { number, url, checks, review, state, updatedAt, ...(otherBase && { otherBase }) };
  const task = board.dispatch(key, { type: 'pull-request-seen', pullRequest });
  if (state === 'closed' && before?.state !== state && !isIn(task, 'cancelled') && !isFinished(task))
    board.warn(id, `Pull request #${number} was closed.`);
  if (state === 'open' && before?.state === 'closed') board.note(id, `Pull request #${number} is open again.`);
  if (otherBase && otherBase !== before?.otherBase) {
    const { message, fix } = otherBaseError(project, task, { number, base });
    board.warn(id, `${message} ${fix}`);
  }
  return task;
}

export function otherBaseError(
  project: Project,
  { id }: Task,
  { number, base }: Pick<ForgePullRequest, 'number' | 'base'>,
): LanesError {
  return new LanesError('pull-request-retargeted', { id, number, base, target: targetOf(project) });
}

/** Closes the pull request of a task that has ended without it, so that nobody reviews or merges it. */
export async function closePullRequest(ws: Workspace, task: Task): Promise<void> {
  if (!task.submission) return;
  try {
    const { forge } = await connect(ws);
    const found = await readPullRequest(ws, forge, task);
    if (found?.state === 'merged') ws.board.warn(task.id, `Pull request #${found.number} has been merged already.`);
    if (found?.state !== 'open') return;
    await forge.close(found.number);
    recordPullRequest(ws, task, { ...found, state: 'closed' });
    ws.board.note(task.id, `Closed pull request #${found.number}.`);
  } catch (error) {
    if (!(error instanceof LanesError)) throw error;
    const where = pullRequestOf(task)?.url ?? `the branch ${task.submission.branch}`;
    ws.board.warn(task.id, `${error.message} Close its pull request yourself: ${where}`);
  }
}
