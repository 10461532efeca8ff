import { isDeepStrictEqual } from 'node:util';
import { addCost } from '../support/usage.ts';
import type { Action } from './actions.ts';
import { actionOf, actions } from './actions.ts';
import type { LaneEvent, LeaseEvent, MergeEvent, PassProgress, TaskEvent } from './events.ts';
import type { PathSet } from './paths/path-set.ts';
import { matches, unionOf } from './paths/path-set.ts';
import type { Collision, Fault, Landing } from './records.ts';
import type { TaskSpec } from './settings.ts';
import {
  collisionsOf,
  failedToLand,
  failureOf,
  holdsPaths,
  intentOf,
  isFinished,
  isHandWork,
  isIn,
  isStopRequested,
  landedOf,
  proofOf,
  stateOf,
} from './state.ts';
import type {
  Conversation,
  Failure,
  Lane,
  Lease,
  Merged,
  Merging,
  Progress,
  Ready,
  Reverting,
  Running,
  Status,
  Task,
} from './task.ts';

/** What a decision needs to know besides the task. */
export interface Rules {
  now: number;
  /** The lease that the sender of the event holds, if it holds one. */
  lease?: Lease;
  /** Finds another task that holds one of these paths. */
  holderOf(paths: PathSet): { task: Task; path: string } | undefined;
}

export type Refusal =
  | { refused: 'not-allowed'; action: Action }
  | { refused: 'no-prompt' }
  | { refused: 'paths-held'; holder: Task; path: string; byAgent: boolean }
  | { refused: 'stale-lease' }
  /** The event cannot happen in the task's status, which indicates a bug. */
  | { refused: 'unexpected'; event: TaskEvent['type'] };

/** Decides every change to a task. Returns the same object when the event changes nothing. */
export function transition(task: Task, event: TaskEvent, rules: Rules): Task | Refusal {
  const next = decide(task, event, rules) ?? { refused: 'unexpected', event: event.type };
  if ('refused' in next || next === task) return next;

  // This runs for every event, so that two live lanes can never hold the same path.
  if (holdsPaths(next) && (!holdsPaths(task) || next.pathSet !== task.pathSet)) {
    const held = rules.holderOf(event.type === 'claim' ? event.paths : next.pathSet);
    const byAgent = event.type === 'claim' && event.by === 'agent';
    if (held) return { refused: 'paths-held', holder: held.task, path: held.path, byAgent };
  }

  const leases = next.status.lease?.serial ?? task.leases;
  if (stateOf(next) === stateOf(task)) return { ...next, leases };
  if (isIn(next, 'running', 'open')) return { ...next, leases, startedAt: task.startedAt ?? rules.now, endedAt: null };
  return { ...next, leases, endedAt: task.startedAt === null ? null : (task.endedAt ?? rules.now) };
}

/** Undefined when the event cannot happen in the task's status. */
type Decision = Task | Refusal | undefined;

