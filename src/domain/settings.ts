import type { BranchName } from './ids.ts';

export const HARNESSES = ['claude', 'codex', 'pi', 'gemini', 'opencode'] as const;
export type Harness = (typeof HARNESSES)[number];

/** The reviewer. Omitted keys default to the executor's values. */
export interface ReviewSpec {
  agent?: string;
  model?: string;
  args?: string[];
}

export interface TaskContext {
  outcome?: string;
  facts: string[];
  constraints: string[];
  unknowns: string[];
}

/** An entry under `verify`. It runs only for a change that touches its `paths`, and with `at` only on the stage. */
export type CheckSpec = string | { run: string; paths?: string[]; at?: 'merge' };

/** A task as its author wrote it, validated. The board stores it as JSON. */
export interface TaskSpec {
  id: string;
  /** As written, or else the first line of the prompt or command, or else the id. */
  title: string;
  prompt?: string;
  /** A shell command in place of an agent. */
  run?: string;
  /** Patterns as declared. Empty when the task declares none, and so holds everything. */
  paths: string[];
  /** Patterns for what a sparse lane needs besides its paths. */
  reads?: string[];
  verify: CheckSpec[];
  after: string[];
  agent?: string;
  model?: string;
  args?: string[];
  passes?: number;
  timeoutMs?: number;
  budget?: number;
  /** `true` asks for a review even where the project does not; `false` waives the project's. */
  review?: ReviewSpec | boolean;
  scope?: ScopeRule;
  context?: TaskContext;
  /** The task holds no path and changes no file. Its response is its result. */
  readOnly?: true;
  /** The task runs even while `redTarget: wait` holds the others back. */
  fixesTarget?: true;
  /** If it changes nothing and its checks pass, it is done instead of failed. */
  allowEmpty?: true;
  /** Set if `each` made the task. `group` is the id that was written beside `each`. */
  member?: { group: string; item: string };
}

/** A task before it is added. With `each`, a glob on the target or a list of items, it stands for a group of tasks. */
export interface WrittenTask extends TaskSpec {
  each?: string | string[];
}

type ScopeRule = 'strict' | 'grow';

/** An entry under `agents`: a shell command, or a built-in harness with its own defaults. */
export type AgentDefinition = { command: string } | { harness: Harness; bin?: string; model?: string; args?: string[] };

export type SharedRule = 'merge' | 'union' | { regenerate: string };

export const HOOKS = ['runStart', 'passStart', 'passEnd', 'laneEnd', 'merged', 'stale', 'attention', 'runEnd'] as const;
export type HookName = (typeof HOOKS)[number];

/** How many times each kind of failure is retried without a person. */
export interface RetrySettings {
  agent: number;
  timeout: number;
  setup: number;
  collision: number;
  conflict: number;
  integration: number;
  check: number;
  quota: 'wait' | 'stop';
  /** The maximum total time that one run waits for one agent's quota. */
  quotaLimitMs: number;
}

export type SandboxLevel = 'repo' | 'strict';

export interface SandboxSettings {
  level: SandboxLevel;
  /** Absolute paths that commands may also write. */
  write: string[];
  /** Absolute paths that commands may not read. */
  hide: string[];
  /** The user's own wrapper, in place of bubblewrap. */
  command?: string;
}

export const MERGE_METHODS = ['fast-forward', 'squash', 'merge', 'rebase'] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

/** Whatever is left out is read from the remote's address. */
export interface ForgeSettings {
  kind?: 'github' | 'gitea';
  /** The forge's web address, with no path to the repository. */
  url?: string;
  /** In the form `owner/name`. */
  repo?: string;
}

export interface WorkerSettings {
  /** The Temporal server, as `host:port`. */
  temporal: string;
  queue: string;
  /** How long a worker may be silent before its job goes to another. */
  timeoutMs: number;
}

/** `lanes.yaml`, validated and with its defaults filled in. */
export interface Settings {
  target?: BranchName;
  /** The name of a git remote. It is set whenever `land`, `holds` or `workers` needs one. */
  remote?: string;
  /** With `push` or `pr`, the target is the remote's branch. */
  land: 'local' | 'push' | 'pr';
  forge: ForgeSettings;
  /** A colleague's open pull request holds its files if it was updated within this time. */
  holdsMs?: number;
  agent: string;
  model?: string;
  agents: Record<string, AgentDefinition>;
  verify: CheckSpec[];
  redTarget: 'continue' | 'wait';
  setup?: { run: string[]; inputs: string[] };
  /** Variables for every command, before `$LANES_*` are filled in. */
  env: Record<string, string>;
  /** Patterns that only a task which declared them may change. */
  protect: string[];
  /** Absent when the sandbox is off. */
  sandbox?: SandboxSettings;
  parallel: number;
  limits: Record<string, number>;
  passes: number;
  stale: number;
  timeoutMs: number;
  /** How long an agent may print nothing. */
  silenceMs: number;
  /** How long an agent may keep running after it has reported its result. */
  lingerMs: number;
  budget?: number;
  review?: ReviewSpec;
  retry: RetrySettings;
  scope: ScopeRule;
  preflight: 'default' | 'strict';
  /** Keyed by path pattern. */
  shared: Record<string, SharedRule>;
  merge: {
    strategy: 'squash' | 'merge';
    collisions: 'hold' | 'warn';
    depth: number;
    message: string;
    stage: 'fresh' | 'reuse';
    recheck: boolean;
  };
  /** With `sparse`, lanes are sparse, and it lists the folders that each of them needs. */
  worktrees: { dir?: string; keep: string[]; sparse?: string[] };
  /** Absent when passes and checks run on this machine. */
  workers?: WorkerSettings;
  hooks: Partial<Record<HookName, string[]>>;
  notify: 'bell' | 'desktop' | 'off';
  keepAwake: boolean;
  /** How long `clean` keeps saved refs and logs. */
  retainMs: number;
  /** Records which pre-flight settings the file sets explicitly. */
  written: { parallel: boolean; limits: boolean; retry: boolean };
  /** The file that the settings were read from, and its text. Absent for the default settings. */
  source?: { name: string; text: string };
}

/** An agent as a lane runs it, with the task's, the definition's and the project's choices combined. */
export type AgentChoice = { name: string; model?: string; args: string[] } & (
  | { command: string }
  | { harness: Harness; bin: string }
);

export const SETTINGS_FILE = 'lanes.yaml';
export const DEFAULT_REMOTE = 'origin';
export const DEFAULT_WORKERS = { queue: 'lanes', timeoutMs: 30_000 };
export const SERVER_ADDRESS = /^([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}$/;
export const QUEUE_NAME = /^\w[\w.-]{0,99}$/;
