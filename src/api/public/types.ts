// The published types. They import nothing, so that they compile in any project and change only when this file does.
// The compiler checks in `operations.ts` that the results still have these shapes.

export type TaskState =
  | 'todo'
  | 'running'
  | 'open'
  | 'ready'
  | 'submitted'
  | 'merged'
  | 'reverted'
  | 'done'
  | 'failed'
  | 'cancelled'
  | 'dropped';

type OneOrMore<T> = T | readonly T[];

/** A task, with the keys that it has in a task file. */
export interface TaskInput {
  id: string;
  title?: string;
  prompt?: string;
  run?: string;
  paths?: OneOrMore<string>;
  reads?: OneOrMore<string>;
  each?: OneOrMore<string>;
  verify?: OneOrMore<string | { run: string; paths?: OneOrMore<string>; at?: 'merge' }>;
  after?: OneOrMore<string>;
  readOnly?: boolean;
  fixesTarget?: boolean;
  allowEmpty?: boolean;
  agent?: string;
  model?: string;
  args?: readonly string[];
  passes?: number;
  timeout?: string;
  budget?: number;
  review?: boolean | string | { agent?: string; model?: string; args?: readonly string[] };
  scope?: 'strict' | 'grow';
  context?: {
    outcome?: string;
    facts?: OneOrMore<string>;
    constraints?: OneOrMore<string>;
    unknowns?: OneOrMore<string>;
  };
}

/** Tasks as data, or a task file or plan in any format that Laneway reads. */
export type AddRequest = { tasks: readonly TaskInput[]; defaults?: Omit<TaskInput, 'id'> } | { file: string };

export interface RunRequest {
  /** A task file or plan to add first. */
  file?: string;
  /** Runs only these tasks. */
  only?: readonly string[];
  parallel?: number;
  /** Lands lanes as they become ready. */
  merge?: boolean;
  /** Opens a pull request for each lane as it becomes ready. */
  submit?: boolean;
  /** Also lands or submits lanes that have no check. */
  allowUnverified?: boolean;
  /** The maximum cost of the run, in US dollars. */
  budget?: number;
  maxPasses?: number;
}

export interface EditRequest {
  id: string;
  prompt?: string;
  /** Each list replaces the one that the task has. */
  paths?: readonly string[];
  reads?: readonly string[];
  verify?: readonly string[];
  after?: readonly string[];
  allowEmpty?: boolean;
  budget?: number;
}

export interface MergeRequest {
  /** With neither `ids` nor `all`, the next ready lane lands. */
  ids?: readonly string[];
  all?: boolean;
  acceptCollisions?: boolean;
  allowUnverified?: boolean;
}

export interface Added {
  added: string[];
  replaced: string[];
  unchanged: string[];
  removed: string[];
  skipped: { id: string; why: string }[];
  /** These include the items of a file that were left out. */
  warnings: string[];
}

export interface Wait {
  task: string | null;
  why: string;
  path: string | null;
}

export interface Collision {
  kind: string;
  path: string;
  with: string | null;
}

export interface Preflight {
  question: string;
  answer: string;
  fix: string | null;
}

export interface Plan {
  target: string;
  parallel: number;
  /** The ids of the tasks that would run together, in order. */
  waves: string[][];
  groups: { id: string; tasks: string[] }[];
  alone: { id: string; question: string }[];
  overlaps: { a: string; b: string; path: string }[];
  blocked: { id: string; waitingOn: Wait[] }[];
  /** The pattern that holds back the most other tasks. */
  costliest: { task: string; pattern: string; blocks: number } | null;
  preflight: Preflight[];
  warnings: string[];
}

/** The keys of `Added` are there if a file was given. */
export interface Started extends Partial<Added> {
  /** The number of the run, or null if there was nothing to run. */
  run: number | null;
  tasks: string[];
  preflight?: Preflight[];
  warnings: string[];
}

/** What both a status and a report say of a task. */
export interface TaskSummary {
  id: string;
  title: string;
  /** The group, if `each` made the task. Its name can stand for its tasks in a list of ids. */
  group: string | null;
  state: TaskState;
  /** Why it failed. */
  reason: string | null;
  /** What its agent asks. Such a task is `failed` until it gets an answer. */
  question: string | null;
  detail: string | null;
  waitingOn: Wait[];
  changes: { files: number; added: number; removed: number } | null;
  commit: string | null;
  pullRequest: { number: number; url: string; checks: string; review: string } | null;
  unverified: boolean;
  passes: number;
  costUsd: number | null;
  /** The command that moves it forward, if it needs you. */
  next: string | null;
}

export interface Task extends TaskSummary {
  phase: string | null;
  paths: string[];
  collisions: readonly Collision[];
  /** Why it is ready, but could not land. */
  refusal: { message: string; fix: string } | null;
  branch: string | null;
  worktree: string | null;
}

export interface Pass {
  pass: number;
  agent: string | null;
  /** Null if it ran on the machine that has the board. */
  worker: string | null;
  checks: { command: string; exitCode: number | null; log: string | null }[];
  review: { verdict: 'approve' | 'reject' | null; defects: string[] } | null;
  fault: { summary: string; evidence: string } | null;
}

export interface TaskDetail extends Task {
  prompt: string | null;
  run: string | null;
  verify: string[];
  after: string[];
  /** What its agent said last. */
  response: string | null;
  history: Pass[];
  /** The folder with its prompts, logs and records. */
  evidence: string;
}

export interface Status {
  target: string | null;
  parallel: number;
  /** The current run, or else the last. */
  run: { id: number; status: string; costUsd: number | null; exitCode: number | null } | null;
  quota: { agent: string; until: number }[];
  /** How the target fails its checks, while tasks wait for that. */
  redTarget: string | null;
  /** The ready lanes, in the order that they land. */
  queue: string[];
  tasks: Task[];
}

export interface Waited extends Status {
  exitCode: number;
  timedOut: boolean;
}

export interface Diff {
  id: string;
  files: { path: string; added: number; removed: number; binary: boolean }[];
  /** It is left out with `stat`. */
  patch?: string;
}

export interface Queued {
  queued: string[];
  /** If this is false, the tasks wait for a call of `run`. */
  willStart: boolean;
}

export interface Merged {
  results: {
    id: string;
    outcome: 'landed' | 'submitted' | 'failed' | 'refused' | 'stopped';
    commit: string | null;
    reason: string | null;
    message: string;
    collisions: Collision[];
  }[];
  exitCode: number;
  warnings: string[];
}

export interface Stopped {
  /** With `ids`, the tasks as they are now. */
  tasks?: { id: string; state: TaskState }[];
  /** With `all`, whether a run was under way. */
  stopped?: boolean;
}

export interface Report {
  needsYou: (TaskSummary & { why: string; next: string })[];
  run: number | null;
  total: number;
  succeeded: number;
  failed: TaskSummary[];
  landed: TaskSummary[];
  ready: TaskSummary[];
  submitted: TaskSummary[];
  done: (TaskSummary & { result: string | null })[];
  unfinished: TaskSummary[];
  reverted: TaskSummary[];
  dropped: TaskSummary[];
  costUsd: number | null;
  wallSeconds: number;
  exitCode: number | null;
  warnings: string[];
}
