import type { PathSet } from './paths/path-set.ts';
import { matches } from './paths/path-set.ts';
import type { Collision, Fault } from './records.ts';
import { collisionsOf } from './state.ts';
import type { Conversation, Failure, Lane, Progress, Task } from './task.ts';

// Copies of a task with one part changed, for `transition` to build on.

/** Resets an interrupted pass to its first step. */
export function executeAgain(task: Task): Task {
  const { current } = task.progress;
  return withProgress(task, { current: current && { ...current, step: 'execute' } });
}

export function withPaths(task: Task, pathSet: PathSet): Task {
  const stands = ({ kind, path }: Collision): boolean => kind === 'target-changed' || !matches(pathSet, path);
  return withLane({ ...task, pathSet }, { collisions: collisionsOf(task).filter(stands) });
}

export function withLane(task: Task, change: Partial<Lane>): Task {
  return { ...task, lane: task.lane && { ...task.lane, ...change } };
}

export function withProgress(task: Task, change: Partial<Progress>): Task {
  return { ...task, progress: { ...task.progress, ...change } };
}

export function withConversation(task: Task, change: Partial<Conversation>): Task {
  return { ...task, conversation: { ...task.conversation, ...change } };
}

export function withoutRefusal(task: Task): Task {
  const { status } = task;
  return status.is === 'ready' || status.is === 'submitted'
    ? { ...task, status: { ...status, refusal: undefined } }
    : task;
}

export function failureFrom({ reason, cause, question, summary, evidence }: Fault): Failure {
  return { reason, cause, question, detail: [summary, evidence].filter(Boolean).join('\n') };
}
