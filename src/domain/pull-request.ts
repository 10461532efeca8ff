import type { BranchName, CommitId, TreeId } from './ids.ts';
import type { Check, Collision } from './records.ts';

// What the board knows of a lane's pull request, and of the branch on the remote that it comes from.

export interface PullRequest {
  number: number;
  url: string;
  /** What the forge's own checks say of the branch's last commit. */
  checks: 'none' | 'pending' | 'passed' | 'failed';
  review: 'none' | 'approved' | 'changes-requested';
  /** Set if it was closed without being merged. */
  closed?: true;
  /** Set if someone has pointed it at this branch instead of the target. */
  otherBase?: BranchName;
}

/** A candidate that passed its checks on `base`, the tip of the target at that time. */
export interface Checked {
  commit: CommitId;
  base: CommitId;
  tree: TreeId;
  /** The checkpoint of the lane that it was built from. */
  lane: CommitId;
  /** Set when it includes commits from the branch that the lane does not have. */
  isAheadOfLane?: true;
  checks: Check[];
  accepted: Collision[];
}

export interface Submission {
  readonly branch: BranchName;
  /** The branch's commit when it was last seen, or null if the remote has no such branch. */
  readonly head: CommitId | null;
  /** When the branch was first seen at that commit. */
  readonly movedAt?: number;
  /** The last candidate whose work is on the branch. */
  readonly checked?: Checked;
  /** Written before a push, so that after a crash the commit is not taken for a colleague's. */
  readonly pushing?: Checked;
  /** A commit whose work both the lane and the branch have. Merges between the two start from it. */
  readonly common?: CommitId;
  /** The last commit of the branch whose work is all in the lane. */
  readonly inLane?: CommitId;
  /** Set when the lane has started over since `common`, and so has lost `theirFiles`. */
  readonly isStartedOver?: true;
  /** The files that colleagues changed on the branch. They are no collisions while the lane leaves them alone. */
  readonly theirFiles: readonly string[];
  /** The ids of the failed checks and the reviews that have been acted on. */
  readonly handled: readonly string[];
  readonly pullRequest?: PullRequest & { state: 'open' | 'closed' | 'merged'; updatedAt?: number };
}

type Submitter = { readonly submission?: Submission };

export function pullRequestOf({ submission }: Submitter): PullRequest | null {
  if (!submission?.pullRequest) return null;
  const { state, updatedAt, ...shown } = submission.pullRequest;
  return state === 'closed' ? { ...shown, closed: true } : shown;
}

export function hasOpenPullRequest({ submission }: Submitter): boolean {
  return submission?.pullRequest?.state === 'open';
}

/** Returns true if nothing that Laneway has seen on the forge speaks against merging. */
export function isMergeable({ submission }: Submitter): boolean {
  const { checks, review, otherBase } = submission?.pullRequest ?? {};
  return (checks === 'none' || checks === 'passed') && review !== 'changes-requested' && !otherBase;
}

/** Returns true if a pull request waits for its author: it is approved and can be merged, or its checks have failed. */
export function hasVerdict(task: Submitter): boolean {
  const { checks, review } = task.submission?.pullRequest ?? {};
  return checks === 'failed' || (review === 'approved' && isMergeable(task));
}

/** How long after a push a forge may take to report that its checks have begun. */
const CHECKS_START_MS = 30_000;

/** Returns `pending` for a new commit that has no checks yet, if some are expected. */
export function checksOnceStarted(
  { submission }: Submitter,
  seen: PullRequest['checks'],
  now: number,
): PullRequest['checks'] {
  const areExpected = (submission?.pullRequest?.checks ?? 'none') !== 'none';
  return seen === 'none' && areExpected && now - (submission?.movedAt ?? 0) < CHECKS_START_MS ? 'pending' : seen;
}

/** Returns the branch's commit, if it has work that the lane lacks. */
export function headAheadOfLane({ submission }: Submitter): CommitId | undefined {
  return submission?.head && submission.head !== submission.inLane ? submission.head : undefined;
}

export function describePullRequest({ number, checks, review, closed, otherBase }: PullRequest): string {
  if (closed || otherBase) return `#${number}, ${closed ? 'closed' : `pointed at ${otherBase}`}`;
  const ofChecks = checks === 'none' ? 'no checks' : `checks ${checks}`;
  return `#${number}, ${ofChecks}, ${review === 'none' ? 'no review' : review.replace('-', ' ')}`;
}

/** A pull request of a colleague that is open, or merged and not yet on the local target. */
export interface Hold {
  number: number;
  url: string;
  head: CommitId;
  updatedAt: number;
  files: string[];
  mergeCommit?: CommitId;
}
