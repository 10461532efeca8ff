import type { Session } from '../support/usage.ts';
import type { BranchName, CommitId, TreeId } from './ids.ts';
import type { PathSet } from './paths/path-set.ts';
import type { Cause, Collision, Landing, Pass, Reason } from './records.ts';
import type { TaskSpec } from './settings.ts';

// A task as the board stores it. A change that older boards cannot be read under needs a migration in store/.

export interface Task {
  /** The order on the board. An id can be used again, and a key cannot. */
  readonly key: number;
  readonly id: string;
  /** Names the task's folder of evidence and its saved refs. */
  readonly record: string;
  readonly spec: TaskSpec;
  readonly origin: Origin;

  /** What it declared and claimed, resolved against the target. */
  readonly pathSet: PathSet;
  /** Patterns gained after the task was written, by `claim` or `scope: grow`. */
  readonly claimed: readonly string[];
  /** Those of `claimed` that a person gave it. */
  readonly granted: readonly string[];

  /** The last run that took the task on, and what the latest run is to do with it. */
  readonly run: number | null;
  readonly selection: Selection | null;

  readonly status: Status;
  /** How many leases have been granted on it. */
  readonly leases: number;
  readonly lane: Lane | null;
  readonly progress: Progress;
  readonly conversation: Conversation;
  readonly logs: readonly LogFile[];
  readonly startedAt: number | null;
  /** When it last stopped running. For ready lanes, this is the order of the merge queue. */
  readonly endedAt: number | null;
}

export type Status =
  Todo | Running | Open | Ready | Merging | Unsettled | Merged | Reverting | Reverted | Failed | Stopped;

/** A task at rest has a lease only while a process makes or removes its folder or its branch. */
interface AtRest {
  lease?: Lease;
}

export interface Todo extends AtRest {
  is: 'todo';
  /** The agent whose quota it waits for, which may be the reviewer. */
  parkedOn?: string;
  /** Set when it was interrupted after its checks had passed. */
  proof?: Proof;
}

export interface Running {
  is: 'running';
  lease: Lease;
  /** Set when a person opened or finished the lane: the status that an interruption goes back to. */
  returnTo?: Open | Failed | Stopped;
  step: Step;
  activity: string | null;
  stopRequested?: true;
  proof?: Proof;
}

export interface Open extends AtRest {
  is: 'open';
  /** Why its last `finish` failed. */
  detail?: string;
}

export interface Ready extends AtRest {
  is: 'ready';
  proof: Proof;
  refusal?: LandingRefusal;
}

export interface Merging {
  is: 'landing';
  lease: Lease;
  proof: Proof;
  activity: string | null;
  stopRequested?: true;
  /** Written before the target moves, so that a crash cannot land the task twice. */
  intent?: Landing;
}

/** The target may have moved, and only git can say. Until it does, nothing else happens to the task. */
export interface Unsettled {
  is: 'unsettled';
  lease?: never;
  intent: Landing;
  returnTo: Ready | Merged;
}

export interface Merged extends AtRest {
  is: 'merged';
  landed: Landed;
}

export interface Reverting {
  is: 'reverting';
  lease: Lease;
  landed: Landed;
  activity: string | null;
  intent?: Landing;
}

export interface Reverted extends AtRest {
  is: 'reverted';
  landed: Landed;
  /** Set when a person took its commit off the target. `restore` is the command that undoes that. */
  lost?: { restore: string | null; detail: string };
}

export interface Failed extends AtRest {
  is: 'failed';
  failure: Failure;
  /** A lane that failed in the merge stage has still passed its own checks. */
  proof?: Proof;
}

export interface Stopped extends AtRest {
  is: 'cancelled' | 'dropped';
}

/** The right to work on a task. Each write of its holder shows it, so a holder that was replaced changes nothing. */
export interface Lease {
  /** The token of the process that holds it. */
  owner: string;
  serial: number;
}

/** From `setup` on the lane is committed, so only what the agent changes counts as its work. */
export type Step = 'prepare' | 'setup' | 'agent' | 'verify' | 'review';

/** The tree that passed the checks and the review. A checkpoint of another tree, an edit or a retry takes it away. */
export interface Proof {
  tree: TreeId;
}

export interface Failure {
  reason: Reason;
  cause?: Cause;
  detail: string;
}

/** Why a ready lane did not land. `inTheWay` is set when only the user's checkout stopped it. */
export interface LandingRefusal {
  message: string;
  fix: string;
  inTheWay: boolean;
}

export type Landed = Pick<Landing, 'commit' | 'rewrittenAs'>;

export interface Origin {
  /** The full path of the file that it came from, or `-` for stdin. */
  file?: string;
  /** The task as it was added, once `lanes edit` has changed it. */
  unedited?: TaskSpec;
  /** It came to the board by `lanes open`. */
  byHand?: true;
}

/** How a run took a task on. */
export interface Selection {
  merge: boolean;
  allowUnverified: boolean;
}

/** The last checkpoint of a lane, and the commit of the target that it sits on. */
export interface Position {
  base: CommitId;
  head: CommitId;
  tree: TreeId;
}

/** Where a task's work is. */
export interface Lane extends Position {
  /** Both are null once the task has landed or been dropped. */
  branch: BranchName | null;
  worktree: string | null;
  changes: ChangeSize | null;
  collisions: readonly Collision[];
  /** What the next start does first with the work that is there. */
  start: 'continue' | 'catch-up' | 'start-over';
  /** More was asked after work was done, so the tree `from` cannot be ready. That is null until the lane resumes. */
  needsChange?: { from: TreeId | null };
  /** The note on conflicts that have no markers, until it has been deleted from the lane. */
  unmarkedConflicts?: string;
}

export type LiveLane = Lane & { branch: BranchName; worktree: string };

export interface ChangeSize {
  files: number;
  added: number;
  removed: number;
}

export interface Progress {
  /** Finished passes, and how many of them came before the last retry. */
  passes: number;
  passesBefore: number;
  /** The pass that has begun and not finished. */
  current: Pass | null;
  /** Automatic retries since a person last retried it. */
  retries: Readonly<Partial<Record<Reason, number>>>;
  costUsd: number | null;
}

export interface Conversation {
  session: (Session & { agent: string }) | null;
  /** Whether the next pass continues `session`. */
  resume: boolean;
  /** What went wrong last, for the next prompt. */
  feedback: string | null;
  /** Guidance from the user. */
  notes: readonly string[];
}

export interface LogFile {
  label: string;
  file: string;
}

export type NewTask = Pick<Task, 'key' | 'record' | 'spec' | 'pathSet' | 'origin'>;

export function newTask(fields: NewTask): Task {
  return {
    ...fields,
    id: fields.spec.id,
    claimed: [],
    granted: [],
    run: null,
    selection: null,
    status: { is: 'todo' },
    leases: 0,
    lane: null,
    progress: { passes: 0, passesBefore: 0, current: null, retries: {}, costUsd: null },
    conversation: { session: null, resume: false, feedback: null, notes: [] },
    logs: [],
    startedAt: null,
    endedAt: null,
  };
}

/** An id as part of a ref or a file name: letters, digits, `-`, `_` and single dots inside. */
export function safeNameOf(id: string): string {
  const safe = id.normalize('NFC').replace(/[^\p{L}\p{N}\p{M}_.-]+|\.{2,}/gu, '-');
  return (
    [...safe]
      .slice(0, 48)
      .join('')
      .replace(/^[.-]+|\.+$/g, '')
      .replace(/\.lock$/, '-lock') || 'task'
  );
}
