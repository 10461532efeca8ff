// The lines above a diff's files.
import type { ReviewDiff, TaskDetail } from '../../api/index.ts';
import { describePullRequest, outsidePaths } from '../../api/index.ts';
import { formatList, oneLine, plural } from '../../support/text.ts';
import { describeReason } from '../colours.ts';
import { type Line, line, span } from '../model/text.ts';

const MAX_NOTICE_LENGTH = 1500;

/** Returns what a person must know of a lane before they read its files. */
export function noticesOf(task: TaskDetail, { isUnread, isEdited }: Record<'isUnread' | 'isEdited', boolean>): Line[] {
  const { state, question, detail, refusal, unverified, pullRequest, history, landing, collisions } = task;
  const notice = (label: string, text: string, colour: 'red' | 'yellow'): Line => [
    span(label, colour, 'bold'),
    span(oneLine(text, MAX_NOTICE_LENGTH), colour),
  ];
  const checks = [...history.flatMap((pass) => pass.checks), ...(landing?.checks ?? [])];
  const flaky = [...new Set(checks.filter((check) => check.flaky).map(({ command }) => command))];
  // The files' own marks say this too, except for those that were read before.
  const outside = isUnread ? outsidePaths(collisions).map(({ path }) => path) : [];
  return [
    task.readOnly && line('It is read-only, so it has no diff. i shows its answer.', 'dim'),
    question && notice('? It asks: ', question, 'yellow'),
    state === 'failed' && !question && notice(`✗ ${describeReason(task)}: `, detail?.split('\n', 1)[0] ?? '', 'red'),
    refusal && notice('! ', `${refusal.message} ${refusal.fix}`, 'red'),
    isEdited && notice('! Edited: ', 'its checks no longer count. v runs them again.', 'yellow'),
    state === 'ready' && unverified && notice('! Unverified: ', 'no check applies to it.', 'yellow'),
    flaky.length > 0 && notice('! Flaky: ', `${formatList(flaky)} failed and then passed.`, 'yellow'),
    outside.length > 0 && notice('! Outside its paths: ', formatList(outside), 'red'),
    pullRequest && line(`↑ ${describePullRequest(pullRequest)}: ${pullRequest.url}`, 'cyan'),
  ].filter((each) => typeof each === 'object' && each !== null);
}

export function summaryOf(diff: ReviewDiff | undefined): Line {
  const isUnread = diff?.range.isUnread;
  if (!diff?.files.length)
    return line(isUnread ? 'You have read all of it. u shows the whole change.' : 'It has changed nothing yet.', 'dim');
  const { files } = diff;
  const total = (side: 'added' | 'removed'): number => files.reduce((sum, { patch }) => sum + patch[side], 0);
  const flagged = files.filter(({ concerns }) => concerns.length > 0).length;
  return [
    span(`${isUnread ? 'Since you read it: ' : ''}${plural(files.length, 'file')}, `),
    span(`+${total('added')} `, 'green'),
    span(`-${total('removed')}`, 'red'),
    span(flagged > 0 ? `  ! ${plural(flagged, 'needs', 'need')} an eye` : '', 'red', 'bold'),
  ];
}
