import { hasFailed } from '../../domain/checks.ts';
import type { Fault, Pass } from '../../domain/records.ts';
import { limitReached } from '../../domain/run.ts';
import { isTold, laneOf } from '../../domain/state.ts';
import { checksOnlyPass, nextMove } from '../../domain/stop-rules.ts';
import type { Task } from '../../domain/task.ts';
import type { Tip } from '../../git/commits.ts';
import { pauseForKnownQuota } from '../../pass/agent-calls.ts';
import { undoSideEffects } from '../../pass/checkpoint.ts';
import type { PassResult } from '../../pass/job.ts';
import { feedbackOf, taskContext } from '../../pass/prompts.ts';
import { runPass } from '../../pass/run-pass.ts';
import { widenLane } from '../../pass/sparse-lane.ts';
import type { Board, LeasedTask } from '../../store/board.ts';
import { evidenceFile } from '../../store/board.ts';
import { currentRun, parkedAgents, updateRun } from '../../store/runs.ts';
import { watchBoard } from '../../store/watch.ts';
import { hasCode, isAbortBy, isBug, LanesError, messageOf } from '../../support/errors.ts';
import { isDiskFailure, writePrivate } from '../../support/files.ts';
import { isOutOfHandles } from '../../support/handles.ts';
import { oneLine } from '../../support/text.ts';
import { describeRedTarget, targetFailsToo } from '../checks/commit-alone.ts';
import { CONTEXT_FILE, withPorts } from '../environment/commands.ts';
import type { Project } from '../project.ts';
import { withSharedStateWatch } from '../shared-state/watch.ts';
import { WORKERS_GONE } from '../workers/outages.ts';
import type { PassOutcome } from '../workers/protocol.ts';
import { RemoteLane, takeUnreportedWork } from '../workers/remote-lane.ts';
import type { Workspace } from '../workspace.ts';
import { type LaneEnd, recordEnd } from './end-lane.ts';
import { openWorktree } from './folder.ts';
import { laneFolder } from './folder-host.ts';
import { LaneBudget } from './limits.ts';
import type { LaneRun } from './pass-host.ts';
import { backgroundOf, baseOf, commitLane, passHost, passJob } from './pass-host.ts';
import { resumeByHand, resumeLane } from './prepare.ts';

/** Why a lane is started: to run the task's passes, to check work done by hand, or for a person to work in. */
export type LaneGoal = { kind: 'passes' } | { kind: 'check'; anyScope: boolean } | { kind: 'open' };

/** Returns true for an error after which nothing can be recorded or no lane can work, so that the whole run must end. */
export function isFatal(error: unknown): boolean {
  return (
    isDiskFailure(error) || isOutOfHandles(error) || hasCode(error, 'board-unavailable', 'lease-lost', ...WORKERS_GONE)
  );
}

/** Works on a `running` task until it leaves that state. Throws only fatal errors. */
export async function runLane(ws: Workspace, held: LeasedTask, goal: LaneGoal, signal: AbortSignal): Promise<void> {
  const onError = (error: unknown): Promise<LaneEnd> => endAfterError(ws, held, error, signal);
  const inWorktree = async (port: number): Promise<void> => {
    const { worktree, tip, isNew } = await openWorktree(ws, held, signal);
    const run = { ws, held, worktree, port, signal };
    const end = await work(run, goal, isNew ? null : tip).catch(onError);
    if (end.outcome === 'quota' || end.outcome === 'budget' || end.outcome === 'wait') await keepWork(ws, held);
    await recordEnd(ws, held, end, run);
  };

  try {
    const settings = ws.settings.source?.text;
    if (settings !== ws.board.fact('settings')) ws.board.setFact('settings', settings);
    await withSharedStateWatch(ws, () => withPorts(ws, inWorktree));
  } catch (error) {
    // An error after the lane has ended belongs to the run, not to the task.
    if (!held.isHeld) throw error;
    await recordEnd(ws, held, await onError(error));
  }
}

