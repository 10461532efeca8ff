import { commandsOf, hasFailed, selectChecks } from '../../domain/checks.ts';
import { short } from '../../domain/ids.ts';
import type { TargetVerdict } from '../../domain/run.ts';
import type { Settings } from '../../domain/settings.ts';
import { isHandWork, isRunningByHand } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { changesBetween } from '../../git/changes.ts';
import type { Tip } from '../../git/commits.ts';
import type { FailedCommand } from '../../pass/commands.ts';
import { currentRun, updateRun } from '../../store/runs.ts';
import { targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { targetFailsToo, targetLog, tryCommit } from './commit-alone.ts';
import { stageResults } from './results.ts';

// `redTarget: wait`: the run keeps a verdict on the target's tip, and admits tasks only while that verdict is current.

const rulesOf = ({ verify, setup }: Settings): string => JSON.stringify([verify, setup?.run]);

function lastVerdict({ board, settings }: Workspace): TargetVerdict | undefined {
  const verdict = currentRun(board)?.target;
  return verdict?.rules === rulesOf(settings) ? verdict : undefined;
}

export async function needsTargetCheck(ws: Workspace): Promise<boolean> {
  return ws.settings.redTarget === 'wait' && lastVerdict(ws)?.commit !== (await ws.target.tip()).commit;
}

/** Runs the project's checks on the target's tip. After a landing, the stage has seen them pass already. */
export async function checkTarget(ws: Workspace, task: Task, signal: AbortSignal): Promise<void> {
  const { settings } = ws;
  const at = await ws.target.tip();
  const last = lastVerdict(ws);
  const base = currentRun(ws.board)?.lastGreen;
  const since = base && { base, changed: (await changesBetween(ws.git, base, at.commit)).map(({ path }) => path) };
  const entries = settings.verify.map((check) => ({ check }));
  const commands =
    since && last && !last.failure
      ? selectChecks(entries, since.changed, 'stage').flatMap(({ command, skipped }) => (skipped ? [] : command))
      : commandsOf(settings.verify);
  if (!last && commands.length > 0) ws.board.note(null, `Checking ${targetOf(ws)} before any task starts.`);
  const failed = commands.length > 0 ? await tryCommit(ws, { task, commands, at, since, signal }) : undefined;
  recordVerdict(ws, at, failed, rulesOf(settings));
}

function recordVerdict(ws: Workspace, at: Tip, failed: FailedCommand | undefined, rules: string): void {
  const { board } = ws;
  const where = `${targetOf(ws)} at ${short(at.commit)}`;
  const failure = failed ? { summary: `On ${where}, ${failed.summary}.`, output: failed.output } : null;
  board.transact(() => {
    const before = currentRun(board)?.target;
    if (failure && before?.failure && before.commit === at.commit && before.rules === rules) return;
    updateRun(board, () => ({
      target: { commit: at.commit, rules, failure },
      ...(!failure && { lastGreen: at.commit }),
    }));
    if (failure) {
      const waiting = 'Only a task with fixesTarget starts until that passes.';
      board.warn(
        null,
        `The target is red. ${failure.summary} ${waiting} The output is in ${targetLog(ws, at.commit)}.`,
      );
    } else if (before?.failure) board.note(null, `${where} passes its checks.`);
  });
}

/** Returns why a lane goes back to the queue, if its check failed because of `at`, a commit of the target. */
export async function waitForRedTarget(
  ws: Workspace,
  task: Task,
  command: string,
  at: Tip,
  signal: AbortSignal,
): Promise<string | undefined> {
  const isInRun = task.selection !== null && currentRun(ws.board)?.supervisor === ws.token;
  if (ws.settings.redTarget !== 'wait' || !isInRun || task.spec.fixesTarget) return undefined;
  if (isRunningByHand(task) || isHandWork(task)) return undefined;
  // The target may have begun to fail since it passed, as when a service goes down. That is worth a second look once
  // the lane has passed the check itself, or its agent has tried in vain to fix it.
  const hasFailedBefore = ws.board
    .history(task)
    .findLast(({ step }) => step === 'done')
    ?.checks.some((check) => check.command === command && hasFailed(check));
  if (task.status.is === 'landing' || hasFailedBefore) stageResults(ws).forgetPasses(command);
  const failed = await targetFailsToo(ws, task, command, at, signal);
  if (!failed) return undefined;
  // Otherwise the lane would be admitted again at once, on the word of an older verdict.
  if ((await ws.target.tip()).commit === at.commit) recordVerdict(ws, at, failed, rulesOf(ws.settings));
  return `On ${targetOf(ws)} too, ${failed.summary}, so the lane waits for the target. Its work is kept.`;
}