function decide(task: Task, event: TaskEvent, rules: Rules): Decision {
  const { status, lane } = task;
  const to = (next: Status): Task => ({ ...task, status: next });
  const leaseFor = (owner: string): Lease => ({ owner, serial: task.leases + 1 });
  const running = (owner: string, returnTo?: Running['returnTo']): Running => ({
    is: 'running',
    lease: leaseFor(owner),
    step: 'prepare',
    activity: null,
    returnTo,
    proof: proofOf(task),
  });

  const action = actionOf(event);
  if (action && !actions(task).includes(action)) {
    const lacksPrompt = event.type === 'retry' && actions(task).includes('retry-with-note') && isHandWork(task);
    return lacksPrompt ? { refused: 'no-prompt' } : { refused: 'not-allowed', action };
  }

  switch (event.type) {
    case 'edit':
      return edit(task, event);
    case 'claim': {
      const add = (patterns: readonly string[]): string[] => [...new Set([...patterns, ...event.patterns])];
      const granted = event.by === 'person' ? add(task.granted) : task.granted;
      return withPaths({ ...task, claimed: add(task.claimed), granted }, unionOf(task.pathSet, event.paths));
    }
    case 'retry':
      return requeue(withProgress(task, { retries: {} }), event);
    case 'open':
      return {
        ...(failedToLand(task) ? withLane(task, { start: 'catch-up' }) : task),
        // An interrupted `open` must not leave a task that a run would hand to an agent.
        status: running(event.owner, { is: 'cancelled' }),
        pathSet: event.pathSet,
        origin: event.isNew ? { ...task.origin, byHand: true } : task.origin,
      };
    case 'finish': {
      const keepsStatus = status.is === 'failed' || status.is === 'cancelled' || status.is === 'open';
      return to(running(event.owner, keepsStatus ? status : { is: 'open' }));
    }
    case 'merge': {
      const proof = proofOf(task);
      return proof && to({ is: 'landing', lease: leaseFor(event.owner), proof, activity: null });
    }
    case 'revert': {
      const landed = landedOf(task);
      const lease = leaseFor(event.owner);
      return landed && { ...to({ is: 'reverting', lease, landed, activity: null }), pathSet: event.pathSet };
    }
    case 'stop':
    case 'drop':
      if (status.is === 'running' || status.is === 'landing')
        return status.stopRequested ? task : to({ ...status, stopRequested: true as const });
      if (status.lease) return task;
      return to(event.type === 'stop' ? { is: 'cancelled' } : { is: 'dropped', lease: leaseFor(event.owner) });

    case 'select':
      return { ...withoutRefusal(task), run: event.run, selection: event.selection };
    case 'deselect':
      return { ...task, selection: null };
    case 'unblock':
      return withoutRefusal(task);
    case 'resolve-paths':
      return status.is === 'todo' ? { ...task, pathSet: event.pathSet } : undefined;
    case 'start':
      return status.is === 'todo' && !status.lease ? to(running(event.owner)) : undefined;
    case 'reserve':
      return status.lease || status.is === 'unsettled' ? undefined : to({ ...status, lease: leaseFor(event.owner) });
    case 'take-over':
      return status.lease && to({ ...status, lease: leaseFor(event.owner) });
    case 'auto-retry': {
      const { retries } = task.progress;
      const used = (retries[event.reason] ?? 0) + 1;
      if (status.is !== 'failed' || used > event.limit) return undefined;
      return requeue(withProgress(task, { retries: { ...retries, [event.reason]: used } }), {});
    }
    case 'done-in-file':
      return status.is === 'todo' && !status.lease && !lane ? to({ is: 'dropped' }) : undefined;
    case 'settled':
      if (status.is !== 'unsettled') return undefined;
      return event.hasLanded ? land(task, status.intent, leaseFor(event.owner)) : to(status.returnTo);
    case 'followed':
      return follow(task, event);
    case 'folder-moved':
      return { ...withLane(task, { worktree: event.worktree }), logs: event.logs };
    case 'logs-expired':
      return isFinished(task) ? { ...task, logs: [] } : undefined;

    default: {
      const { lease } = status;
      const isHolder = lease && lease.owner === rules.lease?.owner && lease.serial === rules.lease.serial;
      return isHolder ? decideForHolder(task, event) : { refused: 'stale-lease' };
    }
  }
}

function decideForHolder(task: Task, event: LeaseEvent): Decision {
  const { status } = task;
  switch (event.type) {
    case 'log':
      return { ...task, logs: [...task.logs.filter(({ file }) => file !== event.log.file), event.log] };
    case 'activity':
      return 'activity' in status ? { ...task, status: { ...status, activity: event.text } } : task;
    case 'release':
      return release(task, event.parkedOn);
    case 'lane-removed':
      return isFinished(task) ? withLane(task, { branch: null, worktree: null }) : undefined;
    case 'intend':
    case 'withdraw':
    case 'landed':
    case 'landing-refused':
    case 'landing-failed':
    case 'proof-void':
      return status.is === 'landing' || status.is === 'reverting' ? decideInMergeStage(task, status, event) : undefined;
    default:
      return status.is === 'running' ? decideInLane(task, status, event) : undefined;
  }
}

