import type { Fault } from '../../domain/records.ts';
import type { HookName } from '../../domain/settings.ts';
import { hasNothingToLand, isIn, isRunningByHand, laneOf } from '../../domain/state.ts';
import { isUntouched, undoSideEffects } from '../../pass/checkpoint.ts';
import type { PassPause } from '../../pass/job.ts';
import { evidenceFile, type LeasedTask } from '../../store/board.ts';
import { notifyHook } from '../environment/commands.ts';
import type { Workspace } from '../workspace.ts';
import { leaveFolderIfQueued } from './folder.ts';
import { laneFolder } from './folder-host.ts';
import { releaseTask, waitForQuota } from './limits.ts';
import { type LaneRun, laneCommandOptions } from './pass-host.ts';
import { removeLane } from './remove-lane.ts';

/** A run limit or an interruption is not a failure, and the lane resumes later. */
export type LaneEnd =
  { outcome: 'proved' | 'opened' | 'run-limit' | 'interrupted' } | { outcome: 'failed'; fault: Fault } | PassPause;

/** `run` is missing if the lane never got its folder. The hooks run first, because the folder may then be reused. */
export async function recordEnd(ws: Workspace, held: LeasedTask, end: LaneEnd, run?: LaneRun): Promise<void> {
  const fail = async (fault: Fault): Promise<void> => {
    if (run) await runEndHooks(run, fault);
    held.dispatch({ type: 'failed', fault });
  };
  switch (end.outcome) {
    case 'opened':
      return void held.dispatch({ type: 'opened' });
    case 'proved':
      if (run) await runEndHooks(run, null);
      if (hasNothingToLand(held.task))
        return isIn(held.dispatch({ type: 'concluded' }), 'done') ? removeLane(ws, held) : undefined;
      await leaveFolderIfQueued(ws, held);
      return void held.dispatch({ type: 'proved', checks: ws.board.history(held.task).at(-1)?.checks ?? [] });
    case 'wait':
      await leaveFolderIfQueued(ws, held);
      return releaseTask(ws.board, held, { why: end.why, catchUp: true });
    case 'interrupted':
      return releaseTask(ws.board, held, { why: 'Interrupted. Its work is kept.' });
    case 'run-limit':
      return releaseTask(ws.board, held, { why: 'The run has reached its limit. Its work is kept.' });
    case 'quota': {
      const fault = waitForQuota(ws, held, end);
      return fault ? fail(fault) : undefined;
    }
    default:
      return fail(end.fault);
  }
}

async function runEndHooks(run: LaneRun, fault: Fault | null): Promise<void> {
  const { ws, held, worktree } = run;
  const reason = fault?.reason ?? '';
  const names: HookName[] = reason === 'stale' || reason === 'repeat' ? ['stale', 'laneEnd'] : ['laneEnd'];
  for (const name of names.filter((each) => ws.settings.hooks[each]?.length)) {
    if (!ws.pool.open(worktree.path)) return;
    const { task } = held;
    const lane = laneOf(task);
    // Uncommitted work, or a person's edits, must not be mistaken for the hook's changes and undone.
    const isCommitted = !isRunningByHand(task) && (await isUntouched(worktree, lane.head, lane.branch));
    await notifyHook(ws, laneCommandOptions(run), name, evidenceFile(ws.board, task, 'hooks.log'), {
      LANES_STATE: fault ? 'failed' : hasNothingToLand(task) ? 'done' : 'ready',
      LANES_REASON: reason,
      LANES_PASS: String(task.progress.passes),
    });
    if (isCommitted) await undoSideEffects(laneFolder(ws, task, worktree), lane, `the ${name} hook`);
  }
}
