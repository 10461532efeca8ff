import { printable, shellQuote } from '../support/text.ts';
import type { TaskEvent } from './events.ts';
import { literalPattern } from './paths/syntax.ts';
import { isMergeable, pullRequestOf } from './pull-request.ts';
import type { Pass } from './records.ts';
import { outsidePaths } from './records.ts';
import { collisionsOf, failureOf, isFinished, isHandWork, isIn, isProved, proofOf, questionOf } from './state.ts';
import type { Task } from './task.ts';

/** What a user can do to a task. `shell` opens a shell in the task's folder and changes nothing on the board. */
export type Action =
  | 'merge'
  | 'finish'
  | 'retry'
  | 'retry-fresh'
  | 'retry-with-note'
  | 'answer'
  | 'tell'
  | 'comment'
  | 'open'
  | 'edit'
  | 'claim'
  | 'shell'
  | 'stop'
  | 'drop'
  | 'revert';

/**
 * Returns the actions that a task allows now. The `next` advice, the view's keys and every refusal derive from this.
 */
export function actions(task: Task): Action[] {
  const { status, lane, spec } = task;
  // Nothing can happen until git says whether the task landed. If git never can, the user may drop the task.
  if (status.is === 'unsettled') return isProved(task) ? ['drop'] : [];

  const isIdle = !status.lease;
  const hasStopped = status.is === 'failed' || status.is === 'cancelled';
  // Requeuing a ready or open lane discards its proof or interrupts a person, so it requires a note or `--fresh`.
  const canBeSentBack = hasStopped || (isIdle && isIn(task, 'ready', 'submitted', 'open'));
  const allowed: Record<Action, boolean> = {
    merge: isIdle && !spec.readOnly && isIn(task, 'ready', 'submitted', 'failed') && proofOf(task) !== undefined,
    finish:
      isIdle && !spec.readOnly && Boolean(lane?.branch) && (hasStopped || isIn(task, 'open', 'ready', 'submitted')),
    retry: hasStopped && !isHandWork(task),
    'retry-fresh': canBeSentBack && !isHandWork(task),
    'retry-with-note': canBeSentBack,
    answer: questionOf(task) !== null,
    tell:
      spec.run === undefined &&
      (status.is === 'running' ? !status.returnTo && !status.stopRequested : status.is === 'todo'),
    comment: spec.run === undefined && lane !== null && !isFinished(task),
    open: isIdle && !spec.readOnly && (hasStopped || isIn(task, 'todo', 'ready', 'submitted')),
    edit: isIdle && !isFinished(task),
    claim: !isFinished(task) && !spec.readOnly,
    shell: Boolean(lane?.worktree ?? (isIdle && lane?.branch)),
    stop: !isFinished(task) && !hasStopped,
    drop: !isFinished(task),
    revert: isIdle && status.is === 'merged',
  };
  return (Object.keys(allowed) as Action[]).filter((action) => allowed[action]);
}

/** Returns the action that an event requires, or undefined for an event that users do not send. */
export function actionOf(event: TaskEvent): Action | undefined {
  if (event.type === 'retry') return event.note ? 'retry-with-note' : event.fresh ? 'retry-fresh' : 'retry';
  return (
    ['merge', 'finish', 'answer', 'tell', 'comment', 'open', 'edit', 'claim', 'stop', 'drop', 'revert'] as const
  ).find((action) => action === event.type);
}

/** One of the commands that are suggested for a task. */
export type NextCommand =
  | { action: 'merge' | 'submit'; acceptCollisions?: true }
  | { action: 'claim'; files: string[] }
  | { action: 'edit'; paths: string[] }
  | { action: 'edit'; budget: number }
  | { action: 'finish' | 'open' | 'answer' | 'retry' | 'retry-fresh' | 'retry-with-note' };

const MAX_CLAIMED = 20;

/**
 * Returns true if a failed lane's work is complete, and only needs to be checked with its collisions ignored. Checks
 * cannot make up for interrupted work or overrule a reviewer.
 */
export function failedOnScope(task: Task, lastPass: Pass | undefined): boolean {
  if (task.status.is !== 'failed' || collisionsOf(task).length === 0 || task.status.proof) return false;
  const fault = lastPass?.step === 'done' && lastPass.pass > task.progress.passesBefore ? lastPass.fault : null;
  return fault?.reason === 'scope' || fault?.reason === 'verify' || fault?.cause === 'no-verdict';
}

