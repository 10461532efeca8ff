import { isDeepStrictEqual } from 'node:util';
import { addCost } from '../support/usage.ts';
import type { Action } from './actions.ts';
import { actionOf, actions } from './actions.ts';
import { noneApplies } from './checks.ts';
import type { LaneEvent, LeaseEvent, MergeEvent, PassProgress, TaskEvent } from './events.ts';
import type { PathSet } from './paths/path-set.ts';
import { unionOf } from './paths/path-set.ts';
import type { Landing } from './records.ts';
import { addFlake } from './records.ts';
import { edit, leaveStage, release, requeue, takeGuidance, toCatchUp } from './requeue.ts';
import {
  failedToLand,
  hasNothingToLand,
  holdsPaths,
  intentOf,
  isFinished,
  isHandWork,
  isIn,
  isRunningByHand,
  isStopRequested,
  landedOf,
  proofOf,
  stateOf,
} from './state.ts';
import { followPullRequest, inStep, submit, withSubmission, withTheirFiles } from './submission.ts';
import type { Lease, Merging, Proof, Reverting, Running, Status, Task } from './task.ts';
import {
  executeAgain,
  failureFrom,
  withConversation,
  withLane,
  withoutRefusal,
  withPaths,
  withProgress,
} from './update.ts';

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
      const claimed = add(task.claimed);
      const widened = withPaths({ ...task, claimed, granted }, unionOf(task.pathSet, event.paths));
      if (status.is !== 'running' || !status.refused) return widened;
      const refused = status.refused.filter(({ patterns }) => !patterns.every((each) => claimed.includes(each)));
      return { ...widened, status: { ...status, refused } };
    }
    case 'answer':
      return requeue(withProgress(task, { retries: {} }), { answer: event.text });
    case 'tell': {
      if (status.is !== 'running') return requeue(task, { note: event.text });
      const noted = withConversation(task, { notes: [...task.conversation.notes, event.text] });
      return { ...noted, status: { ...status, told: [...(status.told ?? []), event.text] } };
    }
    case 'comment': {
      const { comment } = event;
      const others = (task.comments ?? []).filter(
        (each) => !isDeepStrictEqual({ ...each, text: comment.text }, comment),
      );
      return { ...task, comments: comment.text ? [...others, comment] : others };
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
      const origin = status.is === 'submitted' && { isSubmitted: true as const };
      return proof && to({ is: 'landing', lease: leaseFor(event.owner), proof, activity: null, ...origin });
    }
    case 'revert': {
      const landed = landedOf(task);
      const lease = leaseFor(event.owner);
      return landed && { ...to({ is: 'reverting', lease, landed, activity: null }), pathSet: event.pathSet };
    }
    case 'stop':
    case 'drop':
      if (isStopRequested(task)) return task;
      if (status.is === 'landing') return to({ ...status, stopRequested: true as const });
      if (status.is === 'running') {
        const thenOpen = event.type === 'stop' && lane ? event.thenOpen : undefined;
        return to({ ...status, stopRequested: true as const, thenOpen });
      }
      if (status.lease) return task;
      return to(event.type === 'stop' ? { is: 'cancelled' } : { is: 'dropped', lease: leaseFor(event.owner) });

    case 'select':
      return { ...withoutRefusal(task), run: event.run, selection: event.selection };
    case 'deselect':
      return { ...task, selection: null };
    case 'unblock':
      return withoutRefusal(task);
    case 'read':
      return { ...task, lastRead: event.version };
    case 'comments-sent':
      return { ...task, comments: undefined };
    case 'claim-refused': {
      if (status.is !== 'running' || status.returnTo) return task;
      const { patterns, paths } = event;
      return to({ ...status, refused: [...(status.refused ?? []), { patterns, paths }] });
    }
    case 'flaked':
      return withProgress(task, { flakes: addFlake(task.progress.flakes ?? [], { command: event.command, count: 1 }) });
    case 'announced':
      return 'unannounced' in status && status.unannounced === event.serial
        ? to({ ...status, unannounced: undefined })
        : task;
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
    case 'folder-moved': {
      const moved = { ...withLane(task, { worktree: event.worktree, formerFolder: undefined }), logs: event.logs };
      // An agent's conversation is tied to its folder, which another lane may be working in by now.
      const isElsewhere = lane?.formerFolder !== undefined && lane.formerFolder !== event.worktree;
      return isElsewhere && !task.conversation.session?.worker ? withConversation(moved, { session: null }) : moved;
    }
    case 'branch-seen':
    case 'pull-request-seen':
    case 'resubmit':
    case 'sent-back':
      return followPullRequest(task, event, rules.now);
    case 'logs-expired':
      return isFinished(task) ? { ...task, logs: [] } : undefined;

    default: {
      const { lease } = status;
      const isHolder = lease && lease.owner === rules.lease?.owner && lease.serial === rules.lease.serial;
      return isHolder ? markUnannounced(task, decideForHolder(task, event)) : { refused: 'stale-lease' };
    }
  }
}

/** Marks a lane that has come to rest with no person watching. */
function markUnannounced(before: Task, next: Decision): Decision {
  const wasAtWork = before.status.is === 'landing' || (before.status.is === 'running' && !isRunningByHand(before));
  if (!next || 'refused' in next || !wasAtWork || isStopRequested(before)) return next;
  const { status } = next;
  if (status.is !== 'ready' && status.is !== 'submitted' && status.is !== 'failed' && status.is !== 'open') return next;
  return { ...next, status: { ...status, unannounced: before.leases } };
}

