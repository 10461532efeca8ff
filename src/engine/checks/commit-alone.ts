import { join } from 'node:path';
import { commandsOf } from '../../domain/checks.ts';
import { type CommitId, short } from '../../domain/ids.ts';
import { isRunningByHand } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import type { Tip } from '../../git/commits.ts';
import type { FailedCommand } from '../../pass/commands.ts';
import { withLock } from '../../store/locks.ts';
import { hasCode } from '../../support/errors.ts';
import { oneLine } from '../../support/text.ts';
import { targetOf } from '../project.ts';
import { WORKERS_GONE } from '../workers/outages.ts';
import type { Workspace } from '../workspace.ts';
import { recordFlake, stageResults } from './results.ts';
import { withStage } from './stage-job.ts';

// Checks a commit without any task's change, to find out whose fault a failure is.

export interface Trial {
  /** The task that needs to know. The commands get its environment. */
  task: Task;
  commands: readonly string[];
  at: Tip;
  /** An earlier commit that passed, and what has changed since. By default nothing counts as changed. */
  since?: { base: CommitId; changed: readonly string[] };
  signal: AbortSignal;
  log?: string;
  onFlake?: (command: string) => void;
}

export type TrialFailure = FailedCommand & { isSetup: boolean };

/** Returns the first failure of `setup` or of the commands. Trials take turns, so they need only one stage. */
export async function tryCommit(ws: Workspace, trial: Trial): Promise<TrialFailure | undefined> {
  const { task, commands, at, since, signal, log = targetLog(ws, at.commit) } = trial;
  const results = stageResults(ws);
  const knownFailure = (): TrialFailure | undefined => {
    const failed = commands.map((command) => results.get(at.tree, command)?.failed).find(Boolean);
    return failed && { ...failed, isSetup: false };
  };
  const isKnown = (): boolean =>
    knownFailure() !== undefined || (commands.length > 0 && commands.every((command) => results.get(at.tree, command)));
  const onFlake = trial.onFlake ?? ((command: string): void => recordFlake(ws.board, task, command));
  const checks = commands.map((command, index) => ({ command, name: `check-${index + 1}` }));
  const job = { task, at, base: since?.base ?? at.commit, changed: since?.changed ?? [], checks };

  const run = async (): Promise<TrialFailure | undefined> => {
    // Another trial may have found the answer while this one waited.
    if (isKnown()) return knownFailure();
    return withStage(ws, job, { signal, log: () => log, onFlake }, async (stage) => {
      if ('setupFailure' in stage)
        return { ...stage.setupFailure, summary: `the setup command ${stage.setupFailure.summary}`, isSetup: true };
      // A later command may need what an earlier one builds, so those that are known to pass run too.
      for (const check of checks) {
        const result = await stage.check(check);
        results.add({ ...result, base: job.base });
        if (result.failed) break;
      }
      return knownFailure();
    });
  };
  return isKnown() ? knownFailure() : withLock(ws.board.dir, 'target', run, { signal });
}

export function targetLog({ board }: Pick<Workspace, 'board'>, commit: CommitId): string {
  return join(board.dir, 'target', `${commit}.log`);
}

/** Returns the failure, if a project check that failed for a task also fails on the target alone. */
export async function targetFailsToo(
  ws: Workspace,
  task: Task,
  command: string,
  at: Tip,
  signal: AbortSignal,
): Promise<TrialFailure | undefined> {
  const all = commandsOf(ws.settings.verify);
  if (!all.includes(command)) return undefined;
  // The check may need what those before it build.
  const commands = stageResults(ws).get(at.tree, command) ? [command] : all.slice(0, all.indexOf(command) + 1);
  try {
    return await tryCommit(ws, { task, commands, at, signal });
  } catch (error) {
    signal.throwIfAborted();
    if (hasCode(error, ...WORKERS_GONE) && !isRunningByHand(task)) throw error;
    // The task's check has failed either way, and an error here must not hide that.
    return undefined;
  }
}

export function describeRedTarget(ws: Workspace, at: Tip, failed: FailedCommand | undefined): string {
  if (!failed) return '';
  return `The target itself fails: ${targetOf(ws)} at ${short(at.commit)} does not pass \`${oneLine(failed.command, 120)}\` without this task.`;
}
