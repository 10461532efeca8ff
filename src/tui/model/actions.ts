// These rules decide which keys the view offers. The operation behind a key may still refuse.
import type { TaskStatus } from '../../api/status.ts';
import { straysOf } from '../../store/collisions.ts';
import { isFinished } from '../../store/transitions.ts';
import { hasLiveRun, type Snapshot } from './board.ts';

export type Action = 'merge' | 'claim' | 'retry' | 'verify' | 'stop' | 'drop' | 'shell' | 'merge-all' | 'run' | 'steer';

/** Says, for each action, whether it is available on this board with this task selected. */
export function availableActions(snapshot: Snapshot, task: TaskStatus | undefined): Partial<Record<Action, boolean>> {
  const { run, queue, tasks, needsAttention } = snapshot;
  return {
    ...(task && taskActions(task)),
    'merge-all': queue.some((id) => needsAttention.has(id)),
    run: run?.status === 'abandoned' || (!hasLiveRun(snapshot) && tasks.some(({ state }) => state === 'todo')),
    steer: hasLiveRun(snapshot),
  };
}

function taskActions(task: TaskStatus): Partial<Record<Action, boolean>> {
  const { state, phase, reason, worktree } = task;
  const isIdleIn = (...states: TaskStatus['state'][]): boolean => states.includes(state) && phase === null;
  return {
    merge: isIdleIn('ready') || reason === 'collision',
    claim: straysOf(task).length > 0 && !isFinished(task),
    retry: isIdleIn('failed', 'cancelled', 'ready'),
    verify: isIdleIn('open', 'failed', 'cancelled') && worktree !== null,
    stop: !isFinished(task) && state !== 'failed' && state !== 'cancelled',
    drop: !isFinished(task),
    shell: worktree !== null,
  };
}
