import type { Session } from '../support/usage.ts';
import type { BranchName, CommitId, TreeId } from './ids.ts';
import type { PathSet } from './paths/path-set.ts';
import type { Submission } from './pull-request.ts';
import type { Cause, Collision, Flake, Landing, Pass, Reason } from './records.ts';
import type { TaskSpec } from './settings.ts';

// A task as the board stores it. An incompatible change to this type needs a migration in store/.

export interface Task {
  /** The task's position on the board. An id can be reused, but a key cannot. */
  readonly key: number;
  readonly id: string;
  /** Names the task's folder of evidence and its saved refs. */
  readonly record: string;
  readonly spec: TaskSpec;
  readonly origin: Origin;

  /** The declared and claimed paths, resolved against the target. */
  readonly pathSet: PathSet;
  /** Patterns that were added later, by `claim` or `scope: grow`. */
  readonly claimed: readonly string[];
  /** The patterns in `claimed` that a person granted. */
  readonly granted: readonly string[];

  /** The last run that selected the task. `selection` says what the latest run should do with it. */
  readonly run: number | null;
  readonly selection: Selection | null;

  readonly status: Status;
  /** The number of leases that have been granted on the task. */
  readonly leases: number;
  readonly lane: Lane | null;
  /** Set once the lane has been on its way to a pull request. */
  readonly submission?: Submission;
  readonly progress: Progress;
  readonly conversation: Conversation;
  /** The version that a person has marked as read. */
  readonly lastRead?: Version;
  /** A person's comments on the change, until they are sent to its agent. */
  readonly comments?: readonly Comment[];
  readonly logs: readonly LogFile[];
  readonly startedAt: number | null;
  /** When the task last stopped running. This orders the merge queue. */
  readonly endedAt: number | null;
}

export type Status =
  Todo | Running | Open | Ready | Merging | Unsettled | Merged | Reverting | Reverted | Done | Failed | Stopped;

/** An idle task has a lease only while a process creates or removes its folder or its branch. */
interface Idle {
  lease?: Lease;
  /** The serial of the lease that left the task in this status, until the `attention` hook has been told. */
  unannounced?: number;
}

export interface Todo extends Idle {
  is: 'todo';
  /** The agent whose quota the task waits for. This may be the reviewer. */
  parkedOn?: string;
  /** Set when the task was interrupted after its checks had passed. */
  proof?: Proof;
}

export interface Running {
  is: 'running';
  lease: Lease;
  /** Set when a person opened or finished the lane. The task returns to this status if it is interrupted. */
  returnTo?: Open | Failed | Stopped;
  step: Step;
  activity: string | null;
  stopRequested?: true;
  /** Set if the stop hands the lane to a person, so that it keeps its paths. */
  thenOpen?: true;
  /** Guidance that came during the pass, which must start again to take it in. */
  told?: readonly string[];
  /** The claims that were refused because another lane held the paths. The lane waits for them when its agent stops. */
  refused?: readonly Claim[];
  proof?: Proof;
}

export interface Claim {
  patterns: readonly string[];
  paths: PathSet;
}

export interface Open extends Idle {
  is: 'open';
  /** Why the last `finish` failed. */
  detail?: string;
}

/** A lane that has its proof. It is `submitted` while its pull request is open and has all of its work. */
export interface Ready extends Idle {
  is: 'ready' | 'submitted';
  proof: Proof;
  refusal?: LandingRefusal;
}

export interface Merging {
  is: 'landing';
  lease: Lease;
  proof: Proof;
  activity: string | null;
  stopRequested?: true;
  isSubmitted?: true;
  /** Written before the target moves, so that a crash cannot land the task twice. */
  intent?: Landing;
}

/** The target may or may not have moved. Nothing else happens to the task until git can tell which. */
export interface Unsettled {
  is: 'unsettled';
  lease?: never;
  intent: Landing;
  returnTo: Ready | Merged;
}