function decideInLane(task: Task, status: Running, event: LaneEvent | PassProgress): Decision {
  const { lane, conversation } = task;
  switch (event.type) {
    case 'step':
      return { ...task, status: { ...status, step: event.step, activity: event.activity ?? null } };
    case 'lane-created': {
      const { branch, worktree, position } = event;
      if (lane) return undefined;
      return { ...task, lane: { branch, worktree, ...position, changes: null, collisions: [], start: 'continue' } };
    }
    case 'checkpoint': {
      const { position, changes, collisions } = event;
      const moved = withLane(task, { ...position, changes, collisions });
      return status.proof?.tree === moved.lane?.tree ? moved : { ...moved, status: { ...status, proof: undefined } };
    }
    case 'consent-needed':
      return withLane(task, { collisions: event.collisions });
    case 'started-over':
      return executeAgain(withLane(task, { needsChange: undefined, unmarkedConflicts: undefined }));
    case 'conflicts-found': {
      const unmarkedConflicts = [lane?.unmarkedConflicts, event.unmarked].filter(Boolean).join('\n') || undefined;
      const feedback = [event.feedback, conversation.feedback].filter(Boolean).join('\n\n');
      return executeAgain(withConversation(withLane(task, { unmarkedConflicts }), { feedback }));
    }
    case 'conflicts-resolved':
      return withLane(task, { unmarkedConflicts: undefined });
    case 'resumed': {
      // Changes that were merged in from the target do not count as the agent's.
      const isUnchanged = lane?.needsChange && (lane.needsChange.from ?? event.foundTree) === event.foundTree;
      return withLane(task, { start: 'continue', ...(isUnchanged && { needsChange: { from: lane.tree } }) });
    }
    case 'session':
      return withConversation(task, { session: event.session, resume: event.session !== null });
    case 'feedback':
      return withConversation(task, { feedback: event.feedback });
    case 'spent':
      return withProgress(task, { costUsd: addCost(task.progress.costUsd, event.usd) });
    case 'pass-saved':
      return withProgress(task, { current: event.pass });
    case 'pass-finished': {
      const { pass, fault, tree } = event.pass;
      const proof = !fault && tree === lane?.tree ? { tree } : undefined;
      const counted = withProgress(proof ? withLane(task, { needsChange: undefined }) : task, {
        passes: pass,
        current: null,
      });
      return {
        ...withConversation(counted, { resume: false, feedback: event.feedback }),
        status: { ...status, proof },
      };
    }
    case 'opened':
      return lane && status.returnTo ? { ...withLane(task, { start: 'continue' }), status: { is: 'open' } } : undefined;
    case 'proved': {
      const { proof } = status;
      if (!proof) return undefined;
      return status.stopRequested ? release(task) : { ...task, status: { is: 'ready', proof } };
    }
    case 'failed': {
      const failure = failureFrom(event.fault);
      if (status.returnTo?.is === 'open') return { ...task, status: { is: 'open', detail: failure.detail } };
      return { ...task, status: { is: 'failed', failure, proof: status.proof } };
    }
    default:
      return undefined;
  }
}

function decideInMergeStage(task: Task, status: Merging | Reverting, event: MergeEvent): Decision {
  if (event.type === 'intend') return { ...task, status: { ...status, intent: event.landing } };
  if (event.type === 'withdraw') return { ...task, status: { ...status, intent: undefined } };
  if (event.type === 'landed') return land(task, event.landing, status.lease);
  // Once the target may have moved, only git can tell what happened to the task.
  if (status.intent || status.is === 'reverting') return undefined;

  const { proof, stopRequested } = status;
  if (event.type === 'proof-void') return { ...task, status: { is: 'open' } };
  if (event.type === 'landing-refused')
    return stopRequested ? release(task) : { ...task, status: { is: 'ready', proof, refusal: event.refusal } };
  return {
    ...withConversation(withLane(task, { collisions: event.collisions }), { feedback: event.feedback }),
    status: { is: 'failed', failure: failureFrom(event.fault), proof },
  };
}

