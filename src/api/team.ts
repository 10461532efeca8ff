import { type PullRequest, pullRequestOf } from '../domain/pull-request.ts';
import type { TaskState } from '../domain/state.ts';
import { stateOf } from '../domain/state.ts';
import type { Selection } from '../domain/task.ts';
import { landingRemote, type Project, targetForNewTasks } from '../engine/project.ts';
import { connect, isOutage, remoteOf, requireWriteAccess } from '../engine/remote/connection.ts';
import { followsRemote, heldByOutage, isFollowed, syncPullRequests, syncTarget } from '../engine/remote/sync.ts';
import type { Workspace } from '../engine/workspace.ts';
import { LanesError, messageOf } from '../support/errors.ts';
import { EXIT, type ExitCode } from '../support/messages.ts';
import { requireWorkingGit } from './act.ts';

// What commands need of the team's remote and forge, apart from the merge stage.

export interface Synced {
  /** The tasks whose pull requests were read, as they are now. */
  tasks: { id: string; state: TaskState; pullRequest: PullRequest | null }[];
  /** The pull requests of colleagues that hold their files. */
  holds: { number: number; url: string; files: string[] }[];
  exitCode: ExitCode;
}

/** Fetches, and reads the pull request of each unfinished task once. */
export async function sync(ws: Workspace, signal: AbortSignal): Promise<Synced> {
  const { board } = ws;
  requireWorkingGit(ws);
  const target = targetForNewTasks(ws);
  if (!landingRemote(ws)) await remoteOf(ws).fetch(target, signal);
  await syncTarget(ws, signal, target);
  const followed = board.tasks().filter(isFollowed);
  const { errors, failing } = await syncPullRequests(ws, followed, signal);
  for (const { id, error } of errors) board.warn(id, messageOf(error));
  for (const { key } of heldByOutage(ws)) board.dispatch(key, { type: 'unblock' });
  return {
    tasks: followed
      .map(({ key }) => board.task(key))
      .map((task) => ({ id: task.id, state: stateOf(task), pullRequest: pullRequestOf(task) })),
    holds: (board.fact('holds') ?? []).map(({ number, url, files }) => ({ number, url, files })),
    exitCode: errors.length + failing.length > 0 ? EXIT.failed : EXIT.done,
  };
}

export function requirePullRequests({ settings: { land } }: Project): void {
  if (land !== 'pr') throw new LanesError('needs-pull-requests', { land });
}

/** Makes sure that a run has what it needs of the remote and the forge, before any agent is paid. */
export async function reachRemoteFor(ws: Workspace, { merge, submit }: Selection): Promise<void> {
  const { land, holdsMs } = ws.settings;
  if (submit) requirePullRequests(ws);
  if (!followsRemote(ws)) return;
  if (land === 'pr' && (merge || submit)) await requireWriteAccess(await connect(ws));
  if (merge || submit || holdsMs !== undefined) await syncTarget(ws, undefined, targetForNewTasks(ws));
  else await fetchIfPossible(ws);
  if (land !== 'local' && (merge || submit)) await remoteOf(ws).checkPush();
}

/** Work that stays on this machine can go on from the target as it was last fetched. */
export async function fetchIfPossible(ws: Workspace, signal?: AbortSignal): Promise<void> {
  try {
    if (landingRemote(ws)) await ws.target.refresh(signal, targetForNewTasks(ws));
  } catch (error) {
    if (!isOutage(error)) throw error;
    ws.board.warn(null, `${error.message} Lanes start from the target as it was last fetched.`);
  }
}
