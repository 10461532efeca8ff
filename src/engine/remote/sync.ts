import { isDeepStrictEqual } from 'node:util';
import { type CommitId, short } from '../../domain/ids.ts';
import { isFinished, isIn, isRunningByHand, refusalOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import type { ForgePullRequest } from '../../forge/forge.ts';
import { isAncestor } from '../../git/commits.ts';
import type { LeasedTask } from '../../store/board.ts';
import { tryLock, withLock } from '../../store/locks.ts';
import { untilBoard } from '../../store/watch.ts';
import { hasCode, type LanesError } from '../../support/errors.ts';
import { formatList } from '../../support/text.ts';
import { restoreFolders } from '../lane/folder.ts';
import { followTarget } from '../merge/follow.ts';
import { afterLanding } from '../merge/landing.ts';
import { sharedConflictRules } from '../merge/lockfiles.ts';
import { type Project, targetOf } from '../project.ts';
import { recover } from '../recovery.ts';
import type { Workspace } from '../workspace.ts';
import { fetchOwnBranch, mergeAsForge } from './branch.ts';
import { type Connection, connect } from './connection.ts';
import { conflictFeedback, newFeedback, readVerdicts, sendBack } from './feedback.ts';
import { readHolds } from './holds.ts';
import { completeMerge } from './merge.ts';
import { readPullRequest, recordPullRequest } from './pull-request.ts';
import { followLocally } from './remote-target.ts';

// Brings the board up to date with the remote and the forge. Nothing here calls an agent.

/** Returns true if a run has anything to read from the remote or its forge. */
export function followsRemote({ settings }: Project): boolean {
  return settings.land !== 'local' || settings.holdsMs !== undefined;
}

/** A submission that was cut off may have a pull request, and one that was closed may be opened again. */
export function isFollowed(task: Task): boolean {
  return task.submission !== undefined && !isFinished(task);
}

/** Fetches the target, and reads which paths colleagues hold. */
export async function syncTarget(ws: Workspace, signal?: AbortSignal, branch = targetOf(ws)): Promise<void> {
  const { board } = ws;
  // The fetch comes second, so that the target has every pull request that has stopped holding its files.
  const holds = await readHolds(ws, signal);
  await ws.target.refresh(signal, branch);
  if (!isDeepStrictEqual(holds, board.fact('holds') ?? [])) board.setFact('holds', holds);
  await followTarget(ws);
}

export function heldByOutage({ board }: Project): Task[] {
  return board.tasks().filter((task) => task.status.is !== 'unsettled' && refusalOf(task)?.outage);
}

interface Problems {
  /** What kept single pull requests from being followed. An outage is thrown instead. */
  errors: { id: string; error: LanesError }[];
  /** The ids of the tasks that were merged into a tree which fails its checks. */
  failing: string[];
}

/** Reads the pull request of each of these tasks once, and acts on it. */
export async function syncPullRequests(ws: Workspace, tasks: readonly Task[], signal: AbortSignal): Promise<Problems> {
  const problems: Problems = { errors: [], failing: [] };
  const syncAll = async (): Promise<void> => {
    const connection = await connect(ws, signal);
    for (const { key, id } of tasks) {
      try {
        if ((await syncLane(ws, connection, ws.board.task(key), signal)) === 'failing') problems.failing.push(id);
      } catch (error) {
        if (!hasCode(error, 'forge-refused', 'merge-not-on-target', 'git-failed')) throw error;
        problems.errors.push({ id, error });
      }
    }
    await restoreFolders(ws);
  };
  if (tasks.length > 0) await withLock(ws.board.dir, 'sync', syncAll, { signal });
  return problems;
}

async function syncLane(
  ws: Workspace,
  connection: Connection,
  task: Task,
  signal: AbortSignal,
): Promise<'failing' | undefined> {
  const { board } = ws;
  // The merge stage reads the pull request itself.
  if (!isFollowed(task) || task.status.is === 'landing') return undefined;
  const found = await readPullRequest(ws, connection.forge, task);
  if (!found) return undefined;
  if (found.state === 'merged') return takeMerged(ws, task, found, signal);
  /** What was read is out of date if the lane has been worked on meanwhile. */
  const ifCurrent = (act: () => void): void =>
    board.transact(() => void (board.task(task.key).leases === task.leases && act()));
  if (found.state === 'closed' || task.status.lease) return void ifCurrent(() => recordPullRequest(ws, task, found));

  const isKnown = found.head === task.submission?.head && !task.submission.pushing;
  const { head, handled = [] } = (isKnown ? task : await fetchOwnBranch(ws, task, signal)).submission ?? {};
  if (!head) return undefined;
  if (head !== task.submission?.head && !task.submission?.pushing)
    board.note(task.id, `Someone has pushed to its branch, which is now at ${short(head)}. That is kept.`);
  const verdicts = await readVerdicts(connection, found.number, head);
  const isSubmitted = isIn(task, 'submitted');
  const feedback = isSubmitted ? await newFeedback(connection, found.number, verdicts, handled) : undefined;
  const conflict = isSubmitted && !feedback ? await conflictWithTarget(ws, head) : undefined;
  ifCurrent(() => {
    const now = recordPullRequest(ws, task, found, verdicts.states);
    if (!isIn(now, 'submitted')) return;
    if (feedback) sendBack(ws, now, feedback);
    else if (conflict?.needsPass) sendBack(ws, now, conflictFeedback(conflict.summary));
    else if (conflict)
      board.dispatch(task.key, { type: 'resubmit', why: `${conflict.summary} Submitting it again settles that.` });
  });
  return undefined;
}

/** A conflict needs no pass if the rules for shared files settle it all. */
async function conflictWithTarget(
  ws: Workspace,
  head: CommitId,
): Promise<{ summary: string; needsPass: boolean } | undefined> {
  const { commit: tip } = await ws.target.tip();
  if (await isAncestor(ws.git, tip, head)) return undefined;
  const { conflicts } = await mergeAsForge(ws, head, tip);
  if (conflicts.length === 0) return undefined;
  const summary = `Its pull request conflicts with ${targetOf(ws)} in ${formatList(conflicts, 20)}.`;
  const ruled = await mergeAsForge(ws, head, tip, sharedConflictRules(ws.settings, { willRegenerate: true }));
  return { summary, needsPass: ruled.conflicts.length > 0 };
}

async function takeMerged(
  ws: Workspace,
  { key }: Task,
  found: ForgePullRequest,
  signal: AbortSignal,
): Promise<'failing' | undefined> {
  const { board } = ws;
  const take = (): LeasedTask | null | undefined => {
    const task = board.task(key);
    // A person who works in the lane is not interrupted, and the merge stage finds out by itself.
    if (isFinished(task) || isIn(task, 'open') || isRunningByHand(task) || task.status.is === 'landing') return null;
    if (isIn(task, 'running')) board.dispatch(key, { type: 'stop' });
    return task.status.lease ? undefined : board.acquire(key, { type: 'reserve', owner: ws.token });
  };
  const held = await untilBoard(board, () => recover(ws).then(() => board.transact(take)), signal);
  if (!held) return undefined;
  try {
    const landing = await completeMerge(ws, held, found, signal);
    const release = tryLock(board.dir, 'merge');
    if (release) await followLocally(ws, landing.target, landing.rewrittenAs ?? landing.commit).finally(release);
    await afterLanding(ws, held, landing, signal);
    return landing.failure ? 'failing' : undefined;
  } finally {
    if (held.isHeld && !isFinished(held.task)) held.dispatch({ type: 'release' });
  }
}
