import { formatList, plural, shellQuote } from '../support/text.ts';
import { noneApplies } from './checks.ts';
import type { BranchName, CommitId, TreeId } from './ids.ts';
import { refOf, short, shortRef } from './ids.ts';
import type { PathSet } from './paths/path-set.ts';
import { type Checked, hasOpenPullRequest, type PullRequest, type Submission } from './pull-request.ts';
import type { Check, Collision, Fault, Landing, Pass, Reason } from './records.ts';
import { describeCollision } from './records.ts';
import type { TaskSpec } from './settings.ts';
import { commitOf, detailOf, isStopRequested, isTold } from './state.ts';
import type {
  ChangeSize,
  Claim,
  Comment,
  Conversation,
  LandingRefusal,
  LogFile,
  Origin,
  Position,
  Reverted,
  Selection,
  Step,
  Task,
  Version,
} from './task.ts';

// Everything that can happen to a task. `owner` is the token of the process that asks for the task's lease.

export type TaskEvent = UserEvent | SystemEvent | LeaseEvent;

/** Requests from a person or an agent. Each is refused unless `actions` allows it. */
export type UserEvent =
  | { type: 'edit'; spec: TaskSpec; origin: Origin; pathSet: PathSet; dropsClaims: boolean }
  | ({ type: 'claim'; by: 'person' | 'agent' } & Claim)
  | { type: 'retry'; fresh?: boolean; note?: string }
  | { type: 'answer'; text: string }
  | { type: 'tell'; text: string }
  /** Replaces any comment on the same place. One with no text only removes it. */
  | { type: 'comment'; comment: Comment }
  | { type: 'open'; owner: string; pathSet: PathSet; isNew: boolean }
  | { type: 'finish'; owner: string }
  | { type: 'merge'; owner: string }
  | { type: 'revert'; owner: string; pathSet: PathSet }
  // While a process works on the task, these two events only ask it to stop. The caller sends them again afterwards.
  | { type: 'stop'; thenOpen?: true }
  | { type: 'drop'; owner: string };

/** Changes that Laneway makes to a task without holding its lease. */
export type SystemEvent =
  | { type: 'select'; run: number; selection: Selection }
  | { type: 'deselect' }
  | { type: 'resolve-paths'; pathSet: PathSet }
  | { type: 'start'; owner: string }
  | { type: 'reserve'; owner: string }
  | { type: 'take-over'; owner: string }
  | { type: 'auto-retry'; reason: Reason; limit: number }
  | { type: 'unblock' }
  | { type: 'read'; version: Version }
  | { type: 'comments-sent' }
  | ({ type: 'claim-refused' } & Claim)
  | { type: 'flaked'; command: string }
  | { type: 'announced'; serial: number }
  | { type: 'done-in-file' }
  | { type: 'settled'; hasLanded: boolean; owner: string }
  | { type: 'followed'; target: BranchName; rewrittenAs?: CommitId; isReverted: boolean; lost?: Reverted['lost'] }
  | { type: 'folder-moved'; worktree: string; logs: readonly LogFile[] }
  | { type: 'logs-expired' }
  | PullRequestEvent;

export type PullRequestEvent =
  /** `hasPush` is true if the branch has the commit that was last on its way there. */
  | { type: 'branch-seen'; head: CommitId | null; hasPush: boolean }
  | { type: 'pull-request-seen'; pullRequest: NonNullable<Submission['pullRequest']> }
  | { type: 'resubmit'; why: string }
  /** `news` is for the agent, `ids` are the checks and reviews that it tells of, and `limit` is the task's passes. */
  | { type: 'sent-back'; fault: Fault; news: readonly string[]; ids: readonly string[]; limit: number };

/** Events that only the holder of the task's lease may send. */
export type LeaseEvent =
  | PassProgress
  | LaneEvent
  | MergeEvent
  | SubmitEvent
  | { type: 'merged-on-forge'; landing: Landing; pullRequest: PullRequest }
  | { type: 'release'; why?: string; parkedOn?: string; catchUp?: true }
  | { type: 'lane-removed' };

/** What a pass reports while it runs. */
export type PassProgress =
  | { type: 'step'; step: Step; activity?: string }
  | { type: 'activity'; text: string | null }
  | { type: 'log'; log: LogFile }
  | { type: 'session'; session: Conversation['session'] }
  | { type: 'pass-saved'; pass: Pass }
  | { type: 'conflicts-resolved' };

export type LaneEvent =
  | { type: 'lane-created'; branch: BranchName; worktree: string; position: Position }
  | { type: 'checkpoint'; position?: Position; changes: ChangeSize; collisions: readonly Collision[] }
  | { type: 'consent-needed'; collisions: readonly Collision[] }
  | { type: 'started-over' }
  | { type: 'branch-merged'; head: CommitId; theirFiles: readonly string[] }
  | { type: 'conflicts-found'; feedback: string; unmarked: string }
  | { type: 'resumed'; foundTree: TreeId; news?: string }
  | { type: 'guidance-taken' }
  | { type: 'folder-left' }
  | { type: 'spent'; usd: number }
  | { type: 'pass-finished'; pass: Pass; feedback: string | null }
  | { type: 'feedback'; feedback: string }
  | { type: 'opened' }
  | { type: 'proved'; checks: readonly Check[] }
  | { type: 'concluded' }
  | { type: 'failed'; fault: Fault };

