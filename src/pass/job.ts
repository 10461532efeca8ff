import { join } from 'node:path';
import type { PassProgress } from '../domain/events.ts';
import type { RefName } from '../domain/ids.ts';
import type { Collision, Fault, Pass } from '../domain/records.ts';
import type { AgentChoice, Settings } from '../domain/settings.ts';
import type { Conversation, LiveLane, Step, Task } from '../domain/task.ts';
import type { Tip } from '../git/commits.ts';
import type { Checkpoint, LaneFolder } from './checkpoint.ts';
import type { CommandOptions } from './commands.ts';
import type { Background, Brief } from './prompts.ts';
import type { LineCount } from './watch.ts';

/** The input of one pass. It is plain JSON, so a pass can run anywhere that has the lane's commits. */
export interface PassJob {
  task: Pick<Task, 'id' | 'spec'>;
  /** The pass's record so far. The pass resumes at the first step that has no evidence. */
  pass: Pass;
  /** The pass's number, counted from the last retry. */
  attempt: number;
  lane: LiveLane;
  conversation: Conversation;
  background: Background;
  target: RefName;
  settings: Settings;
  /** The folder for the pass's prompts, logs and record. */
  evidenceDir: string;
  /** The user's checkout and the worktrees, which no prompt may name. */
  hiddenPaths: string[];
  /** True if a person asked for this check. They may be editing the lane while it runs. */
  isByHand: boolean;
  /** Leaves files outside the task's paths for the merge stage to check. */
  anyScope: boolean;
  /** A pass that changes no file is then judged by its checks. */
  mayBeEmpty: boolean;
}

/** How a pass ended, as plain JSON. A paused pass resumes later from the record that it last reported. */
export type PassResult = { outcome: 'finished'; pass: Pass; feedback: string | null } | PassPause;

export type PassPause =
  | { outcome: 'quota'; agent: string; message: string; resetAt: number | null }
  | { outcome: 'budget'; fault: Fault }
  /** The lane waits for another lane's paths, or for a red target, and then catches up. */
  | { outcome: 'wait'; why: string };

/** The services that a pass needs from the process that runs it. */
export type PassHost = FolderHost & BoardHost;

/** What a pass needs of the machine that it runs on. */
export interface FolderHost extends LaneFolder {
  signal: AbortSignal;
  /** The user's checkout, for the agent settings that git does not track. */
  checkout: string;
  commandOptions(): CommandOptions;
  /** Resolves the agent's program on the PATH of the shell that requested the task. */
  locate(agent: AgentChoice): AgentChoice;
  hasWorktree(): boolean;
  /** Runs `setup` if it has not passed in this folder yet. */
  finishSetup(at: Tip): Promise<Fault | null>;
  /** Runs `setup` if the lane reused an earlier one, or was sparse for it. Returns true if it ran and passed. */
  renewSetup(at: Tip): Promise<boolean>;
}

/** What a pass tells the board and asks of it. The board may be on another machine. */
export interface BoardHost {
  report(progress: PassProgress): void;
  /** Warns about something that is not specific to this lane, unless the run has done so already. */
  warnOnce(text: string): void;
  reportCheckpoint(checkpoint: Checkpoint): void;
  /** Records the lane's changes while its agent is still working. Only the `tracked` files may be claimed. */
  reportChanges(changes: readonly LineCount[], tracked: readonly string[]): void;

  /** Claims what `scope: grow` allows, and returns the files that are still outside the task's paths. */
  checkScope(changes: readonly LineCount[]): Promise<readonly Collision[]>;
  /** Returns why the lane must wait, if its agent was refused a path or if one of these files is another lane's. */
  mustWaitForPaths(changes?: readonly LineCount[]): Promise<string | undefined>;
  /** Returns why the lane must wait, if the target fails this check too and the settings say to wait for that. */
  mustWaitForTarget(command: string): Promise<string | undefined>;
  reportFlake(command: string): void;
  reportMissingConsent(paths: readonly string[]): void;
  /** Throws when the claim is refused. */
  claim(patterns: readonly string[]): Promise<void>;
  claims(): Pick<Task, 'claimed' | 'granted'>;

  budget: Budget;
  /** Returns when the agent can be called again, if another lane has used up its quota. */
  quotaResetsAt(agent: string): number | undefined;
}

export interface Budget {
  /** Returns the smaller of the task's and the run's remaining budgets, with the fault to report when it runs out. */
  remaining(): { usd: number; fault: Fault } | undefined;
  /** Waits for a share of the budget for one call. Returns null if a budget is spent. */
  reserve(agent: AgentChoice): Promise<BudgetShare | null>;
}

export interface BudgetShare {
  /** Undefined when there is no limit. */
  usd: number | undefined;
  /** True if `usd` is less than the remaining budget, because other lanes need some too. */
  isPartial: boolean;
  /** Records the call's total cost so far. */
  record(costUsd: number | null): void;
  release(): void;
}

/** Thrown when a pass must pause. `runPass` catches it and returns the pause as its result. */
export class PassPaused extends Error {
  constructor(readonly pause: PassPause) {
    super(pause.outcome);
  }
}

/** A job and its host, with what changes while the pass runs. */
export class ActivePass {
  lane: LiveLane;
  /** The record as it was last reported. */
  saved: Pass;

  constructor(
    readonly job: PassJob,
    readonly host: PassHost,
  ) {
    this.lane = job.lane;
    this.saved = job.pass;
  }

  get brief(): Brief {
    const { task, conversation, background, settings } = this.job;
    const { claimed } = this.host.claims();
    return { ...task, claimed, conversation, ...background, base: this.lane.base, settings };
  }

  save(pass: Pass): Pass {
    this.host.report({ type: 'pass-saved', pass });
    this.saved = pass;
    return pass;
  }

  enter(step: Step, activity?: string): void {
    this.host.report({ type: 'step', step, activity });
  }

  file(name: string): string {
    return join(this.job.evidenceDir, name);
  }

  /** Registers a log before it is written, so that it can be followed live, and returns its path. */
  log(name: string): string {
    const file = this.file(`${name}.log`);
    this.host.report({ type: 'log', log: { label: `pass ${this.job.pass.pass}: ${name}`, file } });
    return file;
  }

  /** Pauses the pass if there is a reason to wait. No agent is called meanwhile, and no pass is used up. */
  waitIf(why: string | undefined): void {
    if (why) throw new PassPaused({ outcome: 'wait', why });
  }

  throwIfAborted(): void {
    this.host.signal.throwIfAborted();
  }
}
