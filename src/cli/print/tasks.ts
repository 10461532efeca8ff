import type { Added, Check, Laneway, Retried, Review, TaskStatus } from '../../api/index.ts';
import { describeCheck, describeCollision, describePullRequest, describeWait, short } from '../../api/index.ts';
import { formatList, oneLine } from '../../support/text.ts';
import { ASKS, checkColour, describeReason, STATE_COLOURS } from '../../tui/colours.ts';
import type { Context } from '../command.ts';
import { indent, type Line, nextStepLine, print, printJson, type Styled, styled, warningLine } from './output.ts';

export function stateLabel(task: TaskStatus): Styled {
  const { state, phase, lost, question } = task;
  if (question) return styled('yellow', ASKS);
  const qualifier = state === 'failed' ? describeReason(task) : lost ? 'by hand' : phase;
  return styled(STATE_COLOURS[state], qualifier ? `${state} (${qualifier})` : state);
}

/** The most important fact about a task's current state, in one line. */
export function summaryOf(task: TaskStatus): string {
  return [task.pullRequest && describePullRequest(task.pullRequest), newsOf(task)].filter(Boolean).join('; ');
}

function newsOf(task: TaskStatus): string {
  const { state, waitingOn, collisions, refusal, detail, activity, unverified, question } = task;
  if (question) return oneLine(question, 160);
  if (waitingOn.length > 0) return `waits for ${formatList(waitingOn.map(describeWait), 3)}`;
  if (state === 'running' && collisions.length > 0)
    return `outside its paths: ${formatList(collisions.map(describeCollision), 2)}`;
  if (state === 'ready' && unverified && !refusal) return 'unverified';
  return oneLine((refusal?.message ?? activity ?? (state === 'running' ? '' : detail) ?? '').split('\n')[0] ?? '', 160);
}

export function addedLines({ added, replaced, unchanged, removed, skipped, warnings }: Added): Line[] {
  const counted = (what: string, ids: string[]): string[] =>
    ids.length > 0 ? [`${what}: ${formatList(ids, 10)}.`] : [];
  return [
    ...counted('Added', added),
    ...counted('Replaced', replaced),
    ...counted('Already on the board', unchanged),
    ...counted('Taken off the board, as finished or left out in the file', removed),
    ...skipped.map(({ id, why }) => `Skipped ${id}: ${why}.`),
    ...warnings.map(warningLine),
  ];
}

/** Prints the result of a command on one task: the task as `show --json` prints it, or the next command to run. */
export function printOutcome(lanes: Laneway, id: string, { json }: Context): void {
  const task = lanes.task(id);
  if (json) {
    printJson(task);
    return;
  }
  // The first line has already been printed as an event.
  const evidence = task.detail?.split('\n').slice(1).join('\n');
  if (evidence) print(indent(evidence));
  if (task.next && !task.refusal) print(nextStepLine(task.next));
}

/** Prints what was queued, and the command that starts it unless a run will. */
export function printQueued({ queued, willStart, wasToMerge }: Retried, { json }: Context): void {
  if (json) printJson({ queued });
  else if (queued.length === 0) print('No task has failed.');
  else if (!willStart) print(nextStepLine(wasToMerge ? 'lanes run --merge' : 'lanes run'));
}

export function checkLines(checks: readonly Check[], by = '  '): Line[] {
  return checks.map((check) => [
    by,
    styled(checkColour(check), describeCheck(check)),
    `  ${oneLine(check.command)}`,
    styled('dim', `  on tree ${short(check.tree)}`),
  ]);
}

export function reviewLines(review: Review | null, by = '  '): Line[] {
  if (!review) return [];
  return [
    `${by}review by ${review.agent}: ${review.verdict ?? 'no verdict'}`,
    ...review.defects.map((defect) => `${by}- ${oneLine(defect, 400)}`),
  ];
}

/** A titled block of text, or nothing when there is no text. */
export function blockLines(title: string, text: string | null): Line[] {
  return text?.trim() ? ['', styled('bold', title), indent(text.trim())] : [];
}
