import { exactFiles } from '../domain/paths/sets.ts';
import { isUnverified } from '../domain/plan/alone.ts';
import { failedOnScope } from '../engine/lane/next-step.ts';
import { isFatal } from '../engine/lane/run-lane.ts';
import { filesIn } from '../engine/merge/carrier.ts';
import { landedSpan } from '../engine/merge/combine.ts';
import { forecastMerges, type MergeForecast } from '../engine/merge/dry-run.ts';
import { mergeQueue } from '../engine/merge/queue.ts';
import { runTrain, type TrainOptions } from '../engine/merge/train.ts';
import type { MergeRequest, MergeResult } from '../engine/merge/types.ts';
import { requireFreePaths } from '../engine/project/planning.ts';
import { targetOf, taskNamed } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { recover } from '../engine/run/recover.ts';
import { markerName } from '../exec/environment.ts';
import { isAncestor, short } from '../git/commits.ts';
import { lastLanded } from '../store/namesakes.ts';
import { moveTask } from '../store/transitions.ts';
import type { Task } from '../store/types.ts';
import { EXIT, type ExitCode, isAbortBy, LanesError, messageOf } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';
import { requireWorkingGit, wrongState } from './act.ts';
import { finishLane } from './by-hand.ts';

export interface MergeOptions {
  /** With none, the next ready lane, or with `all` every one. */
  ids: readonly string[];
  all?: boolean;
  acceptCollisions?: boolean;
  allowUnverified?: boolean;
}

export interface Merged {
  results: MergeResult[];
  exitCode: ExitCode;
}

const isHeld = (error: unknown): boolean => error instanceof LanesError && error.exitCode === EXIT.waiting;

/** Lands lanes in order, going on past one that is refused. */
export async function mergeLanes(ws: Workspace, options: MergeOptions, signal: AbortSignal): Promise<Merged> {
  requireWorkingGit(ws);
  requireOutsideMerge(ws);
  const { board } = ws;
  const { acceptCollisions = false } = options;
  const named = [...new Set(options.ids.map((id) => taskNamed(ws, id)))];
  const results: MergeResult[] = [];
  const codes = new Set<ExitCode>();
  const onResult = (result: MergeResult): void => {
    results.push(result);
    if (result.outcome !== 'landed') codes.add(result.outcome === 'stopped' ? EXIT.stopped : EXIT.failed);
  };
  const passOver = ({ id, commit }: Task, error: unknown): void => {
    if (!(error instanceof LanesError) || isFatal(error)) throw error;
    codes.add(isHeld(error) ? EXIT.waiting : EXIT.failed);
    results.push({ id, outcome: 'refused', commit, reason: null, message: messageOf(error), collisions: [] });
    board.emit({ type: 'warning', task: id, text: `Not merged. ${messageOf(error)}` });
  };

  let pending: Task[] = [];
  for (const task of named) {
    try {
      const failure = acceptCollisions && failedOnScope(board, task) && (await checkInAnyScope(ws, task, signal));
      if (failure) onResult(failure);
      else pending.push(task);
    } catch (error) {
      passOver(task, error);
    }
  }
  const onTurn = async (): Promise<void> => {
    await recover(ws);
    // Chosen only now, since another process may have landed some while this one waited.
    if (named.length === 0) pending = unnamedLanes(ws, options);
  };
  const nextRequest = (): MergeRequest | undefined => {
    for (let next = pending.shift(); next; next = pending.shift()) {
      const task = board.task(next.key);
      const { id, state, rewrittenAs: commit = task.commit } = task;
      try {
        if (state !== 'merged') return { key: readyToLand(ws, task).key, kind: 'merge', acceptCollisions };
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
        // A lane ahead in this train may be the one that holds its paths, and is about to free them.
        if (isHeld(error) && board.tasks().some(({ owner }) => owner === ws.token)) return void pending.unshift(next);
        passOver(task, error);
      }
    }
    return undefined;
  };
  if (!(await runOwnTrain(ws, { nextRequest, onTurn, onResult, signal }))) return { results, exitCode: EXIT.stopped };
  const hasPassedOver = named.length === 0 && (options.all || results.length === 0);
  if (hasPassedOver && tellUnverified(ws, options)) codes.add(EXIT.waiting);
  return { results, exitCode: Object.values(EXIT).find((code) => codes.has(code)) ?? EXIT.done };
}

/** With no ids it looks at the whole queue. */
export function forecastLanes(ws: Workspace, options: MergeOptions): Promise<MergeForecast[]> {
  requireWorkingGit(ws);
  const named = [...new Set(options.ids.map((id) => taskNamed(ws, id)))];
  return forecastMerges(ws, named.length > 0 ? named : mergeQueue(ws.board.tasks()), {
    acceptCollisions: options.acceptCollisions ?? false,
    allowUnverified: named.length > 0 || (options.allowUnverified ?? false),
  });
}

