// Which keys the view offers: those of a task's actions that make sense as a single key, and those for the run.
import type { Settings, Snapshot, TaskStatus } from '../../api/index.ts';
import { outsidePaths } from '../../api/index.ts';
import { hasLiveRun } from './board.ts';

export type ViewAction =
  | 'merge'
  | 'submit'
  | 'claim'
  | 'retry'
  | 'answer'
  | 'tell'
  | 'comment'
  | 'verify'
  | 'stop'
  | 'drop'
  | 'shell'
  | 'merge-all'
  | 'run'
  | 'steer';

interface Facts {
  land: Settings['land'];
  /** True if the diff on the screen shows that a ready lane has been edited. */
  isEdited: boolean;
}

/** Says, for each action, whether it is available on this board with this task selected. */
export function availableActions(
  snapshot: Snapshot,
  task: TaskStatus | undefined,
  facts: Facts,
): Partial<Record<ViewAction, boolean>> {
  const { run, queue, tasks, needsAttention } = snapshot;
  return {
    ...(task && taskActions(task, facts)),
    'merge-all': queue.some((id) => needsAttention.has(id)),
    run: run?.status === 'abandoned' || (!hasLiveRun(snapshot) && tasks.some(({ state }) => state === 'todo')),
    steer: hasLiveRun(snapshot),
  };
}

function taskActions(
  { actions, state, reason, collisions }: TaskStatus,
  { land, isEdited }: Facts,
): Partial<Record<ViewAction, boolean>> {
  const isProved = state === 'ready' || state === 'submitted';
  return {
    merge: actions.includes('merge') && (isProved || reason === 'collision'),
    submit: land === 'pr' && actions.includes('merge') && state === 'ready',
    claim: actions.includes('claim') && outsidePaths(collisions).length > 0,
    retry: actions.includes('retry-with-note') && state !== 'open',
    answer: actions.includes('answer'),
    tell: actions.includes('tell'),
    comment: actions.includes('comment'),
    verify: actions.includes('finish') && (!isProved || isEdited),
    stop: actions.includes('stop'),
    drop: actions.includes('drop'),
    shell: actions.includes('shell'),
  };
}
