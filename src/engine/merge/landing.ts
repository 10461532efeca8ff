import { short } from '../../domain/ids.ts';
import { automaticRetry } from '../../domain/merge-queue.ts';
import type { Landing } from '../../domain/records.ts';
import { failureOf, isHandWork, isIn, isProved, landedOf, refusalOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import type { Tip } from '../../git/commits.ts';
import { feedbackOf } from '../../pass/prompts.ts';
import type { Board, LeasedTask } from '../../store/board.ts';
import { evidenceFile } from '../../store/board.ts';
import { currentRun } from '../../store/runs.ts';
import { messageOf } from '../../support/errors.ts';
import { isDiskFailure, readIfExists, writeJson } from '../../support/files.ts';
import { shellQuote } from '../../support/text.ts';
import { describeRedTarget, targetFailsToo } from '../checks/commit-alone.ts';
import { waitForRedTarget } from '../checks/red-target.ts';
import { commandOptionsFor, notifyHook } from '../environment/commands.ts';
import { restoreFolder } from '../lane/folder.ts';
import { removeLane } from '../lane/remove-lane.ts';
import { isFatal } from '../lane/run-lane.ts';
import { conflictFeedback, sendBack } from '../remote/feedback.ts';
import type { MoveResult, Target } from '../target.ts';
import type { Workspace } from '../workspace.ts';
import { unblockDependants } from './eligibility.ts';
import type { MergeFailure, MergeRefusal, MergeResult, Rejection, TrainEntry } from './types.ts';

// The last step of the merge stage: moving the target, or recording why it did not move.

const IN_THE_WAY_FILE = 'in-the-way.json';

/** Moves the target to a verified commit. The intent is recorded first, so that a crash cannot land a task twice. */
export async function land(
  { board, target }: Pick<Workspace, 'board' | 'target'>,
  held: LeasedTask,
  landing: Landing,
): Promise<MoveResult | 'unknown'> {
  held.dispatch({ type: 'intend', landing });
  // If a power failure kept the target's move but lost the intent, the task would land twice.
  board.database.flush();

  let result: MoveResult = 'moved';
  try {
    result = await target.land(landing);
  } catch (error) {
    // The intent stays, so that recovery finishes a move that stopped half-way.
    if (isDiskFailure(error)) throw error;
    const answer = await settleLanding({ board, target }, landing);
    if (answer === 'unknown') return answer;
    if (answer === 'absent') {
      held.dispatch({ type: 'withdraw' });
      throw error;
    }
  }
  if (result === 'moved') recordLanding(board, landing, () => held.dispatch({ type: 'landed', landing }));
  else held.dispatch({ type: 'withdraw' });
  return result;
}

/** Finds out whether a landing that was cut off took place, after finishing a move that git had begun. */
export async function settleLanding(
  { board, target }: Pick<Workspace, 'board' | 'target'>,
  intent: Landing,
): ReturnType<Target['settle']> {
  if ((await target.settle(intent)) === 'unknown') return 'unknown';
  try {
    await target.repair(intent);
  } catch (error) {
    if (isFatal(error)) throw error;
    board.warn(intent.id, `Part of the clean-up was left undone: ${messageOf(error)}`);
  }
  return target.settle(intent);
}

/** Records a landing, in the same transaction as `moveTask`. */
export function recordLanding<T>(board: Board, landing: Landing, moveTask: () => T): T {
  const { kind, task: key, id, parent, commit, rewrittenAs, target } = landing;
  // The file is written first, because recovery cannot write it once the intent is gone.
  writeJson(evidenceFile(board, board.task(key), `${kind}.json`), landing);
  return board.transact(() => {
    board.landings.put(commit, landing);
    const followed = board.fact('followed');
    const isUpToDate = followed?.branch === target && followed.commit === parent && !rewrittenAs;
    board.setFact('followed', isUpToDate ? { branch: target, commit } : undefined);
    if (kind === 'merge') unblockDependants(board, id);
    return moveTask();
  });
}

export async function afterLanding(
  ws: Workspace,
  held: LeasedTask,
  landing: Landing,
  signal: AbortSignal,
): Promise<void> {
  if (landing.kind === 'revert') return void held.dispatch({ type: 'release' });
  await removeLane(ws, held);
  if (!ws.settings.hooks.merged?.length) return;
  const { task } = held;
  const options = commandOptionsFor(ws, task, { cwd: ws.repo.checkout, pass: task.progress.passes, signal });
  const env = { LANES_COMMIT: landing.rewrittenAs ?? landing.commit };
  await notifyHook(ws, options, 'merged', evidenceFile(ws.board, task, 'hooks.log'), env);
}

/** Records why a candidate did not land, and ends its lease. */
export async function recordRejection(
  ws: Workspace,
  entry: TrainEntry,
  rejection: Rejection,
  parent: Tip,
  signal: AbortSignal,
): Promise<MergeResult> {
  const { held, kind } = entry;
  const { task } = held;
  const refused = { id: task.id, outcome: 'refused' as const, commit: null, reason: null, collisions: [] };
  if (rejection.kind === 'unsettled') {
    const { message = '', fix } = refusalOf(held.dispatch({ type: 'release' })) ?? {};
    ws.board.warn(task.id, `${message}\n${fix}`);
    return { ...refused, message };
  }
  if (rejection.kind === 'unproved' || (rejection.kind === 'refused' && !isIn(task, 'submitted')))
    await restoreFolder(ws, held);
  if (rejection.kind === 'unproved') {
    held.dispatch({ type: 'proof-void', why: rejection.message });
    return { ...refused, message: rejection.message };
  }
  if (rejection.kind === 'refused') {
    refuse(ws.board, entry, rejection);
    return { ...refused, message: rejection.message };
  }

  if (ws.settings.land === 'pr' && rejection.reason === 'conflict') return catchUpLater(ws, held, rejection);
  const { check } = rejection;
  const why = check && kind === 'merge' && (await waitForRedTarget(ws, task, check, parent, signal));
  if (why) {
    held.dispatch({ type: 'landing-deferred', why });
    return { ...refused, message: why };
  }
  const hint = check ? describeRedTarget(ws, parent, await targetFailsToo(ws, task, check, parent, signal)) : '';
  const failure = { ...rejection, summary: `${rejection.summary} ${hint}`.trim() };
  const message = [`${failure.summary} ${failure.advice ?? ''}`.trim(), failure.evidence].filter(Boolean).join('\n');
  if (kind === 'revert') {
    const rewrittenAs = landedOf(task)?.rewrittenAs;
    const byHand = rewrittenAs ? `, or what was changed by hand in ${short(rewrittenAs)}` : '';
    const fix = hint ? 'Fix the target' : `Revert or change the later work that needs it${byHand}`;
    refuse(ws.board, entry, { kind: 'refused', message, fix });
    return { ...refused, reason: failure.reason, message };
  }
  await fail(ws, held, failure, { isTargetRed: hint !== '' });
  return { ...refused, outcome: 'failed', reason: failure.reason, collisions: failure.collisions, message };
}

/** Colleagues move a shared target all the time, so a lane that is in conflict with it goes back by itself. */
function catchUpLater(ws: Workspace, held: LeasedTask, { reason, summary, collisions }: MergeFailure): MergeResult {
  const { id } = held;
  return ws.board.transact(() => {
    const task = held.dispatch({ type: 'release' });
    if (isProved(task)) sendBack(ws, task, conflictFeedback(summary));
    const failure = failureOf(held.task);
    const message = failure?.detail ?? `${summary} It is queued to catch up, which \`lanes run\` does.`;
    return { id, outcome: failure ? 'failed' : 'refused', commit: null, reason, message, collisions };
  });
}

/** Returns the user's files that last blocked a landing. They may include files that a hook changed. */
export function blockingFiles(board: Board, task: Task): string[] {
  return JSON.parse(readIfExists(evidenceFile(board, task, IN_THE_WAY_FILE)) ?? '[]') as string[];
}

function refuse(board: Board, { held, kind, acceptCollisions, submitsOnly }: TrainEntry, refusal: MergeRefusal): void {
  const { message, inTheWay, outage, retryAt } = refusal;
  const [verb, done] = submitsOnly ? ['submit', 'submitted'] : [kind, kind === 'merge' ? 'merged' : 'reverted'];
  const command = `lanes ${verb} ${shellQuote(held.id)}${acceptCollisions ? ' --accept-collisions' : ''}`;
  const fix = `${refusal.fix}, then run \`${command}\`.`;
  if (inTheWay) writeJson(evidenceFile(board, held.task, IN_THE_WAY_FILE), inTheWay);
  board.transact(() => {
    board.warn(held.id, `Not ${done}. ${message}\n${fix}`);
    if (kind === 'revert') held.dispatch({ type: 'release' });
    else
      held.dispatch({
        type: 'landing-refused',
        refusal: { message, fix, inTheWay: inTheWay !== undefined, outage, retryAt },
      });
  });
}

async function fail(
  ws: Workspace,
  held: LeasedTask,
  failure: MergeFailure,
  { isTargetRed }: { isTargetRed: boolean },
): Promise<void> {
  const { board, settings } = ws;
  const { reason, cause, evidence, collisions } = failure;
  const id = shellQuote(held.id);
  const resolve = isHandWork(held.task)
    ? `\`lanes open ${id}\` marks that in the lane's files.`
    : `\`lanes retry ${id}\` resolves that in the lane.`;
  const sentences = [
    failure.summary,
    failure.advice,
    isTargetRed && `Once that is fixed, \`lanes merge ${id}\` takes the lane as it is.`,
    cause === 'also-conflicts' && resolve,
  ];
  const fault = {
    reason,
    cause: isTargetRed ? ('red-target' as const) : cause,
    summary: sentences.filter(Boolean).join(' '),
    evidence,
  };
  const retry = !isTargetRed && currentRun(board)?.id === held.task.run && automaticRetry(held.task, failure, settings);
  if (!retry) await restoreFolder(ws, held);
  board.transact(() => {
    held.dispatch({ type: 'landing-failed', fault, collisions, feedback: feedbackOf(failure) });
    if (retry) board.dispatch(held.key, { type: 'auto-retry', ...retry });
  });
}