export type MergeEvent =
  | { type: 'intend'; landing: Landing }
  | { type: 'withdraw' }
  | { type: 'landed'; landing: Landing }
  | { type: 'landing-refused'; refusal: LandingRefusal }
  | { type: 'landing-failed'; fault: Fault; collisions: readonly Collision[]; feedback: string }
  | { type: 'landing-deferred'; why: string }
  | { type: 'proof-void'; why: string };

export type SubmitEvent =
  | { type: 'checked'; branch: BranchName; checked: Checked; isToPush: boolean; theirFiles: readonly string[] }
  | { type: 'submitted'; pullRequest: PullRequest };

/** Returns the log line for an event that has changed a task's public state. */
export function describeMove(event: TaskEvent, before: Task, task: Task): string {
  if (event.type === 'pull-request-seen')
    return `Pull request #${event.pullRequest.number} was closed. Its work is kept.`;
  if (task.status.is === 'cancelled' && (event.type !== 'release' || isStopRequested(before)))
    return `Stopped. Its work is kept${hasOpenPullRequest(task) ? ', and its pull request stays open' : ''}.`;
  if (task.status.is === 'todo' && isTold(before) && event.type !== 'release')
    return 'Queued again, with its guidance.';
  if (task.status.is === 'open' && isStopRequested(before)) return `Open in ${task.lane?.worktree}.`;
  switch (event.type) {
    case 'start':
      if (task.spec.readOnly) return 'Reads only, and holds no path.';
      return `Holds ${task.spec.paths.length > 0 ? formatList([...task.spec.paths, ...task.claimed]) : 'every path'}.`;
    case 'open':
      return 'Opening.';
    case 'opened':
      return `Open in ${task.lane?.worktree}.`;
    case 'finish':
      return 'Checking.';
    case 'proved': {
      const { files = 0, added = 0, removed = 0 } = task.lane?.changes ?? {};
      return `${plural(files, 'file')}, +${added} -${removed}, ${describeProof(event.checks)}.`;
    }
    case 'concluded':
      return `${task.spec.readOnly ? '' : 'It needed no change. '}\`lanes show ${shellQuote(task.id)}\` prints its result.`;
    case 'landing-deferred':
    case 'resubmit':
      return event.why;
    case 'submitted':
      return `Pull request #${event.pullRequest.number}: ${event.pullRequest.url}`;
    case 'sent-back':
      return detailOf(task)?.split('\n')[0] ?? `${event.fault.summary} Queued for one more pass.`;
    case 'answer':
      return 'Queued again, with its work and the answer.';
    case 'failed':
    case 'landing-failed':
      return event.fault.summary;
    case 'release':
      return event.why ?? 'The run ended before the task finished. Its work is kept.';
    case 'retry':
      return event.fresh ? 'Queued to start over.' : 'Queued again, with its work.';
    case 'auto-retry':
      return `Retry ${task.progress.retries[event.reason]} of ${event.limit} after ${event.reason}.`;
    case 'edit':
      return task.status.is === 'todo'
        ? 'Its task has changed, so it runs again.'
        : 'Its checks have changed, so it must pass them again.';
    case 'merge':
      return 'Back in the merge queue.';
    case 'proof-void':
      return `${event.why} Run \`lanes finish ${shellQuote(task.id)}\`.`;
    case 'landed':
    case 'merged-on-forge':
      return describeLanding(event.landing);
    case 'settled':
      return before.status.is === 'unsettled' ? describeLanding(before.status.intent) : '';
    case 'followed':
      if (event.lost) return `Taken off ${event.target} by hand.`;
      if (event.isReverted) return `Its revert is on ${event.target} again.`;
      return `It is on ${event.target} again, in ${short(commitOf(task) ?? '')}.`;
    case 'done-in-file':
      return 'It is finished or left out in its file.';
    default:
      return 'Given up.';
  }
}

function describeProof(checks: readonly Check[]): string {
  if (checks.length === 0) return 'unverified: it has no check';
  if (noneApplies(checks)) return 'unverified: no check applies to what it changed';
  const skipped = checks.filter((check) => check.skipped).length;
  if (skipped === checks.length) return 'its checks run at the merge';
  return skipped > 0 ? `${plural(checks.length - skipped, 'check')} passed, ${skipped} skipped` : 'checks passed';
}

function describeLanding({ kind, target, remote, pullRequest, commit, rewrittenAs, accepted }: Landing): string {
  const where = `${shortRef(refOf(target, remote))} as ${short(rewrittenAs ?? commit)}`;
  if (kind === 'revert') return `Taken out of ${where}.`;
  if (pullRequest) return `Pull request #${pullRequest} is merged into ${where}.`;
  if (rewrittenAs) return `Already on ${where}.`;
  return `Landed on ${where}${accepted.length > 0 ? `, despite ${formatList(accepted.map(describeCollision))}` : ''}.`;
}
