import { isUnverified } from '../../domain/plan/alone.ts';
import type { Tip } from '../../git/commits.ts';
import { evidenceFile } from '../../store/evidence.ts';
import { BoardAccessError } from '../../store/store.ts';
import { moveTask } from '../../store/transitions.ts';
import type { Fault, Task } from '../../store/types.ts';
import { LanesError, messageOf } from '../../support/errors.ts';
import { isDiskFailure } from '../../support/files.ts';
import { isOutOfHandles } from '../../support/handles.ts';
import { plural } from '../../support/text.ts';
import { watchingSharedState } from '../project/shared-state.ts';
import type { Workspace } from '../project/workspace.ts';
import { BudgetSpent } from './budget.ts';
import { isUntouched, undoTraces } from './byproducts.ts';
import { QuotaReached } from './call-agent.ts';
import { checkpoint } from './checkpoint.ts';
import { failTask, parkTask, suspendTask } from './endings.ts';
import { notifyHook } from './hooks.ts';
import { LiveLane, laneOf } from './live-lane.ts';
import { checkByHand, type LoopEnd, loop, writeContext } from './loop.ts';
import { openWorktree } from './open-worktree.ts';
import { withPorts } from './ports.ts';
import { resumeByHand, resumeLane, SETTING_UP, setUpLane } from './prepare.ts';

/** What is done once the lane is set up: the task's passes, one check of work done by hand, or nothing. */
export type Errand = { kind: 'passes' } | { kind: 'check'; anyScope?: boolean } | { kind: 'open' };

/** Whether nothing more can be recorded, so that the whole run must end. */
export function isFatal(error: unknown): boolean {
  return isDiskFailure(error) || isOutOfHandles(error) || error instanceof BoardAccessError;
}

/** Works on a `running` task that this process owns, until it leaves that state. Throws only what is fatal. */
export async function runLane(ws: Workspace, key: number, errand: Errand, signal: AbortSignal): Promise<Task> {
  try {
    const settings = ws.settings.source?.text;
    if (settings !== ws.board.fact('settings')) ws.board.setFact('settings', settings);
    const inWorktree = async (port: number): Promise<Task> => {
      const { worktree, tip, isNew } = await openWorktree(ws, key, signal);
      const live = new LiveLane(ws, key, worktree, port, signal);
      const outcome = await work(live, errand, isNew ? null : tip).catch((error: unknown) =>
        cutShort(ws, key, error, signal),
      );
      return outcome ? end(live, outcome) : ws.board.task(key);
    };
    return await watchingSharedState(ws, () => withPorts(ws, inWorktree));
  } catch (error) {
    const fault = await cutShort(ws, key, error, signal);
    return fault ? failTask(ws.board, key, fault) : ws.board.task(key);
  }
}

/** `tip` is the target's, for a lane that has been worked in before. Gives null when the task has left `running`. */
async function work(live: LiveLane, errand: Errand, tip: Tip | null): Promise<LoopEnd | null> {
  const { ws, key, worktree } = live;
  if (tip && errand.kind === 'passes') await resumeLane(live, tip);
  else if (tip) await resumeByHand(live, tip, { isOpening: errand.kind === 'open' });
  writeContext(live);
  const fault = await setUpLane(live);
  if (fault) return fault;
  if (errand.kind !== 'open') return errand.kind === 'check' ? checkByHand(live, errand) : loop(live);
  moveTask(ws.board, key, 'open', `Open in ${worktree.path}.`, { provenTree: null, onAdmission: 'continue' });
  return null;
}

/** Keeps the work of a lane that threw. Gives the fault that it fails with, or null when it only left the run. */
async function cutShort(ws: Workspace, key: number, error: unknown, signal: AbortSignal): Promise<Fault | null> {
  if (isFatal(error)) throw error;
  await keepWork(ws, key);
  if (signal.aborted) {
    suspendTask(ws.board, key, 'Interrupted. Its work is kept.');
    return null;
  }
  if (error instanceof BudgetSpent) return error.fault;
  if (error instanceof QuotaReached) return parkTask(ws, key, error);
  return { reason: 'setup', summary: error instanceof LanesError ? error.message : messageOf(error), evidence: '' };
}

/** Commits what a lane that was cut short has in its folder. What a check or a reviewer did there is not its work. */
export async function keepWork(ws: Workspace, key: number): Promise<void> {
  const task = ws.board.task(key);
  const folder = ws.board.folders.get(task.lane?.worktree ?? '');
  const worktree = folder?.filled ? ws.pool.open(folder.path) : undefined;
  if (!worktree || task.returnTo) return;
  try {
    worktree.removeLocks(task.lane?.branch ?? null);
    const isSettingUp = task.phase === 'setup' && task.activity === SETTING_UP;
    if (isSettingUp || task.phase === 'verify' || task.phase === 'review') {
      await undoTraces(ws, task, worktree, `the interrupted ${task.phase}`, { strict: task.phase === 'review' });
    } else await checkpoint(ws, key, worktree, 'interrupted');
  } catch (error) {
    if (isFatal(error)) throw error;
    const text = `Its work could not be committed, and stays in ${worktree.path}: ${messageOf(error)}`;
    ws.board.emit({ type: 'warning', task: task.id, text });
  }
}

async function end(live: LiveLane, outcome: LoopEnd): Promise<Task> {
  const { ws, key } = live;
  if (outcome === 'run-limit') return suspendTask(ws.board, key, 'The run has reached its limit. Its work is kept.');
  const reason = outcome === 'proved' ? '' : outcome.reason;
  // Before the lane is ready, since from then on it may land and its folder be given away.
  for (const name of reason === 'stale' || reason === 'repeat'
    ? (['stale', 'laneEnd'] as const)
    : (['laneEnd'] as const)) {
    if (!ws.settings.hooks[name]?.length) continue;
    if (!ws.pool.open(live.worktree.path)) break;
    const { head, branch } = laneOf(live.task);
    // Work that could not be committed, or that a person may be adding to, must not be taken for the hook's.
    const isCommitted = !live.task.returnTo && (await isUntouched(live.worktree, head, branch));
    const env = {
      LANES_STATE: reason ? 'failed' : 'ready',
      LANES_REASON: reason,
      LANES_PASS: String(live.task.passes),
    };
    await notifyHook(live.place, name, evidenceFile(ws.board, live.task, 'hooks.log'), env);
    if (isCommitted) await undoTraces(ws, live.task, live.worktree, `the ${name} hook`);
  }
  if (outcome !== 'proved') return failTask(ws.board, key, outcome);

  const { changes, spec, cancelRequested } = live.task;
  if (cancelRequested) return suspendTask(ws.board, key, '');
  const size = `${plural(changes?.files ?? 0, 'file')}, +${changes?.added} -${changes?.removed}`;
  return moveTask(
    ws.board,
    key,
    'ready',
    isUnverified(spec, ws.settings) ? `${size}, unverified: it has no check.` : `${size}, checks passed.`,
  );
}
