import { short, type Tip } from '../../git/commits.ts';
import { evidenceFile } from '../../store/evidence.ts';
import { currentRun } from '../../store/runs.ts';
import { moveTask } from '../../store/transitions.ts';
import type { Task } from '../../store/types.ts';
import { readIfThere, writeJson } from '../../support/files.ts';
import { shellQuote } from '../../support/text.ts';
import { failTask, requeueTask } from '../lane/endings.ts';
import { isHandWork } from '../lane/next-step.ts';
import { feedbackOf } from '../lane/pass.ts';
import { targetFailsToo } from '../lane/stage.ts';
import type { Workspace } from '../project/workspace.ts';
import type { Failure, MergeRequest, MergeResult, Refusal, Setback } from './types.ts';

const IN_THE_WAY_FILE = 'in-the-way.json';

/** Records why a candidate did not land. */
export async function recordSetback(
  ws: Workspace,
  request: MergeRequest,
  setback: Setback,
  parent: Tip,
  signal: AbortSignal,
): Promise<MergeResult> {
  const task = ws.board.task(request.key);
  const result = { id: task.id, commit: null, reason: null, collisions: [] };
  if (setback.kind === 'unproved') {
    moveTask(ws.board, task.key, 'open', `${setback.message} Run \`lanes finish ${shellQuote(task.id)}\`.`, {
      provenTree: null,
    });
    return { ...result, outcome: 'refused', message: setback.message };
  }
  if (setback.kind === 'refused') {
    refuse(ws, request, setback);
    return { ...result, outcome: 'refused', message: setback.message };
  }
  const hint = setback.check ? await targetFailsToo(ws, task, setback.check, parent, signal) : '';
  const failure = { ...setback, summary: `${setback.summary} ${hint}`.trim() };
  const message = [`${failure.summary} ${failure.advice ?? ''}`.trim(), failure.evidence].filter(Boolean).join('\n');
  if (request.kind === 'revert') {
    const byHand = task.rewrittenAs ? `, or what was changed by hand in ${short(task.rewrittenAs)}` : '';
    const fix = hint ? 'Mend the target' : `Revert or change the later work that needs it${byHand}`;
    refuse(ws, request, { kind: 'refused', message, fix });
    return { ...result, outcome: 'refused', reason: failure.reason, message };
  }
  fail(ws, request.key, failure, { isTargetRed: hint !== '' });
  return { ...result, outcome: 'failed', reason: failure.reason, collisions: failure.collisions, message };
}

/** Lets go of a task that the merge stage took on and did not land. */
export function letGo({ board }: Workspace, key: number): void {
  board.transact(() => {
    const task = board.update(key, { owner: null, phase: null, activity: null, reverting: false });
    if (task.cancelRequested && task.state === 'ready') moveTask(board, key, 'cancelled', 'Stopped. Its work is kept.');
  });
}

/** The files of the user's that last stopped a lane. They need not be the lane's: a hook may have changed more. */
export function filesThatStopped({ board }: Workspace, task: Task): string[] {
  return JSON.parse(readIfThere(evidenceFile(board, task, IN_THE_WAY_FILE)) ?? '[]') as string[];
}

function refuse(
  ws: Workspace,
  { key, kind, acceptCollisions }: MergeRequest,
  { message, fix: first, inTheWay }: Refusal,
): void {
  const { board } = ws;
  board.transact(() => {
    const task = board.task(key);
    const { id } = task;
    if (inTheWay) writeJson(evidenceFile(board, task, IN_THE_WAY_FILE), inTheWay);
    const fix = `${first}, then run \`lanes ${kind} ${shellQuote(id)}${acceptCollisions ? ' --accept-collisions' : ''}\`.`;
    if (kind === 'merge') board.update(key, { refusal: { message, fix, inTheWay: inTheWay !== undefined } });
    board.emit({
      type: 'warning',
      task: id,
      text: `Not ${kind === 'merge' ? 'merged' : 'reverted'}. ${message}\n${fix}`,
    });
    letGo(ws, key);
  });
}

function fail(
  { board, settings }: Workspace,
  key: number,
  failure: Failure,
  { isTargetRed }: { isTargetRed: boolean },
): void {
  board.transact(() => {
    const { reason, cause, collisions } = failure;
    const alsoConflicts = cause === 'also-conflicts';
    const id = shellQuote(board.task(key).id);
    const advice = [
      failure.advice,
      isTargetRed && `Once that is mended, \`lanes merge ${id}\` takes the lane as it is.`,
      alsoConflicts &&
        (isHandWork(board.task(key))
          ? `\`lanes open ${id}\` marks that in the lane's files.`
          : `\`lanes retry ${id}\` has that resolved in the lane.`),
    ];
    const summary = [failure.summary, ...advice].filter(Boolean).join(' ');
    const { retries, run } = failTask(
      board,
      key,
      { ...failure, summary },
      { collisions, feedback: feedbackOf(failure) },
    );
    if (isTargetRed || currentRun(board)?.id !== run || isHandWork(board.task(key))) return;

    // Under `collisions: hold`, nearly every conflict is met as a collision first.
    const kinds: Failure['reason'][] = alsoConflicts ? ['conflict', reason] : [reason];
    const kind = kinds.find((each) => (retries[each] ?? 0) < settings.retry[each]);
    if (!kind) return;
    const used = (retries[kind] ?? 0) + 1;
    board.update(key, { retries: { ...retries, [kind]: used } });
    requeueTask(board, key, `Retry ${used} of ${settings.retry[kind]} after ${kind}.`);
  });
}