/** Ends a lease, and leaves any unfinished work in a state from which it can resume. */
function release(task: Task, parkedOn?: string): Task {
  const { status } = task;
  if (status.is === 'running') {
    const { returnTo, proof, stopRequested } = status;
    const next: Status =
      returnTo?.is === 'failed' ? { ...returnTo, proof } : (returnTo ?? { is: 'todo', proof, parkedOn });
    return { ...interruptPass(task), status: stopRequested ? { is: 'cancelled' } : next };
  }
  if (status.is !== 'landing' && status.is !== 'reverting') return { ...task, status: { ...status, lease: undefined } };

  const returnTo: Ready | Merged =
    status.is === 'landing' ? { is: 'ready', proof: status.proof } : { is: 'merged', landed: status.landed };
  if (status.intent) return { ...task, status: { is: 'unsettled', intent: status.intent, returnTo } };
  return { ...task, status: isStopRequested(task) ? { is: 'cancelled' } : returnTo };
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
function requeue(task: Task, { fresh = false, note }: { fresh?: boolean; note?: string }): Task {
  const { status, lane, conversation } = task;
  const isCommand = task.spec.run !== undefined;
  const isRedone = isCommand && mustStartOver(task);
  const asksForMore = note && !isCommand && isIn(task, 'ready', 'open');
  // If there is nothing new to tell the agent, a pass that had reached its checks resumes there.
  const queued = withLane(fresh || note ? executeAgain(task) : task, {
    start: fresh || isRedone || lane?.start === 'start-over' ? 'start-over' : 'catch-up',
    ...(asksForMore && { needsChange: { from: null } }),
    ...(fresh && { collisions: [] }),
  });
  return {
    ...withProgress(queued, { passesBefore: task.progress.passes }),
    status: { is: 'todo', lease: status.lease },
    conversation: {
      ...(fresh ? { session: null, feedback: null } : conversation),
      resume: !fresh,
      notes: note ? [...conversation.notes, note] : conversation.notes,
    },
  };
}

/** Replaces a task's spec, and invalidates the evidence for the old spec. */
function edit(task: Task, { spec, origin, pathSet, dropsClaims }: TaskEvent & { type: 'edit' }): Task {
  let edited = withPaths({ ...task, spec, origin, ...(dropsClaims && { claimed: [], granted: [] }) }, pathSet);
  const differs = (...keys: (keyof TaskSpec)[]): boolean =>
    keys.some((key) => !isDeepStrictEqual(task.spec[key], spec[key]));
  const isOtherWork = differs('prompt', 'run', 'context');
  if (!isOtherWork && !differs('verify', 'review')) return edited;

  const { status, progress } = task;
  edited = withProgress(edited, { current: progress.current && { ...progress.current, review: null } });
  if (isOtherWork) {
    // An agent can build on work that was done for another prompt, and a command cannot.
    const lane: Partial<Lane> = spec.run === undefined ? { needsChange: { from: null } } : { start: 'start-over' };
    edited = executeAgain(withLane(edited, lane));
    if (status.is === 'todo') edited = withProgress(edited, { passesBefore: progress.passes });
  }
  if (status.is === 'ready') return isOtherWork ? requeue(edited, {}) : { ...edited, status: { is: 'open' } };
  return status.is === 'todo' || status.is === 'failed'
    ? { ...edited, status: { ...status, proof: undefined } }
    : edited;
}

/** The lease stays until the lane's branch and folder have been freed. */
function land(task: Task, { commit, rewrittenAs, accepted }: Landing, lease: Lease): Task {
  const landed = landedOf(task);
  if (landed) return { ...task, status: { is: 'reverted', landed, lease } };
  return {
    ...withLane(task, { collisions: accepted }),
    status: { is: 'merged', landed: { commit, rewrittenAs }, lease },
  };
}

/** Makes a landed task agree with the target, after a person has rewritten it. */
function follow(task: Task, { rewrittenAs, isReverted, lost }: TaskEvent & { type: 'followed' }): Decision {
  const { status } = task;
  if (status.is === 'unsettled') return task;
  if (!('landed' in status)) return undefined;
  const landed = { commit: status.landed.commit, rewrittenAs };
  const is = isReverted || lost ? 'reverted' : 'merged';
  if (is === stateOf(task) || intentOf(task)) return { ...task, status: { ...status, landed } };
  const { lease } = status;
  return { ...task, status: is === 'merged' ? { is, landed, lease } : { is, landed, lease, lost } };
}

/** Whether a `run:` command would repeat its change if it ran again on what the lane holds. */
function mustStartOver(task: Task): boolean {
  const { status, spec, progress } = task;
  const reason = failureOf(task)?.reason;
  if (status.is === 'ready' || reason === 'timeout' || failedToLand(task)) return true;
  // A command with several passes is meant to build on its own output.
  const hasRun = !spec.passes && progress.passes > progress.passesBefore && !progress.current;
  return hasRun && (status.is === 'cancelled' || reason === 'scope');
}

function failureFrom({ reason, cause, summary, evidence }: Fault): Failure {
  return { reason, cause, detail: [summary, evidence].filter(Boolean).join('\n') };
}

/** Resets an interrupted pass to its first step. */
function executeAgain(task: Task): Task {
  const { current } = task.progress;
  return withProgress(task, { current: current && { ...current, step: 'execute' } });
}

function withPaths(task: Task, pathSet: PathSet): Task {
  const stands = ({ kind, path }: Collision): boolean => kind === 'target-changed' || !matches(pathSet, path);
  return withLane({ ...task, pathSet }, { collisions: collisionsOf(task).filter(stands) });
}

function withoutRefusal(task: Task): Task {
  return task.status.is === 'ready' ? { ...task, status: { ...task.status, refusal: undefined } } : task;
}

function withLane(task: Task, change: Partial<Lane>): Task {
  return { ...task, lane: task.lane && { ...task.lane, ...change } };
}

function withProgress(task: Task, change: Partial<Progress>): Task {
  return { ...task, progress: { ...task.progress, ...change } };
}

function withConversation(task: Task, change: Partial<Conversation>): Task {
  return { ...task, conversation: { ...task.conversation, ...change } };
}