function decideForHolder(task: Task, event: LeaseEvent): Decision {
  const { status } = task;
  switch (event.type) {
    case 'log':
      return { ...task, logs: [...task.logs.filter(({ file }) => file !== event.log.file), event.log] };
    case 'activity':
      return 'activity' in status ? { ...task, status: { ...status, activity: event.text } } : task;
    case 'release':
      return release(task, event);
    case 'lane-removed':
      return isFinished(task) ? withLane(task, { branch: null, worktree: null }) : undefined;
    case 'checked':
    case 'submitted':
      return status.is === 'landing' ? submit(task, status, event) : undefined;
    case 'merged-on-forge': {
      if (!status.lease || status.is === 'running' || isFinished(task)) return undefined;
      const pullRequest = { ...event.pullRequest, state: 'merged' as const };
      return land(withSubmission(task, { pullRequest }), event.landing, status.lease);
    }
    case 'intend':
    case 'withdraw':
    case 'landed':
    case 'landing-refused':
    case 'landing-failed':
    case 'landing-deferred':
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
    case 'started-over': {
      const emptied = withSubmission(task, { inLane: undefined, isStartedOver: true });
      return executeAgain(withLane(emptied, { needsChange: undefined, unmarkedConflicts: undefined }));
    }
    case 'conflicts-found': {
      const unmarkedConflicts = [lane?.unmarkedConflicts, event.unmarked].filter(Boolean).join('\n') || undefined;
      const feedback = [event.feedback, conversation.feedback].filter(Boolean).join('\n\n');
      return executeAgain(withConversation(withLane(task, { unmarkedConflicts }), { feedback }));
    }
    case 'branch-merged':
      return inStep(withTheirFiles(task, event.theirFiles), event.head, event.head);
    case 'conflicts-resolved':
      return withLane(task, { unmarkedConflicts: undefined });
    case 'resumed': {
      // Changes that were merged in from the target do not count as the agent's.
      const isUnchanged = lane?.needsChange && (lane.needsChange.from ?? event.foundTree) === event.foundTree;
      const needsChange = isUnchanged ? { from: lane.tree } : lane?.needsChange;
      const resumed = withLane(task, { start: 'continue', awaited: undefined, needsChange });
      return event.news ? withConversation(resumed, { news: [...(conversation.news ?? []), event.news] }) : resumed;
    }
    case 'guidance-taken':
      return takeGuidance(task, status);
    case 'folder-left':
      return lane?.worktree ? withLane(task, { worktree: null, formerFolder: lane.worktree }) : undefined;
    case 'session':
      return withConversation(task, { session: event.session, resume: event.session !== null });
    case 'feedback':
      return withConversation(task, { feedback: event.feedback });
    case 'spent':
      return withProgress(task, { costUsd: addCost(task.progress.costUsd, event.usd) });
    case 'pass-saved':
      return withProgress(task, { current: event.pass });
    case 'pass-finished': {
      const { pass, fault, tree, checks } = event.pass;
      const proof: Proof | undefined =
        !fault && tree === lane?.tree ? { tree, ...(noneApplies(checks) && { unverified: true }) } : undefined;
      const counted = withProgress(proof ? withLane(task, { needsChange: undefined }) : task, {
        passes: pass,
        current: null,
        isSentBack: undefined,
      });
      return {
        ...withConversation(counted, { resume: false, feedback: event.feedback, ...(proof && { news: undefined }) }),
        status: { ...status, proof },
      };
    }
    case 'opened':
      return lane && status.returnTo ? { ...withLane(task, { start: 'continue' }), status: { is: 'open' } } : undefined;
    case 'proved': {
      const { proof } = status;
      if (!proof) return undefined;
      return status.stopRequested || status.told ? release(task) : { ...task, status: { is: 'ready', proof } };
    }
    case 'concluded':
      if (!status.proof || !hasNothingToLand(task)) return undefined;
      // The lease stays until the lane's branch and folder have been freed.
      return status.stopRequested || status.told
        ? release(task)
        : { ...task, status: { is: 'done', lease: status.lease } };
    case 'failed': {
      if (status.told) return release(task);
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
  if (event.type === 'landing-deferred')
    return stopRequested ? release(task) : { ...toCatchUp(task), status: { is: 'todo', proof } };
  if (event.type === 'landing-refused')
    return stopRequested ? release(task) : { ...task, status: { ...leaveStage(status), refusal: event.refusal } };
  return {
    ...withConversation(withLane(task, { collisions: event.collisions }), { feedback: event.feedback }),
    status: { is: 'failed', failure: failureFrom(event.fault), proof },
  };
}

/** The lease stays until the lane's branch and folder have been freed. */
function land(task: Task, { commit, rewrittenAs, accepted, failure }: Landing, lease: Lease): Task {
  const landed = landedOf(task);
  if (landed) return { ...task, status: { is: 'reverted', landed, lease } };
  return {
    ...withLane(task, { collisions: accepted }),
    status: { is: 'merged', landed: { commit, rewrittenAs, failure }, lease },
  };
}

/** Makes a landed task agree with the target, after a person has rewritten it. */
function follow(task: Task, { rewrittenAs, isReverted, lost }: TaskEvent & { type: 'followed' }): Decision {
  const { status } = task;
  if (status.is === 'unsettled') return task;
  if (!('landed' in status)) return undefined;
  const landed = { ...status.landed, rewrittenAs };
  const is = isReverted || lost ? 'reverted' : 'merged';
  if (is === stateOf(task) || intentOf(task)) return { ...task, status: { ...status, landed } };
  const { lease } = status;
  return { ...task, status: is === 'merged' ? { is, landed, lease } : { is, landed, lease, lost } };
}