/** `tip` is the target's tip for an existing lane, and null for a new one. */
async function work(run: LaneRun, goal: LaneGoal, tip: Tip | null): Promise<LaneEnd> {
  const { ws, held } = run;
  const { workers } = ws.settings;
  const remote = goal.kind === 'passes' && workers ? new RemoteLane(run, workers) : undefined;
  await (remote ? remote.settle() : takeUnreportedWork(run));
  if (tip && goal.kind === 'passes') await resumeLane(run, tip);
  else if (tip) await resumeByHand(run, tip, { isOpening: goal.kind === 'open' });
  writeContext(ws, held.task);
  if (remote) return loop(run, remote);

  const { head: commit, tree } = laneOf(held.task);
  await widenLane(run.worktree, held.task, laneOf(held.task), ws.settings);
  const fault = await passHost(run).finishSetup({ commit, tree });
  // A broken `setup` may be the very thing to fix. It is then tried again before the checks.
  if (fault && !(held.task.spec.fixesTarget && goal.kind === 'passes')) return { outcome: 'failed', fault };
  if (fault && !held.task.conversation.feedback) held.dispatch({ type: 'feedback', feedback: feedbackOf(fault) });
  if (goal.kind === 'open') return { outcome: 'opened' };
  if (goal.kind === 'passes') return loop(run);

  const pass = checksOnlyPass(held.task, ws.settings, Date.now());
  const result = await runPass(passJob(run, pass, goal.anyScope), passHost(run));
  if (result.outcome === 'finished') finishPass(held, result);
  if (result.outcome !== 'finished') return result;
  return result.pass.fault ? failedAt(run, result.pass.fault, result.pass) : { outcome: 'proved' };
}

/** Runs passes, on this machine or on workers, until the work is proved or a limit is reached. */
async function loop(run: LaneRun, remote?: RemoteLane): Promise<LaneEnd> {
  const { ws, held, signal } = run;
  for (;;) {
    signal.throwIfAborted();
    await remote?.settle();
    if (isTold(held.task)) await takeGuidance(run);
    const move = nextMove(held.task, ws.board.history(held.task), ws.settings, Date.now());
    if (move.to === 'finish') return { outcome: 'proved' };
    if (move.to === 'stop') return failedAt(run, move.fault, move.last);
    if (move.last?.fault) await reportFault(run, move.last.fault, move.last);

    let { pass } = move;
    if (pass.step === 'execute') {
      const budget = new LaneBudget(ws, held, signal).remaining();
      if (budget && budget.usd <= 0) return { outcome: 'failed', fault: budget.fault };
      const resetAt = pass.agent && parkedAgents(ws.board).get(pass.agent);
      if (pass.agent && resetAt) return pauseForKnownQuota(pass.agent, resetAt);
      const counted = countPass(ws.board, held, pass);
      if (!counted) return { outcome: 'run-limit' };
      pass = counted;
    }
    const job = passJob(run, pass, false);
    const result = await unlessTold<PassOutcome | undefined>(run, (signal) =>
      remote ? remote.runPass(job, signal) : runPass(job, passHost({ ...run, signal })),
    );
    if (result?.outcome === 'finished') finishPass(held, result);
    else if (result) return result;
  }
}

/** Runs `step`, and interrupts it as soon as a person tells the lane something. It then returns undefined. */
async function unlessTold<T>(run: LaneRun, step: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
  const told = new AbortController();
  const unwatch = watchBoard(run.ws.board, () => isTold(run.held.task) && told.abort());
  try {
    return await step(AbortSignal.any([run.signal, told.signal]));
  } catch (error) {
    if (run.signal.aborted || !isAbortBy(told.signal, error)) throw error;
    return undefined;
  } finally {
    unwatch();
  }
}

async function takeGuidance({ ws, held }: LaneRun): Promise<void> {
  await keepWork(ws, held);
  writeContext(ws, held.dispatch({ type: 'guidance-taken' }));
  ws.board.note(held.id, 'Goes on with your guidance. Its work is kept.');
}

function finishPass(held: LeasedTask, { pass, feedback }: PassResult & { outcome: 'finished' }): void {
  held.dispatch({ type: 'pass-finished', pass, feedback });
}

