import { LanesError } from '../support/errors.ts';
import type { Attempt } from '../support/messages.ts';
import { shellQuote } from '../support/text.ts';
import type { Action } from './actions.ts';
import { actions, commandLine, nextCommands } from './actions.ts';
import { isAgentAtWork, isFinished, isIn, lostOf, phaseOf, questionOf, stateOf } from './state.ts';
import type { Task } from './task.ts';
import type { Refusal } from './transition.ts';

/** Converts a refusal from `transition` into an error for the caller. */
export function refusalError(task: Task, refusal: Refusal): Error {
  switch (refusal.refused) {
    case 'not-allowed':
      return wrongState(task, refusal.action);
    case 'no-prompt':
      return new LanesError('no-prompt', { id: task.id });
    case 'paths-held': {
      const { path, holder, byAgent } = refusal;
      return new LanesError('paths-held', {
        path,
        holder: holder.id,
        state: stateOf(holder),
        byAgent,
        waits: byAgent && isAgentAtWork(task),
      });
    }
    case 'stale-lease':
      return new LanesError('lease-lost', { id: task.id });
    case 'unexpected':
      return new Error(`Task ${task.id} is ${task.status.is}, and cannot take the event "${refusal.event}".`);
  }
}

export function requireAction(task: Task, action: Action): void {
  if (!actions(task).includes(action)) throw wrongState(task, action);
}

/** Returns the error for an action that the task's state does not allow, with the commands that would help. */
export function wrongState(task: Task, action: Action | 'diff'): LanesError {
  const { id, status } = task;
  if (status.is === 'unsettled') return new LanesError('landing-unsettled', { ...status.intent, id });

  const quoted = shellQuote(id);
  const fallback = status.is === 'todo' ? `lanes run --only ${quoted}` : `lanes show ${quoted}`;
  const isBusy = status.lease && !isFinished(task);
  const asks = questionOf(task) !== null;
  const isNote = (action === 'tell' || action === 'answer') && !asks && actions(task).includes('retry-with-note');
  const next = commandLine(task, isNote ? [{ action: 'retry-with-note' }] : nextCommands(task)) ?? fallback;
  return new LanesError('wrong-state', {
    id,
    state: phaseOf(task) === 'merge' ? 'in the merge stage' : asks ? 'waiting for an answer' : stateOf(task),
    attempt: attemptOf(task, action),
    next: isBusy ? [`lanes wait ${quoted}`, `lanes stop ${quoted}`] : [next],
  });
}

function attemptOf(task: Task, action: Action | 'diff'): Attempt {
  if ((action === 'stop' || action === 'drop') && task.status.is === 'reverting') return 'stop-revert';
  if (task.spec.readOnly && !isFinished(task) && ['open', 'finish', 'claim', 'merge'].includes(action))
    return 'read-only';
  if (action === 'drop' && isIn(task, 'merged')) return 'drop-merged';
  return action === 'revert' && lostOf(task) ? 'revert-lost' : action;
}
