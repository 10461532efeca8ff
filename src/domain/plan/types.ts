import type { PathSet } from '../paths/types.ts';
import type { Settings, TaskSpec } from '../settings.ts';

export type TaskState =
  'todo' | 'running' | 'open' | 'ready' | 'merged' | 'reverted' | 'failed' | 'cancelled' | 'dropped';

/** How a run took a task on. */
export interface Selection {
  merge: boolean;
  allowUnverified: boolean;
}

/** What the planner needs to know of a task. A changed task is a new object. */
export interface PlannedTask {
  readonly id: string;
  readonly spec: TaskSpec;
  readonly state: TaskState;
  readonly pathSet: PathSet;
  readonly selection: Selection | null;
  /** The agent whose quota sent this task back to `todo`; it may be the reviewer. */
  readonly parkedOn: string | null;
  /** A merged task holds its paths again while it is being reverted. */
  readonly reverting: boolean;
}

export interface PlanInput<T extends PlannedTask = PlannedTask> {
  /** In board order. An `after` that names none of them counts as landed. */
  tasks: readonly T[];
  settings: Settings;
  /** The paths that any lane may touch. */
  shared: PathSet;
  /** `--parallel`, or the width chosen in the live view, in place of the setting. */
  parallel: number | null;
  /** The agents that wait for their quota now. */
  parked: ReadonlySet<string>;
  /** Plans as if every task were selected: the view of a board with no run. */
  selectAll: boolean;
  /** The target's files, asked for only when a witness is to be shown. */
  files?: () => readonly string[];
}

export interface Wait {
  task: string | null;
  why: 'after' | 'paths' | 'alone' | 'width' | 'review' | 'quota';
  path: string | null;
}
