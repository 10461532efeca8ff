// Which keys the view offers: those of a task's actions that make sense as a single key, and those for the run.
import type { Snapshot, TaskStatus } from '../../api/index.ts';
import { outsidePaths } from '../../api/index.ts';
import { hasLiveRun } from './board.ts';

export type ViewAction =
  'merge' | 'claim' | 'retry' | 'tell' | 'verify' | 'stop' | 'drop' | 'shell' | 'merge-all' | 'run' | 'steer';

/** Says, for each action, whether it is available on this board with this task selected. */
export function availableActions(
  snapshot: Snapshot,
  task: TaskStatus | undefined,
): Partial<Record<ViewAction, boolean>> {
  const { run, queue, tasks, needsAttention } = snapshot;
  return {
    ...(task && taskActions(task)),
    'merge-all': queue.some((id) => needsAttention.has(id)),
    run: run?.status === 'abandoned' || (!hasLiveRun(snapshot) && tasks.some(({ state }) => state === 'todo')),
    steer: hasLiveRun(snapshot),
  };
}

function taskActions({ actions, state, reason, collisions }: TaskStatus): Partial<Record<ViewAction, boolean>> {
  const isProved = state === 'ready' || state === 'submitted';
  return {
    merge: actions.includes('merge') && (isProved || reason === 'collision'),
    claim: actions.includes('claim') && outsidePaths(collisions).length > 0,
    retry: actions.includes('retry-with-note') && state !== 'open',
    tell: actions.includes('tell') || actions.includes('answer'),
    verify: actions.includes('finish') && !isProved,
    stop: actions.includes('stop'),
    drop: actions.includes('drop'),
    shell: actions.includes('shell'),
  };
}
