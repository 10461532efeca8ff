import type { CommitId } from '../../domain/ids.ts';
import type { PullRequest } from '../../domain/pull-request.ts';
import type { Cause, Check, Collision, Reason } from '../../domain/records.ts';
import type { ForgePullRequest } from '../../forge/forge.ts';
import type { LeasedTask } from '../../store/board.ts';
import type { Workspace } from '../workspace.ts';

export interface MergeRequest {
  kind: 'merge' | 'revert';
  acceptCollisions: boolean;
}

/** A request whose task the train has leased. */
export interface TrainEntry extends MergeRequest {
  held: LeasedTask;
  /** Under `land: pr`, the lane goes to its pull request, and the forge is not asked to merge that. */
  submitsOnly?: boolean;
  /** A person asked for this very lane, so only the forge's own rules keep its pull request from being merged. */
  isNamed?: boolean;
}

/** The lane caused the problem, so the task fails. */
export interface MergeFailure {
  kind: 'failed';
  reason: Extract<Reason, 'collision' | 'conflict' | 'integration'>;
  summary: string;
  evidence: string;
  /** For the user, and kept out of the agent's prompt. */
  advice?: string;
  collisions: Collision[];
  /** The check that failed on the merged result. */
  check?: string;
  /** Set on a collision that git could not merge either. */
  cause?: Extract<Cause, 'also-conflicts'>;
}

/** Something else caused the problem, so the lane stays ready. `fix` is the start of a sentence. */
export interface MergeRefusal {
  kind: 'refused';
  message: string;
  fix: string;
  /** Set when only the user's checkout blocked the landing. Lists the blocking files, if there are any. */
  inTheWay?: string[];
  /** Set when the remote or the forge did not answer. */
  outage?: true;
  retryAt?: number;
}

export interface Verified {
  kind: 'verified';
  commit: CommitId;
  checks: Check[];
  accepted: Collision[];
}

/** The target already has the lane's change, in the commit `landedIn`. */
export interface Present {
  kind: 'present';
  landedIn: CommitId;
}

export interface MergedOnForge {
  kind: 'merged';
  pullRequest: ForgePullRequest;
}

/** `unproved`: the lane is no longer the tree that was proved. `unsettled`: git could not tell whether it landed. */
export type Rejection = MergeFailure | MergeRefusal | { kind: 'unproved'; message: string } | { kind: 'unsettled' };
export type MergeVerdict = Verified | MergeFailure | MergeRefusal;

export interface MergeResult {
  id: string;
  outcome: 'landed' | 'submitted' | 'failed' | 'refused' | 'stopped';
  commit: CommitId | null;
  /** With `landed`, it is `integration` if the forge landed a tree that fails its checks. */
  reason: Reason | null;
  message: string;
  collisions: Collision[];
  pullRequest?: PullRequest;
}

/** The context for computing a merge. This moves no ref, so its git calls may be interrupted. */
export type MergeContext = Pick<Workspace, 'git' | 'board' | 'settings'>;
