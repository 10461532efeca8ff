import { isDeepStrictEqual } from 'node:util';
import type { PullRequestEvent, SubmitEvent } from './events.ts';
import type { CommitId } from './ids.ts';
import type { Submission } from './pull-request.ts';
import { requeue, toCatchUp } from './requeue.ts';
import { isFinished, isHandWork, isProved, proofOf } from './state.ts';
import type { Merging, Task } from './task.ts';
import { failureFrom, withConversation, withoutRefusal, withProgress } from './update.ts';

// The part of `transition` that concerns pull requests. Undefined means that the event cannot happen.

export function withSubmission(task: Task, change: Partial<Submission>): Task {
  return task.submission ? { ...task, submission: { ...task.submission, ...change } } : task;
}

export function withTheirFiles(task: Task, files: readonly string[]): Task {
  return withSubmission(task, { theirFiles: [...new Set([...(task.submission?.theirFiles ?? []), ...files])] });
}

/** Records that the lane and its branch both have the work of `common`. */
export function inStep(task: Task, common: CommitId, inLane: CommitId | undefined): Task {
  return withSubmission(task, { common, inLane, isStartedOver: undefined });
}

/** Applies a step of the merge stage that puts a lane on its pull request. */
export function submit(task: Task, status: Merging, event: SubmitEvent): Task | undefined {
  if (event.type === 'submitted') {
    const pullRequest = { ...event.pullRequest, state: 'open' as const };
    return (
      task.submission && { ...withSubmission(task, { pullRequest }), status: { ...status, isSubmitted: true as const } }
    );
  }
  const { branch, checked, isToPush, theirFiles } = event;
  const begun = { ...task, submission: task.submission ?? { branch, head: null, theirFiles: [], handled: [] } };
  return withSubmission(withTheirFiles(begun, theirFiles), isToPush ? { pushing: checked } : { checked });
}

/** Applies what was seen on the remote or the forge. */
export function followPullRequest(task: Task, event: PullRequestEvent, now: number): Task | undefined {
  const { status, submission } = task;
  switch (event.type) {
    case 'branch-seen': {
      const moved = submission?.head === event.head ? task : withSubmission(task, { head: event.head, movedAt: now });
      const pushed = event.hasPush && submission?.pushing;
      if (!pushed) return moved;
      const inLane = pushed.isAheadOfLane ? undefined : pushed.commit;
      return withSubmission(inStep(moved, pushed.lane, inLane), { checked: pushed, pushing: undefined });
    }
    case 'pull-request-seen': {
      const { pullRequest } = event;
      if (isDeepStrictEqual(pullRequest, submission?.pullRequest)) return task;
      // What made the forge refuse a merge may be over now.
      const seen = withSubmission(status.is === 'submitted' ? withoutRefusal(task) : task, { pullRequest });
      const before = submission?.pullRequest;
      const wasClosed = before?.state === 'closed' && before.number === pullRequest.number;
      if (
        pullRequest.state !== 'closed' ||
        wasClosed ||
        isFinished(task) ||
        status.is === 'open' ||
        status.is === 'unsettled'
      )
        return seen;
      if (status.is === 'running' || status.is === 'landing')
        return { ...seen, status: { ...status, stopRequested: true as const } };
      return { ...seen, status: { is: 'cancelled', lease: status.lease } };
    }
    case 'resubmit':
      return status.is === 'submitted' ? { ...task, status: { ...status, is: 'ready' } } : undefined;
    case 'sent-back':
      return isProved(task) && !status.lease && status.is !== 'unsettled' ? sendBack(task, event) : undefined;
  }
}

/** Queues a lane for one more pass, or fails it if it has none left or cannot be told anything. */
function sendBack(task: Task, { fault, news, ids, limit }: PullRequestEvent & { type: 'sent-back' }): Task {
  const { passes, passesBefore, retries } = task.progress;
  const handled = withSubmission(task, { handled: [...(task.submission?.handled ?? []), ...ids] });
  const told = withConversation(handled, { news: [...(task.conversation.news ?? []), ...news], resume: true });
  const fail = (why: string): Task => {
    const failure = failureFrom({ ...fault, summary: `${fault.summary} ${why}` });
    return { ...told, status: { is: 'failed', failure, proof: proofOf(task), unannounced: task.leases } };
  };

  if (isHandWork(task)) return fail('It was made by hand, so no agent is called.');
  if (task.spec.run === undefined) {
    if (passes - passesBefore >= limit) return fail('It has no pass left.');
    return { ...withProgress(toCatchUp(told), { isSentBack: true }), status: { is: 'todo' } };
  }
  // A command cannot be told anything, but it can do its work again on the newer target.
  if (fault.reason !== 'conflict') return fail('A command cannot act on that.');
  const conflict = (retries.conflict ?? 0) + 1;
  if (conflict > limit) return fail('It has been run again too often.');
  return requeue(withProgress(handled, { retries: { ...retries, conflict } }), {});
}
