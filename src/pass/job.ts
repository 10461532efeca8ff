import { join } from 'node:path';
import type { PassProgress } from '../domain/events.ts';
import type { BranchName } from '../domain/ids.ts';
import type { Collision, Fault, Pass } from '../domain/records.ts';
import type { AgentChoice, Settings } from '../domain/settings.ts';
import type { Conversation, LiveLane, Step, Task } from '../domain/task.ts';
import type { Tip } from '../git/commits.ts';
import type { Checkpoint, LaneFolder } from './checkpoint.ts';
import type { CommandOptions } from './commands.ts';
import type { Brief } from './prompts.ts';
import type { LineCount } from './watch.ts';

/** All that one pass needs to know. It is plain JSON, so a pass can run wherever the lane's commits can be had. */
export interface PassJob {
  task: Pick<Task, 'id' | 'spec'>;
  /** Its record so far. The pass goes on from the first step whose evidence is missing. */
  pass: Pass;
  /** Its number among the passes since the last retry. */
  attempt: number;
  lane: LiveLane;
  conversation: Conversation;
  target: BranchName;
  settings: Settings;
  /** Where its prompts, logs and record go. */
  evidenceDir: string;
  /** The user's checkout and the worktrees, which no prompt may name. */
  hiddenPaths: string[];
  /** A person asked for this check, and may be editing in the lane meanwhile. */
  isByHand: boolean;
  /** Files outside the task's paths are left for the merge stage to judge. */
  anyScope: boolean;
}

/** How a pass ended, as plain JSON. One that did not finish goes on later from the record that it last reported. */
export type PassResult = { outcome: 'finished'; pass: Pass; feedback: string | null } | PassPause;

export type PassPause =
  { outcome: 'quota'; agent: string; message: string; resetAt: number | null } | { outcome: 'budget'; fault: Fault };

/** What a pass needs from the place where it runs. */
export interface PassHost extends LaneFolder {
  signal: AbortSignal;
  commandOptions(): CommandOptions;
  /** The agent as the task's own shell would find it. */
  locate(agent: AgentChoice): AgentChoice;
  hasWorktree(): boolean;
  /** Runs `setup` if the lane was given an earlier task's. Returns whether it then ran and passed. */
  renewSetup(at: Tip): Promise<boolean>;

  report(progress: PassProgress): void;
  reportCheckpoint(checkpoint: Checkpoint): void;
  /** Takes in what the lane has changed while its agent still works. Only the `tracked` files may be claimed for it. */
  reportChanges(changes: readonly LineCount[], tracked: readonly string[]): void;

  /** Claims what `scope: grow` allows, and returns the files that are still outside the task's paths. */
  checkScope(changes: readonly LineCount[]): readonly Collision[];
  reportMissingConsent(paths: readonly string[]): void;
  /** Throws when the claim is refused. */
  claim(patterns: readonly string[]): Promise<void>;
  claims(): Pick<Task, 'claimed' | 'granted'>;

  budget: Budget;
  /** When the agent can be called again, if another lane has reached its quota. */
  quotaResetsAt(agent: string): number | undefined;
}

export interface Budget {
  /** The smaller of what the task and the run may still spend, with the fault to give when that is gone. */
  remaining(): { usd: number; fault: Fault } | undefined;
  /** Waits for a share for one call. Null once a budget is spent. */
  reserve(agent: AgentChoice): Promise<BudgetShare | null>;
}

export interface BudgetShare {
  /** Undefined when there is no limit. */
  usd: number | undefined;
  /** Whether `usd` is less than what is left, because other lanes need some too. */
  isPartial: boolean;
  /** Takes the call's cost so far. */
  record(costUsd: number | null): void;
  release(): void;
}

/** Unwinds a pass that cannot go on for now. `runPass` turns it into its result. */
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
    const { task, conversation, target, settings } = this.job;
    const { claimed } = this.host.claims();
    return { ...task, claimed, notes: conversation.notes, target, base: this.lane.base, settings };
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

  /** Lists a log before it is written, so that it can be followed live. */
  log(name: string): string {
    const file = this.file(`${name}.log`);
    this.host.report({ type: 'log', log: { label: `pass ${this.job.pass.pass}: ${name}`, file } });
    return file;
  }

  throwIfAborted(): void {
    this.host.signal.throwIfAborted();
  }
}