/** Returns the commands that move a task forward, in order. The list is empty unless the task needs a person. */
export function nextCommands(task: Task, isOnScope = failureOf(task)?.reason === 'scope'): NextCommand[] {
  const { status, spec } = task;
  const allowed = actions(task);
  const first = (...wanted: ('merge' | 'finish' | 'retry' | 'open')[]): NextCommand[] =>
    wanted
      .filter((action) => allowed.includes(action))
      .map((action) => ({ action }))
      .slice(0, 1);
  const again = first('retry', 'open');
  if (status.lease) return [];
  if (status.is === 'ready') return first('merge');
  if (status.is === 'submitted' && isMergeable(task)) return first('merge');
  // The lane has had its pass for a check that still fails.
  if (status.is === 'submitted') return pullRequestOf(task)?.checks === 'failed' ? [{ action: 'retry-with-note' }] : [];
  if (status.is === 'open') return first('finish');
  if (status.is === 'cancelled') {
    const isOnBranch = task.lane && task.submission?.checked?.lane === task.lane.head && allowed.includes('finish');
    return isOnBranch ? [{ action: 'finish' }, { action: 'submit' }] : again;
  }
  if (status.is !== 'failed') return [];
  if (allowed.includes('answer')) return [{ action: 'answer' }];

  const { reason, cause } = status.failure;
  // A read-only task cannot be given paths.
  const collisions = spec.readOnly ? [] : collisionsOf(task);
  const outside = outsidePaths(collisions).map(({ path }) => path);
  const isProtected = collisions.some((collision) => collision.protected);
  if (isProtected && (isOnScope || reason === 'collision')) return declare(task, outside);
  const canRetry = allowed.includes('retry');
  switch (reason) {
    case 'scope':
      return isOnScope && outside.length > 0 ? claim(outside) : again;
    case 'review':
      // The work has passed its checks, and only the verdict is missing.
      return cause === 'no-verdict' ? first('finish') : again;
    case 'collision':
      if (cause === 'also-conflicts') return again;
      return allowed.includes('merge') ? [{ action: 'merge', acceptCollisions: true }] : first('finish');
    case 'integration':
      // The lane is not at fault, so another pass would be wasted.
      return cause === 'red-target' ? first('merge', 'retry', 'open') : again;
    case 'stale':
    case 'repeat':
    case 'no-changes':
      if (isOnScope && outside.length > 0) return claim(outside);
      return canRetry ? [{ action: 'retry-with-note' }] : again;
    case 'budget': {
      const spent = task.progress.costUsd ?? 0;
      if (spec.budget === undefined || spent < spec.budget) return again;
      return [{ action: 'edit', budget: Math.ceil(spent + spec.budget) }, ...again];
    }
    case 'agent':
    case 'verify': {
      // A retry would run a single-pass command a second time, on top of its first result.
      const wouldRepeat = spec.run !== undefined && !spec.passes && Boolean(task.lane?.changes?.files);
      return wouldRepeat && canRetry ? [{ action: 'retry-fresh' }] : again;
    }
    default:
      return again;
  }
}

/** Returns the commands that let a lane keep files outside its paths. A claim must fit in a line that can be pasted. */
function claim(files: string[]): NextCommand[] {
  const canBeTyped = (path: string): boolean => printable(path) === path && !/[\t\n\ufffd]/.test(path);
  if (files.length > MAX_CLAIMED || !files.every(canBeTyped)) return [{ action: 'merge', acceptCollisions: true }];
  return [{ action: 'claim', files }, { action: 'finish' }];
}

/** A protected file cannot be claimed, so these commands add it to the task's declared paths. */
function declare({ spec, claimed }: Task, files: readonly string[]): NextCommand[] {
  const everything = spec.paths.some((pattern) => !pattern.startsWith('!')) ? [] : ['**'];
  const paths = new Set([...everything, ...spec.paths, ...claimed, ...files.slice(0, MAX_CLAIMED).map(literalPattern)]);
  return [{ action: 'edit', paths: [...paths] }, { action: 'finish' }];
}

/** Formats the commands as one shell line, or returns null when there are none. */
export function commandLine({ id }: Pick<Task, 'id'>, commands: readonly NextCommand[]): string | null {
  const patterns = (list: readonly string[]): string =>
    list.map((pattern) => shellQuote(pattern.replace(/^-/, './-'))).join(' ');
  const flagsOf = (command: NextCommand): string => {
    if (command.action === 'retry-fresh') return ' --fresh';
    if (command.action === 'retry-with-note') return ' --note "<what to do differently>"';
    if (command.action === 'answer') return ' "<your answer>"';
    if ('acceptCollisions' in command) return ' --accept-collisions';
    if ('files' in command) return ` ${patterns(command.files.map(literalPattern))}`;
    if ('paths' in command) return ` --paths ${patterns(command.paths)}`;
    return 'budget' in command ? ` --budget ${command.budget}` : '';
  };
  const line = (command: NextCommand): string =>
    `lanes ${command.action.replace(/-.*/, '')} ${shellQuote(id)}${flagsOf(command)}`;
  return commands.map(line).join(' && ') || null;
}

/** Returns the command that stops a task from waiting for `others`. */
export function stopWaitingCommand(task: Task, others: readonly string[]): string {
  const rest = task.spec.after.filter((other) => !others.includes(other));
  return `lanes edit ${shellQuote(task.id)} --after ${shellQuote(rest.join(','))}`;
}
