import { isDeepStrictEqual } from 'node:util';
import type { TaskEvent } from './events.ts';
import { unionOf } from './paths/path-set.ts';
import type { TaskSpec } from './settings.ts';
import { failedToLand, failureOf, isIn, isProved, isStopRequested, questionOf, refusedPatterns } from './state.ts';
import type { Lane, Merged, Merging, Ready, Running, Status, Task } from './task.ts';
import { executeAgain, withConversation, withLane, withPaths, withProgress } from './update.ts';

// The ways in which a task goes back to work that it had begun: after an interruption, a wait, a retry or an edit.

type Waiting = Pick<TaskEvent & { type: 'release' }, 'parkedOn' | 'catchUp'>;

/** Ends a lease, and leaves any unfinished work in a state from which it can resume. */
export function release(task: Task, how: Waiting = {}): Task {
  const { status } = task;
  if (status.is === 'running')
    return status.told ? release(takeGuidance(task, status), how) : leaveLane(task, status, how);
  if (status.is !== 'landing' && status.is !== 'reverting') return { ...task, status: { ...status, lease: undefined } };

  const returnTo: Ready | Merged =
    status.is === 'landing' ? leaveStage(status) : { is: 'merged', landed: status.landed };
  if (status.intent) return { ...task, status: { is: 'unsettled', intent: status.intent, returnTo } };
  return { ...task, status: isStopRequested(task) ? { is: 'cancelled' } : returnTo };
}

export function leaveStage({ isSubmitted, proof }: Merging): Ready {
  return { is: isSubmitted ? 'submitted' : 'ready', proof };
}

function leaveLane(task: Task, status: Running, { parkedOn, catchUp }: Waiting): Task {
  const { returnTo, proof, stopRequested, thenOpen } = status;
  const to = (next: Status, changed = task): Task => ({ ...interruptPass(changed), status: next });
  if (stopRequested) return to({ is: thenOpen ? 'open' : 'cancelled' });
  if (returnTo) return to(returnTo.is === 'failed' ? { ...returnTo, proof } : returnTo);
  const waiting = awaitRefusedPaths(task, status);
  return to({ is: 'todo', proof, parkedOn }, catchUp || waiting !== task ? toCatchUp(waiting) : task);
}

/**
 * Adds the refused paths to the task's own. A `todo` task holds none of its paths and starts only with all of them, so
 * lanes that want each other's paths cannot block each other, and two tasks that have met never run together again.
 */
function awaitRefusedPaths(task: Task, { refused = [] }: Running): Task {
  const { lane, claimed } = task;
  if (refused.length === 0 || !lane) return task;
  const patterns = refusedPatterns(task);
  const pathSet = refused.reduce((set, { paths }) => unionOf(set, paths), task.pathSet);
  const widened = withPaths({ ...task, claimed: [...new Set([...claimed, ...patterns])] }, pathSet);
  return withLane(widened, { awaited: { patterns, base: lane.base } });
}

export function toCatchUp(task: Task): Task {
  return task.lane?.start === 'continue' ? withLane(task, { start: 'catch-up' }) : task;
}

/** Sends a running lane back to its agent with what a person has told it, and with a full set of passes. */
export function takeGuidance(task: Task, { told = [], ...status }: Running): Task {
  const news = told.map((text) => `The user interrupted you with this guidance: ${text}`);
  const guided = withConversation(executeAgain(task), {
    resume: true,
    news: [...(task.conversation.news ?? []), ...news],
  });
  return { ...withProgress(guided, { passesBefore: task.progress.passes }), status: { ...status, proof: undefined } };
}

/** If the agent or command was interrupted, the pass starts again and does not count against the run's limit. */
function interruptPass(task: Task): Task {
  const { current } = task.progress;
  if (current?.step !== 'execute') return task;
  const uncounted = withProgress(task, { current: { ...current, run: null } });
  // A command cannot be run again on top of its own partial result.
  return task.spec.run === undefined ? uncounted : withLane(uncounted, { start: 'start-over' });
}

/** Queues a task with its pass count reset. The work and the conversation are kept unless `fresh` is set. */
export function requeue(
  task: Task,
  { fresh = false, note, answer }: { fresh?: boolean; note?: string; answer?: string },
): Task {
  const { status, lane, conversation } = task;
  const isCommand = task.spec.run !== undefined;
  const isRedone = isCommand && mustStartOver(task);
  const asksForMore = note && !isCommand && isIn(task, 'ready', 'submitted', 'open');
  const question = questionOf(task);
  // If there is nothing new to tell the agent, a pass that had reached its checks resumes there.
  const queued = withLane(fresh || note || answer ? executeAgain(task) : task, {
    start: fresh || isRedone || lane?.start === 'start-over' ? 'start-over' : 'catch-up',
    ...(asksForMore && { needsChange: { from: null } }),
    ...(fresh && { collisions: [] }),
  });
  return {
    ...withProgress(queued, { passesBefore: task.progress.passes }),
    status: { is: 'todo', lease: status.lease },
    conversation: {
      // What a pull request asks for is read only once, so it outlasts the conversation.
      ...(fresh
        ? { session: null, feedback: null, ...(task.submission && { news: conversation.news }) }
        : conversation),
      resume: !fresh,
      notes: note ? [...conversation.notes, note] : conversation.notes,
      answers: question
        ? [...(conversation.answers ?? []), { question, answer: answer ?? note ?? null }]
        : conversation.answers,
    },
  };
}

/** Replaces a task's spec, and invalidates the evidence for the old spec. */
export function edit(task: Task, { spec, origin, pathSet, dropsClaims }: TaskEvent & { type: 'edit' }): Task {
  let edited = withPaths({ ...task, spec, origin, ...(dropsClaims && { claimed: [], granted: [] }) }, pathSet);
  if (dropsClaims) edited = withLane(edited, { awaited: undefined });
  const differs = (...keys: (keyof TaskSpec)[]): boolean =>
    keys.some((key) => !isDeepStrictEqual(task.spec[key], spec[key]));
  const isOtherWork = differs('prompt', 'run', 'context', 'readOnly');
  if (!isOtherWork && !differs('verify', 'review')) return edited;

  const { status, progress } = task;
  edited = withProgress(edited, { current: progress.current && { ...progress.current, review: null } });
  if (isOtherWork) {
    // An agent can build on work that was done for another prompt, and a command cannot.
    const lane: Partial<Lane> = spec.run === undefined ? { needsChange: { from: null } } : { start: 'start-over' };
    edited = executeAgain(withLane(edited, lane));
    if (status.is === 'todo') edited = withProgress(edited, { passesBefore: progress.passes });
  }
  if (status.is === 'open' && spec.readOnly) return requeue(edited, {});
  if (isProved(task)) return isOtherWork ? requeue(edited, {}) : { ...edited, status: { is: 'open' } };
  return status.is === 'todo' || status.is === 'failed'
    ? { ...edited, status: { ...status, proof: undefined } }
    : edited;
}

/** Whether a `run:` command would repeat its change if it ran again on what the lane holds. */
function mustStartOver(task: Task): boolean {
  const { status, spec, progress } = task;
  const reason = failureOf(task)?.reason;
  if (isProved(task) || reason === 'timeout' || failedToLand(task)) return true;
  // A command with several passes is meant to build on its own output.
  const hasRun = !spec.passes && progress.passes > progress.passesBefore && !progress.current;
  return hasRun && (status.is === 'cancelled' || reason === 'scope');
}
