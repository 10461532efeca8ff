import type { TaskState, TaskStatus } from '../../api/index.ts';
import {
  describeCollision,
  describePullRequest,
  describeWait,
  isFinishedState,
  outsidePaths,
} from '../../api/index.ts';
import { formatCost, formatDuration, formatList, oneLine } from '../../support/text.ts';
import { ASKS, STATE_COLOURS } from '../colours.ts';
import { type Line, line, type Style, span } from './text.ts';

/** What the components and the keys know of a task. A text that does not apply is empty. */
export interface Lane {
  id: string;
  /** Its name in the list. */
  label: string;
  /** This is empty when the task has no title but its id. */
  title: string;
  state: StateLabel;
  phase: string;
  /** The reason why it failed. */
  failure: string;
  /** The number of comments that have not been sent. */
  comments: number;
  isReady: boolean;
  isFinished: boolean;
  /** The pass that it is in and the number that it is allowed, such as `1/5`. */
  pass: string;
  changes: { files: number; added: number; removed: number } | null;
  cost: string;
  elapsed: string;
  /** What it is doing, why it failed, or else its title. */
  note: Line;
  /** News that replaces the note and should be read whole. It comes in several wordings, the longest first. */
  alert: Line[];
  /** The files that it wrote outside its paths. */
  outsidePaths: string[];
  /** The files whose collisions made it fail, which a merge must accept. This is null after any other outcome. */
  collisions: string[] | null;
}

export interface StateLabel {
  sign: string;
  name: string;
  style: Style;
}

/** No row is wider than this, so the rest of a long text need not be measured. */
const MAX_NOTE_LENGTH = 400;

const STATE_SIGNS: Record<TaskState, string> = {
  todo: '○',
  running: '●',
  open: '◆',
  ready: '✓',
  submitted: '↑',
  merged: '»',
  reverted: '«',
  done: '=',
  failed: '✗',
  cancelled: '■',
  dropped: '-',
};

export function laneOf(task: TaskStatus, now: number): Lane {
  const { id, state, reason, allowance, changes, costUsd } = task;
  return {
    id,
    label: id,
    title: task.title === id ? '' : firstLine(task.title),
    state: stateLabel(task),
    phase: task.phase ?? '',
    failure: state === 'failed' && !task.question ? (reason ?? '') : '',
    comments: task.comments.length,
    isReady: state === 'ready' || state === 'submitted',
    isFinished: isFinishedState(task.state),
    pass: allowance.pass > 0 ? `${allowance.pass}/${allowance.of}` : '',
    changes: changes?.files ? changes : null,
    cost: costUsd === null ? '' : formatCost(costUsd),
    elapsed: elapsedTime(task, now),
    note: [...readingNote(task), ...pullRequestNote(task), ...noteOf(task)],
    alert: alertOf(task),
    outsidePaths: outsidePaths(task.collisions).map(({ path }) => path),
    collisions: reason === 'collision' ? task.collisions.map(({ path }) => path) : null,
  };
}

export function stateLabel({ state, question }: Pick<TaskStatus, 'state' | 'question'>): StateLabel {
  if (question) return { sign: '?', name: ASKS, style: 'yellow' };
  const colour = STATE_COLOURS[state];
  // Some themes make gray the colour of the background.
  return { sign: STATE_SIGNS[state], name: state, style: colour === 'gray' ? 'dim' : colour };
}

/** Formats a duration in whole seconds, because the view's clock ticks no faster. */
export const formatSeconds = (ms: number): string => formatDuration(Math.floor(ms / 1000) * 1000);

export function elapsedTime({ startedAt, endedAt }: Pick<TaskStatus, 'startedAt' | 'endedAt'>, now: number): string {
  return startedAt === null ? '' : formatSeconds((endedAt ?? now) - startedAt);
}

const firstLine = (text: string): string => oneLine(text.split('\n', 1)[0] ?? '', MAX_NOTE_LENGTH);

function readingNote({ state, read, comments }: TaskStatus): Line {
  if (isFinishedState(state)) return [];
  if (comments.length > 0) return line(`✎ ${comments.length} unsent `, 'yellow');
  return read && state !== 'running' && state !== 'todo' ? line('read ', 'blue') : [];
}

function pullRequestNote({ pullRequest }: TaskStatus): Line {
  if (!pullRequest) return [];
  const needsWork = pullRequest.checks === 'failed' || pullRequest.review === 'changes-requested';
  return line(`${describePullRequest(pullRequest)} · `, needsWork ? 'yellow' : 'cyan');
}

function noteOf({ id, title, state, detail, activity, unverified, question, cause }: TaskStatus): Line {
  if (question) return line(firstLine(question), 'yellow');
  if (state === 'failed') return [...(cause ? line(`${cause}: `, 'red') : []), ...line(firstLine(detail ?? ''))];
  if (activity) return line(firstLine(activity));
  const caveat = state === 'ready' && unverified ? line('unverified ', 'yellow') : [];
  return [...caveat, span(title === id ? '' : firstLine(title), 'dim')];
}

function alertOf(task: TaskStatus): Line[] {
  const { state, waitingOn, refusal } = task;
  const outside = state === 'failed' || isFinishedState(task.state) ? [] : outsidePaths(task.collisions);
  // A file that another lane holds matters more than a free one.
  const worst = outside.find(({ kind }) => kind === 'claimed') ?? outside[0];
  if (worst) {
    const more = outside.length > 1 ? ` and ${outside.length - 1} more` : '';
    const files = (worst.kind === 'claimed' ? describeCollision(worst) : worst.path) + more;
    return ['! outside its paths: ', '! outside: ', '! '].map((prefix) => line(prefix + files, 'red', 'bold'));
  }
  if (waitingOn.length > 0) {
    const waits = span(formatList(waitingOn.map(describeWait), 2));
    return ['waits for ', '← '].map((prefix) => [span(prefix, 'dim'), waits]);
  }
  return refusal ? [line(`! ${firstLine(refusal.message)}`, 'red')] : [];
}