/** Counts the pass against the run's limit before it starts. Returns null if the run has no passes left. */
function countPass(board: Board, held: LeasedTask, pass: Pass): Pass | null {
  return board.transact(() => {
    const run = currentRun(board);
    // A pass that was interrupted for guidance has been counted.
    if (run && pass.run === run.id) return pass;
    if (!run || limitReached(run)) return null;
    updateRun(board, () => ({ passes: run.passes + 1 }));
    return held.dispatch({ type: 'pass-saved', pass: { ...pass, run: run.id } }).progress.current;
  });
}

function writeContext(project: Project, task: Task): void {
  const brief = {
    ...task,
    ...backgroundOf(project, task),
    base: laneOf(task).base,
    settings: project.settings,
  };
  writePrivate(evidenceFile(project.board, task, CONTEXT_FILE), taskContext(brief));
}

/**
 * Reports a fault to the user and the next pass. A failing target does not stop the lane, whose task may be to fix it.
 */
async function reportFault(run: LaneRun, fault: Fault, last: Pass): Promise<void> {
  const { ws, held } = run;
  const hint = await redTargetHint(run, last);
  ws.board.emit({ type: 'pass', task: held.id, text: `${fault.summary} ${hint}`.trim() });
  const { feedback } = held.task.conversation;
  if (hint && feedback && !feedback.includes(hint))
    held.dispatch({ type: 'feedback', feedback: `${hint}\n\n${feedback}` });
}

async function failedAt(run: LaneRun, fault: Fault, last: Pass): Promise<LaneEnd> {
  return {
    outcome: 'failed',
    fault: { ...fault, summary: `${fault.summary} ${await redTargetHint(run, last)}`.trim() },
  };
}

async function redTargetHint(run: LaneRun, last: Pass): Promise<string> {
  const { ws, held, signal } = run;
  const failed = last.checks.find(hasFailed);
  if (!failed || last.fault?.reason === 'timeout' || held.task.spec.fixesTarget) return '';
  const base = await baseOf(run);
  return describeRedTarget(ws, base, await targetFailsToo(ws, held.task, failed.command, base, signal));
}

/** Saves the work of a lane that threw an error, and returns how the lane ends. */
async function endAfterError(ws: Workspace, held: LeasedTask, error: unknown, signal: AbortSignal): Promise<LaneEnd> {
  if (isFatal(error)) throw error;
  await keepWork(ws, held);
  if (signal.aborted) return { outcome: 'interrupted' };
  if (!isBug(error)) {
    const summary = error instanceof LanesError ? error.message : messageOf(error);
    return { outcome: 'failed', fault: { reason: 'setup', summary, evidence: '' } };
  }
  const summary = `This is a bug in Laneway, and no fault of the task: ${oneLine(messageOf(error))}. Please report it.`;
  return {
    outcome: 'failed',
    fault: { reason: 'bug', summary, evidence: (error instanceof Error && error.stack) || '' },
  };
}

/** Commits the files of an interrupted lane. Changes made by a check or a reviewer are undone instead. */
export async function keepWork(ws: Workspace, held: LeasedTask): Promise<void> {
  const { task } = held;
  const { status } = task;
  const worktree = ws.pool.openFilled(task.lane?.worktree);
  if (!worktree || !held.isHeld || status.is !== 'running' || status.returnTo) return;
  try {
    worktree.removeLocks(task.lane?.branch ?? null);
    const { readOnly } = task.spec;
    if (!readOnly && (status.step === 'prepare' || status.step === 'agent'))
      return await commitLane(ws, held, worktree, 'interrupted');
    const strict = status.step === 'review' || (readOnly && status.step === 'agent');
    await undoSideEffects(laneFolder(ws, task, worktree), laneOf(task), `the interrupted ${status.step}`, { strict });
  } catch (error) {
    if (isFatal(error)) throw error;
    ws.board.warn(task.id, `Its work could not be committed, and stays in ${worktree.path}: ${messageOf(error)}`);
  }
}