/** Takes one landed task back out through the merge stage, and keeps all that landed after it. */
export async function revertTask(ws: Workspace, id: string, signal: AbortSignal): Promise<Merged> {
  requireWorkingGit(ws);
  requireOutsideMerge(ws);
  const { board, git } = ws;
  const task = taskNamed(ws, id);
  const { key } = task;
  if (task.state !== 'merged') throw notMerged(ws, task);
  const commit = task.rewrittenAs ?? task.commit ?? '';
  const target = targetOf(ws);
  if (!(await isAncestor(git, commit, (await ws.target.tip(target)).commit))) {
    throw new LanesError(`${task.id} landed as ${short(commit)}, which is not on ${target}.`, {
      fix: 'Find its commit with `git log`, and use `git revert`.',
    });
  }
  const pathSet = exactFiles(await filesIn(ws, await landedSpan(ws, task)));

  const results: MergeResult[] = [];
  let isAsked = false;
  const nextRequest = (): MergeRequest | undefined => {
    if (isAsked) return undefined;
    isAsked = true;
    if (board.task(key).state !== 'merged') throw notMerged(ws, board.task(key));
    requireFreePaths(ws, task.id, pathSet);
    board.update(key, { pathSet, reverting: true });
    return { key, kind: 'revert', acceptCollisions: false };
  };
  const hasEnded = await runOwnTrain(ws, {
    nextRequest,
    onTurn: () => recover(ws),
    onResult: (result) => results.push(result),
    signal,
  });
  if (!hasEnded) return { results, exitCode: EXIT.stopped };
  return { results, exitCode: results[0]?.outcome === 'landed' ? EXIT.done : EXIT.failed };
}

function notMerged({ board }: Workspace, task: Task): LanesError {
  if (task.lost) return wrongState(task, 'its commit has been taken off the target by hand');
  if (task.commit !== null || lastLanded(board, task.id)?.state !== 'merged')
    return wrongState(task, 'only a merged task can be reverted');
  return new LanesError(`${task.id} is ${task.state}: what landed under this id was an earlier task.`, {
    fix: `To revert that one, first give this one up with \`lanes drop ${shellQuote(task.id)}\`.`,
  });
}

/** The merge stage keeps its turn until its `merged` hook ends, so a landing asked for there would wait for itself. */
function requireOutsideMerge({ board }: Workspace): void {
  if (process.env.LANES_HOOK !== 'merged' || !board.owners.all().some(({ token }) => process.env[markerName(token)]))
    return;
  throw new LanesError('A `merged` hook cannot merge or revert: the landing that runs it still has the merge stage.', {
    fix: 'Put the check under `verify`, which runs before the target moves, or use the `runEnd` hook.',
  });
}

function unnamedLanes({ board, settings }: Workspace, { all, allowUnverified }: MergeOptions): Task[] {
  const queue = mergeQueue(board.tasks()).filter(({ spec }) => allowUnverified || !isUnverified(spec, settings));
  return all ? queue : queue.slice(0, 1);
}

/** Gives the failure, if the lane does not pass its own checks. */
async function checkInAnyScope(ws: Workspace, { id }: Task, signal: AbortSignal): Promise<MergeResult | undefined> {
  const { state, reason, detail, collisions } = await finishLane(ws, id, signal, { anyScope: true });
  if (state !== 'failed' || signal.aborted) return undefined;
  return { id, outcome: 'failed', commit: null, reason, message: detail ?? '', collisions: [...collisions] };
}

/** A lane that failed in the merge stage still has its proof, and comes back if its paths are free. */
function readyToLand(ws: Workspace, task: Task): Task {
  if (task.state === 'ready') return task;
  if (task.state !== 'failed' || task.provenTree === null) throw wrongState(task, 'only a ready lane can land');
  requireFreePaths(ws, task.id, task.pathSet);
  return moveTask(ws.board, task.key, 'ready', 'Taken up again.');
}

/** Gives false when it was interrupted. */
async function runOwnTrain(ws: Workspace, options: TrainOptions): Promise<boolean> {
  const tell = (text: string): void => ws.board.emit({ type: 'note', task: null, text });
  try {
    await runTrain(ws, { ...options, onWait: () => tell('Another merge is under way. This one waits its turn.') });
    return true;
  } catch (error) {
    if (!isAbortBy(options.signal, error)) throw error;
    tell('Interrupted. What has not landed is as it was: run the command again to go on.');
    return false;
  }
}

function tellUnverified({ board, settings }: Workspace, { allowUnverified }: MergeOptions): boolean {
  const left = allowUnverified ? [] : mergeQueue(board.tasks()).filter(({ spec }) => isUnverified(spec, settings));
  for (const { id } of left) {
    board.emit({
      type: 'warning',
      task: id,
      text: `It is unverified, and lands only by name: \`lanes merge ${shellQuote(id)}\`.`,
    });
  }
  return left.length > 0;
}
