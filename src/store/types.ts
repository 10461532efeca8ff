// All of these are stored as JSON. A change that older boards cannot be read under needs a new format in store.ts.
import type { PlannedTask } from '../domain/plan/types.ts';
import type { TaskSpec } from '../domain/settings.ts';
import type { Session, Tokens } from '../support/usage.ts';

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
  | 'integration';

/** Sets a failure apart from others of its reason, where another command mends it. */
export type Cause = 'no-verdict' | 'also-conflicts';

export type Phase = 'setup' | 'agent' | 'verify' | 'review' | 'merge';

export interface Collision {
  kind: 'out-of-scope' | 'claimed' | 'target-changed';
  path: string;
  /** The other lane, or a commit that no lane made. */
  with: string | null;
  /** `protect` names the file, so neither a claim nor accepting collisions lets it land. */
  protected?: true;
}

/** Where a task's work is. */
export interface Lane {
  /** Null once the task has landed or been dropped, as is `worktree`. */
  branch: string | null;
  worktree: string | null;
  /** The target commit that the work sits on. */
  base: string;
  /** The last checkpoint, and its tree. */
  head: string;
  tree: string;
}

export interface LogFile {
  label: string;
  file: string;
}

export interface Task extends PlannedTask {
  /** Board order. An id can be used again; a key cannot. */
  readonly key: number;
  /** Names the task's folder of evidence and its saved refs. */
  readonly record: string;
  /** The full path of the file that it came from, or `-` for stdin. */
  readonly file?: string;
  /** The task as it was added, once `lanes edit` has changed it. */
  readonly unedited?: TaskSpec;
  /** It came to the board by `lanes open`. */
  readonly byHand?: true;
  /** Patterns gained after the task was written, by `claim` or `scope: grow`. */
  readonly claimed: readonly string[];
  /** Those of `claimed` that a person gave it. */
  readonly granted?: readonly string[];
  /** The last run that took the task on. */
  readonly run: number | null;

  /** The process that works on the task now. */
  readonly owner: string | null;
  readonly phase: Phase | null;
  /** The state to go back to, while `finish` checks the lane. */
  readonly returnTo: 'open' | 'failed' | 'cancelled' | null;
  readonly cancelRequested: boolean;
  readonly activity: string | null;

  readonly lane: Lane | null;
  /** What the next admission does first with the work there is. */
  readonly onAdmission: 'continue' | 'catch-up' | 'start-over';
  readonly changes: { files: number; added: number; removed: number } | null;
  readonly collisions: readonly Collision[];
  /** The tree that passed the checks and the review. */
  readonly provenTree: string | null;
  /** More was asked after work was done, so that tree cannot be ready. `from` is null until the lane is next taken up. */
  readonly owesChange?: { from: string | null };
  /** The note on conflicts that have no markers, until it has been deleted from the lane. */
  readonly unmarkedConflicts?: string;

  /** Finished passes, and how many of them came before the present allowance. */
  readonly passes: number;
  readonly passesBefore: number;
  readonly retries: Readonly<Partial<Record<Reason, number>>>;
  readonly costUsd: number | null;
  readonly session: (Session & { agent: string }) | null;
  /** Whether the next pass continues `session`. */
  readonly resume: boolean;
  /** What went wrong last, for the next prompt. */
  readonly feedback: string | null;
  readonly notes: readonly string[];

  readonly reason: Reason | null;
  readonly cause?: Cause;
  /** The failure in words. */
  readonly detail: string | null;
  /** Why a ready lane did not land. `inTheWay` when only the user's checkout stopped it. */
  readonly refusal: { message: string; fix: string; inTheWay: boolean } | null;
  /** The commit that landed it. */
  readonly commit: string | null;
  /** As in its landing. */
  readonly rewrittenAs?: string;
  /** It is `reverted` because a person took its commit off the target. `restore` is the command that undoes that. */
  readonly lost?: { restore: string | null };
  readonly logs: readonly LogFile[];
  readonly startedAt: number | null;
  /** When it last stopped running; for ready lanes, the order of the merge queue. */
  readonly endedAt: number | null;
}

export interface Check {
  command: string;
  exitCode: number | null;
  tree: string;
  log: string;
}

export interface Review {
  agent: string;
  /** Null when the reviewer gave none, or edited the lane. */
  verdict: 'approve' | 'reject' | null;
  defects: string[];
  tree: string;
  session: string | null;
  costUsd: number | null;
  log: string;
}

/** Why a pass did not make its lane ready. */
export interface Fault {
  reason: Reason;
  cause?: Cause;
  summary: string;
  /** Output or defects that go with the summary. */
  evidence: string;
  /** Set when another pass could not mend it. */
  final?: true;
}

export interface Pass {
  pass: number;
  /** Null for a `run:` command, and for work done by hand. */
  agent: string | null;
  /** The first step that has not finished. */
  step: 'execute' | 'judge' | 'done';
  /** The run whose pass limit it counts against; null while it is interrupted. */
  run: number | null;
  startedAt: number;
  startTree: string;
  exitCode: number | null;
  session: string | null;
  /** With the review's. */
  costUsd: number | null;
  tokens: Tokens | null;
  wallSeconds: number;
  response: string;
  tree: string | null;
  commit: string | null;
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
  target: string;
  parent: string;
  commit: string;
  /** The commit that has its change in place of `commit`, after a rebase, an amend, a squash or a merge by hand. */
  rewrittenAs?: string;
  /** Its change is no longer on the target. */
  isLost?: true;
  checks: Check[];
  /** Collisions that a person accepted, or that `merge.collisions: warn` let through. */
  accepted: Collision[];
  at: number;
}

/** A worktree that Laneway made. */
export interface Folder {
  path: string;
  kind: 'lane' | 'stage';
  /** A task's key, or for a stage folder an owner's token. Null when it is free. */
  holder: number | string | null;
  /** False until it holds a complete checkout for its holder. */
  filled: boolean;
  /** Whether `setup` has prepared it for its holder. */
  prepared: boolean;
  /** The last task here and its last commit, against which what is found here is saved. */
  leftBy: { id: string; record: string; head: string } | null;
  /** A person was sent here, so it is never given to another task. */
  visited: boolean;
  /** Git's own folder for it, and the worktree config that it began with. */
  gitDir: string | null;
  config: string;
  makeMs: number;
  /** The last `setup` that ran here, the tree it ran on, and what it made. */
  setup: { run: string[]; tree: string; made: string[] } | null;
}

export interface BoardEvent {
  seq: number;
  at: number;
  /** The process that it came from. */
  pid: number;
  type: 'run' | 'state' | 'pass' | 'note' | 'warning';
  task: string | null;
  text: string;
  state?: Task['state'];
  reason?: Reason | null;
}

/** The board's single values. */
export interface Facts {
  target: string;
  /** The id of the latest run. */
  run: number;
  /** When each limited agent can be called again. */
  quota: Record<string, number>;
  /** Written before the target moves, and cleared when the move is on record. */
  landing: Landing;
  /** The processes whose lanes or candidates are at work, and so may change git's shared state. */
  watchers: string[];
  /** The stash's entries and the target's commit at the last look. */
  stash: string[];
  targetSeen: { branch: string; commit: string };
  /** The target's commit that the landings were last compared with. */
  followed: { branch: string; commit: string };
  /** The text of the `lanes.yaml` that the last lane ran under, for when that file goes missing. */
  settings: string;
}
