import { currentRun } from '../board/runs.ts';
import { moveTask } from '../board/transitions.ts';
import type { Tip } from '../git/commits.ts';
import { failTask, requeueTask } from '../lane/endings.ts';
import { feedbackOf } from '../lane/pass.ts';
import { targetFailsToo } from '../lane/stage.ts';
import type { Workspace } from '../project/workspace.ts';
import { shellQuote } from '../support/text.ts';
import type { Failure, MergeRequest, MergeResult, Refusal, Setback } from './types.ts';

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
  if (setback.kind === 'edited') {
    const message = 'It was edited after its checks passed, so they no longer count.';
    moveTask(ws.board, task.key, 'open', message, { provenTree: null });
    return { ...result, outcome: 'refused', message };
  }
  if (setback.kind === 'refused') {
    refuse(ws, request, setback);
    return { ...result, outcome: 'refused', message: setback.message };
  }
  const hint = setback.check ? await targetFailsToo(ws, task, setback.check, parent, signal) : '';
  const failure = { ...setback, summary: `${setback.summary} ${hint}`.trim() };
  const message = [failure.summary, failure.evidence].filter(Boolean).join('\n');
  if (request.kind === 'revert') {
    refuse(ws, request, { kind: 'refused', message, fix: 'Revert the later tasks that need it first' });
    return { ...result, outcome: 'refused', reason: failure.reason, message };
  }
  fail(ws, request.key, failure, { mayRetry: !hint });
  return { ...result, outcome: 'failed', reason: failure.reason, collisions: failure.collisions, message };
}

/** Lets go of a task that the merge stage took on and did not land. */
export function letGo({ board }: Workspace, key: number): void {
  board.transact(() => {
    const task = board.update(key, { owner: null, phase: null, activity: null, reverting: false });
    if (task.cancelRequested && task.state === 'ready') moveTask(board, key, 'cancelled', 'Stopped. Its work is kept.');
  });
}

function refuse(
  ws: Workspace,
  { key, kind, acceptCollisions }: MergeRequest,
  { message, fix: first, inTheWay = false }: Refusal,
): void {
  const { board } = ws;
  board.transact(() => {
    const { id } = board.task(key);
    const fix = `${first}, then run \`lanes ${kind} ${shellQuote(id)}${acceptCollisions ? ' --accept-collisions' : ''}\`.`;
    if (kind === 'merge') board.update(key, { refusal: { message, fix, inTheWay } });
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
  { mayRetry }: { mayRetry: boolean },
): void {
  board.transact(() => {
    const { reason, collisions } = failure;
    const { retries, run } = failTask(board, key, failure, { collisions, feedback: feedbackOf(failure) });
    const used = retries[reason] ?? 0;
    if (!mayRetry || used >= settings.retry[reason] || currentRun(board)?.id !== run) return;
    board.update(key, { retries: { ...retries, [reason]: used + 1 } });
    requeueTask(board, key, `Retry ${used + 1} of ${settings.retry[reason]} after ${reason}.`);
  });
}
