import type { Tokens } from '../support/usage.ts';
import type { BranchName, CommitId, TreeId } from './ids.ts';

// The records that prove what happened to a task. They are stored as JSON, and `lanes show --json` prints them.

export type Reason =
  | 'setup'
  | 'agent'
  | 'timeout'
  | 'quota'
  | 'budget'
  | 'no-changes'
  | 'scope'
  | 'verify'
  | 'review'
  | 'stale'
  | 'repeat'
  | 'collision'
  | 'conflict'
  | 'integration'
  | 'bug';

/** Distinguishes failures that have the same reason. For `stale` and `repeat`, it is the reason of the last pass. */
export type Cause = 'no-verdict' | 'also-conflicts' | 'red-target' | Reason;

export interface Collision {
  kind: 'out-of-scope' | 'claimed' | 'target-changed';
  path: string;
  /** The other lane, or a commit that no lane made. */
  with: string | null;
  /** Set when `protect` names the file. Neither a claim nor `--accept-collisions` lets such a file land. */
  protected?: true;
}

export interface Check {
  command: string;
  /** Null if it timed out or was skipped. */
  exitCode: number | null;
  tree: TreeId;
  /** Null if it was skipped. */
  log: string | null;
  /** Why it did not run: the change touches none of its paths, or it runs only at the merge. */
  skipped?: 'paths' | 'merge';
  /** Set when it failed and then passed on this tree. The log has every attempt. */
  flaky?: true;
}

/** How often one check failed and then passed. */
export interface Flake {
  command: string;
  count: number;
}

export interface Review {
  agent: string;
  /** Null when the reviewer gave no verdict or edited the lane. */
  verdict: 'approve' | 'reject' | null;
  defects: string[];
  tree: TreeId;
  session: string | null;
  costUsd: number | null;
  log: string;
}

/** Why a pass did not make its lane ready. */
export interface Fault {
  reason: Reason;
  cause?: Cause;
  summary: string;
  /** The output or the defects that go with the summary. */
  evidence: string;
  /** What the agent asks a person. */
  question?: string;
  /** Set when another pass could not fix the fault. */
  final?: true;
}

export interface Pass {
  pass: number;
  /** Null for a `run:` command, and for work done by hand. */
  agent: string | null;
  /** The worker that ran it last, or null for this machine. */
  worker: string | null;
  /** The first step that has not finished. */
  step: 'execute' | 'judge' | 'done';
  /** The run whose pass limit this pass counts against. Null while the pass is interrupted. */
  run: number | null;
  startedAt: number;
  startTree: TreeId;
  exitCode: number | null;
  session: string | null;
  /** Includes the review's cost. */
  costUsd: number | null;
  tokens: Tokens | null;
  wallSeconds: number;
  response: string;
  /** The tool calls that the executor was refused, each as the tool's name and its subject. */
  denied: string[];
  tree: TreeId | null;
  commit: CommitId | null;
  prompt: string | null;
  log: string | null;
  checks: Check[];
  review: Review | null;
  fault: Fault | null;
}

/** One move of the target. */
export interface Landing {
  kind: 'merge' | 'revert';
  task: number;
  id: string;
  target: BranchName;
  /** Set when the target is a branch of this remote. */
  remote?: string;
  /** The number of the pull request that was merged. */
  pullRequest?: number;
  /** Set if a forge landed a tree that then failed a check. */
  failure?: string;
  parent: CommitId;
  commit: CommitId;
  /** The commit that replaced `commit` after a rebase, an amend, a squash or a manual merge. */
  rewrittenAs?: CommitId;
  /** Set when the change is no longer on the target. */
  isLost?: true;
  checks: Check[];
  /** Collisions that a person accepted, or that `merge.collisions: warn` let through. */
  accepted: Collision[];
  at: number;
}

/** Fills in the fields that passes stored by earlier releases lack. */
export function withDefaults(stored: Omit<Pass, 'denied' | 'worker'> & Partial<Pass>): Pass {
  return { ...stored, denied: stored.denied ?? [], worker: stored.worker ?? null };
}

/** Returns the last pass that ran an agent or a command, as opposed to only the checks. */
export function lastExecuted(history: readonly Pass[]): Pass | undefined {
  return history.findLast(({ log }) => log !== null);
}

export function addFlake(flakes: readonly Flake[], { command, count }: Flake): Flake[] {
  const earlier = flakes.find((each) => each.command === command)?.count ?? 0;
  return [...flakes.filter((each) => each.command !== command), { command, count: earlier + count }];
}

export function describeCollision({ kind, path, with: other, protected: isProtected }: Collision): string {
  if (isProtected) return `${path} (protected)`;
  if (kind === 'target-changed') return `${path} (changed on the target${other ? ` by ${other}` : ''})`;
  return kind === 'claimed' ? `${path} (held by ${other})` : `${path} (not declared)`;
}

/** Returns the collisions for files that the task changed without declaring them. */
export function outsidePaths(collisions: readonly Collision[]): Collision[] {
  return collisions.filter(({ kind }) => kind !== 'target-changed');
}
