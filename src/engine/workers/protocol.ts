import type { PassProgress } from '../../domain/events.ts';
import type { RefName } from '../../domain/ids.ts';
import type { Collision, Fault } from '../../domain/records.ts';
import type { AgentChoice, Settings } from '../../domain/settings.ts';
import type { Position, Task } from '../../domain/task.ts';
import type { CheckResult, FailedCommand } from '../../pass/commands.ts';
import type { Budget, BudgetShare, PassJob, PassResult } from '../../pass/job.ts';
import type { LineCount } from '../../pass/watch.ts';
import type { BoardEvent } from '../../store/records.ts';
import type { LanesError } from '../../support/errors.ts';
import type { StageJob } from '../checks/stage-job.ts';

// What a coordinator, the process that has the board, and a worker send each other. The coordinator starts a job as an
// activity. While that runs, the worker sends batches of calls back as activities on the coordinator's own queue.

/** A digest of the sources, set by the build. Both sides must have the same, so nothing here needs a version. */
declare const BUILD_ID: string;

export const buildId = (): string => BUILD_ID;

/** How long a cancelled job has to save its work. What it pushes later is taken when its lane next starts. */
export const CANCEL_GRACE_MS = 10_000;

/** Checks have a queue of their own, because a pass may wait for one while it takes up a slot. */
export const checksQueue = (queue: string): string => `${queue}/checks`;
/** No job is sent here. A worker is therefore always asking for one, which shows that it is alive even when it is full. */
export const presenceQueue = (queue: string): string => `${queue}/presence`;
/** The queue of one worker or one coordinator. */
export const ownQueue = (queue: string, name: string): string => `${queue}/@${name}`;

/** These settings describe a machine or may hold secrets, so a worker takes them from its own `lanes.yaml`. */
type OwnKey = 'target' | 'remote' | 'land' | 'forge' | 'env' | 'agents' | 'sandbox' | 'workers' | 'source';

type SentSettings = Omit<Settings, OwnKey> & { envNames: string[]; hasSandbox: boolean };

export function settingsToSend(settings: Settings): SentSettings {
  const { target, remote, land, forge, env, agents, sandbox, workers, source, ...rules } = settings;
  const { passStart, passEnd } = settings.hooks;
  return { ...rules, hooks: { passStart, passEnd }, envNames: Object.keys(env), hasSandbox: sandbox !== undefined };
}

export interface PassRequest {
  kind: 'pass';
  job: Omit<PassJob, 'settings' | 'target' | 'hiddenPaths' | 'evidenceDir'>;
}

export interface StageRequest {
  kind: 'stage';
  job: Omit<StageJob, 'changed'>;
}

export type Job<Request = PassRequest | StageRequest> = Request & {
  build: string;
  /** Names this attempt. The coordinator refuses its calls once it has given the attempt up. */
  lease: string;
  replyQueue: string;
  timeoutMs: number;
  task: Pick<Task, 'id' | 'record'>;
  settings: SentSettings;
  /** The refs on the remote that have the job's commits, and the one to which the worker pushes its work. */
  refs: { input: RefName[]; output: RefName };
  /** The coordinator's folder for the job's logs. */
  logsDir: string;
};

export type PassOutcome = PassResult | { outcome: 'failed'; fault: Fault };

export type StageOutcome =
  { setupFailure: FailedCommand } | { results: Record<string, CheckResult>; tampered: string[] };

/** `gaveUp` is a sentence that names the worker and its reason. */
export type JobResult<Outcome> = { outcome: Outcome } | { gaveUp: string };

export interface FilePiece {
  /** The file's path under the job's logs. */
  name: string;
  text: string;
  isAppended: boolean;
}

/** Whatever a command printed is a field of an object, so that it can be masked by the field's name. */
export interface JobCalls {
  begin(worker: string): void;
  tell(event: Pick<BoardEvent, 'type' | 'text'>): void;
  warnOnce(warning: { text: string }): void;
  write(piece: FilePiece): void;
  flake(command: string): void;
}

export interface PassCalls extends JobCalls {
  report(progress: PassProgress): void;
  /** The worker has pushed `head` by now. */
  checkpoint(position: Pick<Position, 'base' | 'head'>): Promise<void>;
  reportChanges(changes: readonly LineCount[], tracked: readonly string[]): void;
  reportMissingConsent(paths: readonly string[]): void;
  /** These two are about the last checkpoint's changes, which the coordinator has from git. */
  checkScope(): Promise<readonly Collision[]>;
  mustWaitForPaths(isAboutChanges: boolean): Promise<string | undefined>;
  mustWaitForTarget(command: string): Promise<string | undefined>;
  /** Returns the refusal, if there is one. */
  claim(patterns: readonly string[]): Promise<Pick<LanesError, 'code' | 'facts'> | undefined>;
  /** A pass has one share of the budget at a time. Only the kind of agent is sent, since its command may hold a key. */
  reserve(agent: AgentChoice): Promise<Pick<BudgetShare, 'usd' | 'isPartial'> | null>;
  spend(costUsd: number | null): void;
  release(): void;
}

export interface StageCalls extends JobCalls {
  log(name: string, activity: string): void;
}

/** What a pass reads without asking. Every reply has it. */
export interface PassFacts extends Pick<Task, 'claimed' | 'granted'> {
  remaining: ReturnType<Budget['remaining']>;
  quotaResets: Record<string, number>;
}

export interface Batch {
  lease: string;
  calls: [name: string, ...args: unknown[]][];
}

/** `answer` belongs to the batch's last call. `serial` orders the replies. Null means that the lease has ended. */
export type Reply = { answer?: unknown; serial: number; facts?: PassFacts } | null;
