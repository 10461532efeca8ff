import type { CommitId } from '../../domain/ids.ts';
import type { Tip } from '../../git/commits.ts';
import type { Worktree } from '../../git/worktree.ts';
import { sideEffectsIn } from '../../pass/checkpoint.ts';
import { type CheckResult, type CommandOptions, type FailedCommand, runCheck } from '../../pass/commands.ts';
import { oneLine } from '../../support/text.ts';
import { checkOnWorker } from '../workers/remote-stage.ts';
import type { Workspace } from '../workspace.ts';
import { setUp } from '../worktrees/setup.ts';
import { onStage, type StageTask } from '../worktrees/stage.ts';

/** Checks to run on a clean checkout of a commit. It is plain JSON, so a worker can run it. */
export interface StageJob {
  task: StageTask;
  at: Tip;
  /** What `LANES_BASE` is, and the paths that differ from it. */
  base: CommitId;
  changed: readonly string[];
  checks: readonly StageCheck[];
}

export interface StageCheck {
  command: string;
  /** The name of its log. */
  name: string;
  /** True if the checks after it may be needed even though it fails. */
  mayFail?: boolean;
}

export interface StageHost {
  signal: AbortSignal;
  /** Returns the file for a log that is about to be written. */
  log(name: string, activity: string): string;
  onFlake(command: string): void;
}

/** A checkout that is set up. Ask for the job's checks in order. */
export interface Stage {
  check(check: StageCheck): Promise<CheckResult>;
  /** Returns the tracked files that the checks have changed. */
  tampered(): Promise<string[]>;
}

type Use<T> = (stage: Stage | { setupFailure: FailedCommand }) => Promise<T>;

/** Gives `use` a stage for the job, which is on a worker if the settings have workers. */
export async function withStage<T>(ws: Workspace, job: StageJob, host: StageHost, use: Use<T>): Promise<T> {
  const { workers } = ws.settings;
  return workers ? use(await checkOnWorker(ws, workers, job, host)) : withLocalStage(ws, job, host, use);
}

export function withLocalStage<T>(ws: Workspace, job: StageJob, host: StageHost, use: Use<T>): Promise<T> {
  const { task, at, base } = job;
  return onStage(ws, task, { commit: at.commit, base, signal: host.signal }, async (options, worktree) => {
    const setupFailure = await setUp(ws, options, worktree, at, () => host.log('setup', 'setup'));
    return use(setupFailure ? { setupFailure } : stageIn(ws, options, worktree, job, host));
  });
}

/** Returns the stage in a worktree that is set up for the job's commit. */
export function stageIn(
  { settings }: Workspace,
  options: CommandOptions,
  worktree: Worktree,
  { at, changed }: StageJob,
  { log, onFlake }: StageHost,
): Stage {
  const subject = { tree: at.tree, changed, retries: settings.retry.check, onFlake };
  return {
    check: ({ command, name }) => runCheck(options, command, log(name, oneLine(command)), subject),
    tampered: async () => (await sideEffectsIn(worktree, at.commit, null, { untracked: false })).tracked,
  };
}
