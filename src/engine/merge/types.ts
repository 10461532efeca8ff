import type { Cause, Check, Collision, Reason } from '../../store/types.ts';

export interface MergeRequest {
  key: number;
  kind: 'merge' | 'revert';
  acceptCollisions: boolean;
}

/** The lane is at fault, and fails. */
export interface Failure {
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

/** Something else is at fault, and the lane stays ready. `fix` is the start of a sentence. */
export interface Refusal {
  kind: 'refused';
  message: string;
  fix: string;
  /** Set when only the user's checkout stopped it: the files in the way, if it is files. */
  inTheWay?: string[];
}

interface Verified {
  kind: 'verified';
  commit: string;
  checks: Check[];
  accepted: Collision[];
}

/** The target has the lane's change already, in this commit. */
export interface Present {
  kind: 'present';
  carrier: string;
}

/** `unproved`: the lane is no longer the tree that was proved. */
export type Setback = Failure | Refusal | { kind: 'unproved'; message: string };
export type Verdict = Verified | Failure | Refusal;

export interface MergeResult {
  id: string;
  outcome: 'landed' | 'failed' | 'refused' | 'stopped';
  commit: string | null;
  reason: Reason | null;
  message: string;
  collisions: Collision[];
}
