import type { Check, Collision, Reason } from '../board/types.ts';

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
  collisions: Collision[];
  /** The check that failed on the merged result. */
  check?: string;
}

/** Something else is at fault, and the lane stays ready. `fix` is the start of a sentence. */
export interface Refusal {
  kind: 'refused';
  message: string;
  fix: string;
  inTheWay?: boolean;
}

export interface Verified {
  kind: 'verified';
  commit: string;
  checks: Check[];
  accepted: Collision[];
}

/** `edited`: the lane is no longer the tree that was proved. */
export type Setback = Failure | Refusal | { kind: 'edited' };
export type Verdict = Verified | Setback;

export interface MergeResult {
  id: string;
  outcome: 'landed' | 'failed' | 'refused' | 'stopped';
  commit: string | null;
  reason: Reason | null;
  message: string;
  collisions: Collision[];
}
