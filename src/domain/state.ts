import { wordingOf } from '../support/messages.ts';
import type { CommitId } from './ids.ts';
import type { Cause, Collision, Landing } from './records.ts';
import type { Failure, Landed, LandingRefusal, LiveLane, Proof, Reverted, Task } from './task.ts';

// Queries on a task's status. The public state, phase and reason are all derived from the status.

export type TaskState =
  | 'todo'
  | 'running'
  | 'open'
  | 'ready'
  | 'submitted'
  | 'merged'
  | 'reverted'
  | 'done'
  | 'failed'
  | 'cancelled'
  | 'dropped';

export type Phase = 'setup' | 'agent' | 'verify' | 'review' | 'merge';

type HasStatus = Pick<Task, 'status'>;

export function stateOf({ status }: HasStatus): TaskState {
  if (status.is === 'landing') return status.isSubmitted ? 'submitted' : 'ready';
  if (status.is === 'reverting') return 'merged';
  return status.is === 'unsettled' ? status.returnTo.is : status.is;
}

export function isIn(task: HasStatus, ...states: TaskState[]): boolean {
  return states.includes(stateOf(task));
}

export function phaseOf({ status }: HasStatus): Phase | null {
  if (status.is === 'running') return status.step === 'prepare' ? 'setup' : status.step;
  return status.is === 'landing' || status.is === 'reverting' ? 'merge' : null;
}

export function isFinished(task: HasStatus): boolean {
  return isFinishedState(stateOf(task));
}

export function isFinishedState(state: TaskState): boolean {
  return state === 'merged' || state === 'reverted' || state === 'done' || state === 'dropped';
}

/** Returns true if the tasks that are `after` this one may start. */
export function hasDelivered(task: HasStatus): boolean {
  return isIn(task, 'merged', 'done');
}

/** Returns true if the lane has passed its checks, and waits to land. */
export function isProved(task: HasStatus): boolean {
  return isIn(task, 'ready', 'submitted');
}

/** Returns true if the task has work that is in progress or waiting to land. */
export function isLive(task: HasStatus): boolean {
  return isIn(task, 'running', 'open', 'ready', 'submitted');
}

/** A merged task holds its paths again while it is being reverted. */
export function holdsPaths(task: HasStatus): boolean {
  return isLive(task) || task.status.is === 'reverting' || task.status.is === 'unsettled';
}

export function isStopRequested({ status }: HasStatus): boolean {
  return 'stopRequested' in status && status.stopRequested === true;
}

/** Returns true if a person's `open` or `finish` started the task, and not a run. */
export function isRunningByHand({ status }: HasStatus): boolean {
  return status.is === 'running' && status.returnTo !== undefined;
}

export function isAgentAtWork({ status }: HasStatus): boolean {
  return status.is === 'running' && status.step === 'agent';
}

/** Returns true for a lane that was opened by hand and has no prompt or note that an agent could work from. */
export function isHandWork({ id, origin, spec, conversation }: Task): boolean {
  return Boolean(origin.byHand) && (spec.prompt ?? spec.run ?? spec.title) === id && conversation.notes.length === 0;
}

export function proofOf({ status }: HasStatus): Proof | undefined {
  return 'proof' in status ? status.proof : undefined;
}

export function intentOf({ status }: HasStatus): Landing | undefined {
  return 'intent' in status ? status.intent : undefined;
}

/** Returns the landed commit of any task that has ever landed. */
export function landedOf({ status }: HasStatus): Landed | undefined {
  if (status.is === 'unsettled') return landedOf({ status: status.returnTo });
  return 'landed' in status ? status.landed : undefined;
}

/** Returns the commit that holds the task's change on the target, or that held it last. */
export function commitOf(task: HasStatus): CommitId | null {
  const landed = landedOf(task);
  return landed?.rewrittenAs ?? landed?.commit ?? null;
}

export function lostOf({ status }: HasStatus): Reverted['lost'] {
  return status.is === 'reverted' ? status.lost : undefined;
}

/** A task keeps its failure while `finish` checks the lane again. */
export function failureOf({ status }: HasStatus): Failure | undefined {
  const shown = (status.is === 'running' && status.returnTo) || status;
  return shown.is === 'failed' ? shown.failure : undefined;
}

export function questionOf({ status }: HasStatus): string | null {
  return (status.is === 'failed' && status.failure.question) || null;
}

/** Returns the reason of the fault behind `stale` or `repeat`. */
export function causeOf(task: HasStatus): Cause | null {
  const failure = failureOf(task);
  return ((failure?.reason === 'stale' || failure?.reason === 'repeat') && failure.cause) || null;
}

export function isTold({ status }: HasStatus): boolean {
  return status.is === 'running' && status.told !== undefined;
}

/** Returns the paths that a running lane was refused, and must wait for. */
export function refusedPatterns({ status }: HasStatus): string[] {
  return status.is === 'running' ? [...new Set(status.refused?.flatMap(({ patterns }) => patterns))] : [];
}

export function failedToLand(task: HasStatus): boolean {
  return ['collision', 'conflict', 'integration'].includes(failureOf(task)?.reason ?? '');
}

export function detailOf(task: HasStatus): string | null {
  const { status } = task;
  if (status.is === 'merged') return status.landed.failure ?? null;
  const shown = (status.is === 'running' && status.returnTo) || status;
  return (shown.is === 'open' ? shown.detail : (failureOf(task) ?? lostOf(task))?.detail) ?? null;
}

export function refusalOf({ id, status }: Pick<Task, 'id' | 'status'>): LandingRefusal | null {
  if (status.is !== 'unsettled') return ('refusal' in status && status.refusal) || null;
  const [message, fix] = wordingOf('landing-unsettled', { ...status.intent, id });
  return { message, fix, inTheWay: false, ...(status.intent.remote && { outage: true }) };
}

export function collisionsOf({ lane }: Pick<Task, 'lane'>): readonly Collision[] {
  return lane?.collisions ?? [];
}

/** Returns the task's lane, and throws unless the lane has its branch. */
export function laneOf({ id, lane }: Pick<Task, 'id' | 'lane'>): LiveLane {
  if (!lane?.branch) throw new Error(`Task ${id} has no lane.`);
  return { ...lane, branch: lane.branch };
}

/** Returns true if a pass may end with no change. A lane that has been submitted has to land through the forge. */
export const mayBeEmpty = ({ spec, submission }: Task): boolean => Boolean(spec.allowEmpty) && !submission;

/** Returns true if a task that is proved is done, because it has no change to land. */
export const hasNothingToLand = (task: Task): boolean =>
  Boolean(task.spec.readOnly) || (mayBeEmpty(task) && task.lane?.changes?.files === 0);