export interface Merged extends Idle {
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

export interface Reverted extends Idle {
  is: 'reverted';
  landed: Landed;
  /** Set when a person removed the task's commit from the target. `restore` is the command that brings it back. */
  lost?: { restore: string | null; detail: string };
}

/** A read-only task that has its result. */
export interface Done extends Idle {
  is: 'done';
}

export interface Failed extends Idle {
  is: 'failed';
  failure: Failure;
  /** A lane that failed in the merge stage has still passed its own checks. */
  proof?: Proof;
}

export interface Stopped extends Idle {
  is: 'cancelled' | 'dropped';
}

/** The right to work on a task. Every write must present the lease, so a replaced holder cannot change anything. */
export interface Lease {
  /** The token of the process that holds the lease. */
  owner: string;
  serial: number;
}

/** The lane is committed before the `setup` step, so only the agent's later changes count as its work. */
export type Step = 'prepare' | 'setup' | 'agent' | 'verify' | 'review';

/** The tree that passed the checks and the review. An edit, a retry or a checkpoint of another tree invalidates it. */
export interface Proof {
  tree: TreeId;
  /** Set when every check was skipped, because the change touches none of their paths. */
  unverified?: true;
}

export interface Failure {
  reason: Reason;
  cause?: Cause;
  question?: string;
  detail: string;
}

/** Why a ready lane did not land. `inTheWay` is set when only the user's checkout stopped it. */
export interface LandingRefusal {
  message: string;
  fix: string;
  inTheWay: boolean;
  /** Set when the remote or the forge did not answer. A run tries again once it does. */
  outage?: true;
  /** Set when the forge has said how long to stay away. */
  retryAt?: number;
}

export type Landed = Pick<Landing, 'commit' | 'rewrittenAs' | 'failure'>;

export interface Origin {
  /** The full path of the task's file, or `-` for stdin. */
  file?: string;
  /** The name of the plan that the file holds, if other plans use the same ids. */
  plan?: string;
  /** The spec as it was first added. Set once `lanes edit` has changed it. */
  unedited?: TaskSpec;
  /** Set when `lanes open` created the task. */
  byHand?: true;
}

/** What a run was asked to do with a task. */
export interface Selection {
  merge: boolean;
  submit?: boolean;
  allowUnverified: boolean;
}

/** A lane's last checkpoint, and the commit of the target that it is based on. */
export interface Position {
  base: CommitId;
  head: CommitId;
  tree: TreeId;
}

/** Where a task's work is. */
export interface Lane extends Position {
  /** Null once the task is finished. */
  branch: BranchName | null;
  /** Also null while the lane is queued, and has left its folder to other lanes. `formerFolder` is that folder. */
  worktree: string | null;
  formerFolder?: string;
  /** The paths that the lane has stopped to wait for, and its base at that time. */
  awaited?: { patterns: readonly string[]; base: CommitId };
  changes: ChangeSize | null;
  collisions: readonly Collision[];
  /** What happens to the existing work when the lane next starts. */
  start: 'continue' | 'catch-up' | 'start-over';
  /**
   * Set when the task asks for more than was done, so the tree `from` cannot become ready. `from` is null until the
   * lane resumes.
   */
  needsChange?: { from: TreeId | null };
  /** The text of the note that lists conflicts without markers. Cleared when the note is deleted from the lane. */
  unmarkedConflicts?: string;
}

export type LiveLane = Lane & { branch: BranchName };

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
  /** How often each check failed and then passed, in the lane or on a stage that was checked for this task. */
  flakes?: readonly Flake[];
  /** Set while a pass is due because of the pull request, although the last one passed. */
  isSentBack?: true;
}

export interface Conversation {
  /** `worker` names the machine that has the conversation, if it is not this one. */
  session: (Session & { agent: string; worker?: string }) | null;
  /** Whether the next pass continues `session`. */
  resume: boolean;
  /** What went wrong last, for the next prompt. */
  feedback: string | null;
  /** Guidance from the user. */
  notes: readonly string[];
  answers?: readonly Answer[];
  /** What happened while the agent was interrupted or waiting, for its prompts until the work is proved. */
  news?: readonly string[];
}

/** `answer` is null if the task was retried without one. */
export interface Answer {
  question: string;
  answer: string | null;
}

/** A lane's files at one moment, and the commit of the target that they were based on. */
export interface Version {
  base: CommitId;
  tree: TreeId;
}

export interface Comment {
  /** Null for a comment on the whole change. */
  path: string | null;
  /** Null for a comment on a whole file. The number of a removed line is the one that it had. */
  line: { number: number; code: string; isRemoved: boolean } | null;
  text: string;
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

/** Returns a form of the id that is safe in refs and file names: letters, digits, `-`, `_` and single inner dots. */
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
