import { short, type TreeId } from '../domain/ids.ts';
import { isUnverified, mergeQueue } from '../domain/merge-queue.ts';
import { exactFiles } from '../domain/paths/path-set.ts';
import { isMergeable } from '../domain/pull-request.ts';
import { wrongState } from '../domain/refusals.ts';
import { collisionsOf, commitOf, isIn, landedOf, proofOf, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { announceAll } from '../engine/attention.ts';
import { requireStageSandbox } from '../engine/environment/sandbox-probe.ts';
import { isFatal } from '../engine/lane/run-lane.ts';
import { landedRange } from '../engine/merge/combine.ts';
import { forecastMerges, type MergeForecast } from '../engine/merge/dry-run.ts';
import { filesIn } from '../engine/merge/find-change.ts';
import { runTrain, type TrainOptions } from '../engine/merge/train.ts';
import type { MergeResult, TrainEntry } from '../engine/merge/types.ts';
import { hasFailedOnScope } from '../engine/next-step.ts';
import { type Project, targetOf, taskNamed, tasksNamed } from '../engine/project.ts';
import { recover } from '../engine/recovery.ts';
import { connect, requireWriteAccess } from '../engine/remote/connection.ts';
import type { Workspace } from '../engine/workspace.ts';
import { markerName } from '../exec/environment.ts';
import { isAncestor } from '../git/commits.ts';
import type { Board } from '../store/board.ts';
import { lastLanded } from '../store/reused-ids.ts';
import { hasCode, isAbortBy, LanesError, messageOf } from '../support/errors.ts';
import type { ExitCode } from '../support/messages.ts';
import { EXIT } from '../support/messages.ts';
import { shellQuote } from '../support/text.ts';
import { requireWorkingGit } from './act.ts';
import { finishLane } from './by-hand.ts';
import { requirePullRequests } from './team.ts';

export interface MergeOptions {
  /** If this is empty, the next ready lane is merged, or every ready lane with `all`. */
  ids: readonly string[];
  all?: boolean;
  acceptCollisions?: boolean;
  allowUnverified?: boolean;
  /** Under `land: pr`, stops once each lane is in its pull request. */
  submitsOnly?: boolean;
  /** The files that a person has looked at. A lane that has other files by its turn is refused. */
  tree?: TreeId;
}

export interface Merged {
  results: MergeResult[];
  exitCode: ExitCode;
}

const namedLanes = (project: Project, { ids }: MergeOptions): Task[] =>
  tasksNamed(project, ids, (task) => isIn(task, 'ready', 'submitted'));

/** Lands lanes in order, and continues after one is refused. */
export async function mergeLanes(ws: Workspace, options: MergeOptions, signal: AbortSignal): Promise<Merged> {
  requireWorkingGit(ws);
  requireOutsideMerge(ws.board);
  await requireStageSandbox(ws);
  const { board } = ws;
  const { acceptCollisions = false } = options;
  if (options.submitsOnly) requirePullRequests(ws);
  if (ws.settings.land === 'pr') await requireWriteAccess(await connect(ws, signal));
  const verb = options.submitsOnly ? 'submit' : 'merge';
  const named = namedLanes(ws, options);
  const results: MergeResult[] = [];
  const codes = new Set<ExitCode>();
  const onResult = (result: MergeResult): void => {
    results.push(result);
    if (result.outcome === 'stopped') codes.add(EXIT.stopped);
    else if (result.reason || result.outcome === 'refused') codes.add(EXIT.failed);
    else if (result.outcome === 'submitted' && verb === 'merge') codes.add(EXIT.waiting);
  };
  const skipLane = (task: Task, error: unknown): void => {
    const { id } = task;
    const commit = commitOf(task);
    if (!(error instanceof LanesError) || isFatal(error)) throw error;
    codes.add(hasCode(error, 'paths-held') ? EXIT.waiting : EXIT.failed);
    results.push({ id, outcome: 'refused', commit, reason: null, message: messageOf(error), collisions: [] });
    board.emit({
      type: 'warning',
      task: id,
      text: `Not ${verb === 'merge' ? 'merged' : 'submitted'}. ${messageOf(error)}`,
    });
  };

  let pending: Task[] = [];
  for (const task of named) {
    try {
      const failure = acceptCollisions && hasFailedOnScope(board, task) && (await checkInAnyScope(ws, task, signal));
      if (failure) onResult(failure);
      else pending.push(task);
    } catch (error) {
      skipLane(task, error);
    }
  }
  const onTurn = async (): Promise<void> => {
    await recover(ws);
    // The lanes are chosen only now, because another process may have landed some while this one waited.
    if (named.length === 0) pending = unnamedLanes(ws, options);
  };
  const next = (): TrainEntry | undefined => {
    for (let first = pending.shift(); first; first = pending.shift()) {
      const task = board.task(first.key);
      const { id } = task;
      const commit = commitOf(task);
      try {
        // Unless it is named, a lane is not merged before the forge has had the chance to check it.
        const submitsOnly =
          options.submitsOnly || (ws.settings.land === 'pr' && named.length === 0 && isIn(task, 'ready'));
        if (!isIn(task, 'merged'))
          return {
            held: board.transact(() => {
              requireTree(board.task(task.key), options.tree);
              return board.acquire(task.key, { type: 'merge', owner: ws.token });
            }),
            kind: 'merge',
            acceptCollisions,
            submitsOnly,
            isNamed: named.length > 0,
          };
        results.push({
          id,
          outcome: 'landed',
          commit,
          reason: null,
          message: 'It has landed already.',
          collisions: [],
        });
        board.emit({ type: 'note', task: id, text: 'It has landed already.' });
      } catch (error) {
        // A lane ahead in this train may hold these paths, and will free them soon.
        if (hasCode(error, 'paths-held') && board.tasks().some(({ status }) => status.lease?.owner === ws.token))
          return void pending.unshift(first);
        skipLane(task, error);
      }
    }
    return undefined;
  };
  if (!(await runOwnTrain(ws, { next, onTurn, onResult, signal }))) return { results, exitCode: EXIT.stopped };
  const mayHaveSkipped = named.length === 0 && (options.all || results.length === 0);
  if (mayHaveSkipped && warnAboutUnverified(ws, options, verb)) codes.add(EXIT.waiting);
  return { results, exitCode: Object.values(EXIT).find((code) => codes.has(code)) ?? EXIT.done };
}

function requireTree(task: Task, tree: TreeId | undefined): void {
  const proof = proofOf(task);
  if (tree && proof && proof.tree !== tree) throw new LanesError('not-the-version-seen', { id: task.id });
}

/** Predicts the result of merging the named lanes, or the whole queue if no ids are given. */
export function forecastLanes(ws: Workspace, options: MergeOptions): Promise<MergeForecast[]> {
  requireWorkingGit(ws);
  const named = namedLanes(ws, options);
  return forecastMerges(ws, named.length > 0 ? named : mergeQueue(ws.board.tasks()), {
    acceptCollisions: options.acceptCollisions ?? false,
    allowUnverified: named.length > 0 || (options.allowUnverified ?? false),
  });
}

/** Reverts one landed task through the merge stage, and keeps everything that landed after it. */
export async function revertTask(ws: Workspace, id: string, signal: AbortSignal): Promise<Merged> {
  requireWorkingGit(ws);
  requireOutsideMerge(ws.board);
  await requireStageSandbox(ws);
  const { board, git } = ws;
  const task = taskNamed(ws, id);
  const { key } = task;
  const commit = commitOf(task);
  if (!commit || !isIn(task, 'merged')) throw notMerged(board, task);
  if (ws.settings.land === 'pr')
    throw new LanesError('revert-by-pull-request', {
      id: task.id,
      commit: short(commit),
      paths: [...task.spec.paths, ...task.claimed],
    });
  const target = targetOf(ws);
  if (!(await isAncestor(git, commit, (await ws.target.tip()).commit))) {
    throw new LanesError('landing-not-on-target', { id: task.id, commit: short(commit), target });
  }
  const pathSet = exactFiles(await filesIn(ws, await landedRange(ws, task)));

  const results: MergeResult[] = [];
  let isAsked = false;
  const next = (): TrainEntry | undefined => {
    if (isAsked) return undefined;
    isAsked = true;
    const held = board.acquire(key, { type: 'revert', owner: ws.token, pathSet });
    return { held, kind: 'revert', acceptCollisions: false };
  };
  const hasEnded = await runOwnTrain(ws, {
    next,
    onTurn: () => recover(ws),
    onResult: (result) => results.push(result),
    signal,
  });
  if (!hasEnded) return { results, exitCode: EXIT.stopped };
  return { results, exitCode: results[0]?.outcome === 'landed' ? EXIT.done : EXIT.failed };
}

function notMerged(board: Board, task: Task): Error {
  const earlier = landedOf(task) ? undefined : lastLanded(board, task.id);
  if (!earlier || !isIn(earlier, 'merged')) return wrongState(task, 'revert');
  return new LanesError('id-reused', { id: task.id, state: stateOf(task) });
}

/** The merge lock is held until the `merged` hook ends, so a merge started from that hook would deadlock. */
function requireOutsideMerge(board: Board): void {
  if (process.env.LANES_HOOK !== 'merged' || !board.owners.all().some(({ token }) => process.env[markerName(token)]))
    return;
  throw new LanesError('inside-merge', {});
}

function unnamedLanes(
  { board, settings }: Pick<Project, 'board' | 'settings'>,
  { all, allowUnverified, submitsOnly }: MergeOptions,
): Task[] {
  const submitted = submitsOnly ? [] : board.tasks().filter((task) => isIn(task, 'submitted') && isMergeable(task));
  const queue = [...submitted, ...mergeQueue(board.tasks())].filter(
    (task) => allowUnverified || !isUnverified(task, settings),
  );
  return all ? queue : queue.slice(0, 1);
}

/** Returns the failure, if the lane does not pass its own checks. */
async function checkInAnyScope(ws: Workspace, { id }: Task, signal: AbortSignal): Promise<MergeResult | undefined> {
  const task = await finishLane(ws, id, signal, { anyScope: true });
  if (task.status.is !== 'failed' || signal.aborted) return undefined;
  const { reason, detail: message } = task.status.failure;
  return { id, outcome: 'failed', commit: null, reason, message, collisions: [...collisionsOf(task)] };
}

/** Returns false if the train was interrupted. */
async function runOwnTrain(ws: Workspace, options: TrainOptions): Promise<boolean> {
  const tell = (text: string): void => ws.board.emit({ type: 'note', task: null, text });
  try {
    await runTrain(ws, { ...options, onWait: () => tell('Another merge is under way. This one waits its turn.') });
    await announceAll(ws, options.signal);
    return true;
  } catch (error) {
    if (!isAbortBy(options.signal, error)) throw error;
    tell('Interrupted. What has not landed is as it was: run the command again to continue.');
    return false;
  }
}

function warnAboutUnverified(
  { board, settings }: Pick<Project, 'board' | 'settings'>,
  { allowUnverified }: MergeOptions,
  verb: 'merge' | 'submit',
): boolean {
  const left = allowUnverified ? [] : mergeQueue(board.tasks()).filter((task) => isUnverified(task, settings));
  for (const { id } of left) {
    board.emit({
      type: 'warning',
      task: id,
      text: `It is unverified, and lands only by name: \`lanes ${verb} ${shellQuote(id)}\`.`,
    });
  }
  return left.length > 0;
}
