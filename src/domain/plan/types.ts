import type { PathSet } from '../paths/path-set.ts';
import type { Settings } from '../settings.ts';
import type { Task } from '../task.ts';

/** What the planner needs to know of a task. A changed task is a new object. */
export type PlannedTask = Pick<Task, 'id' | 'spec' | 'status' | 'pathSet' | 'selection' | 'submission' | 'origin'>;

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
  /** True while `redTarget: wait` holds tasks back. */
  isTargetRed: boolean;
  /** The open pull requests of colleagues. */
  holds?: readonly HeldByPullRequest[];
  /** Plans as if every task were selected: the view of a board with no run. */
  selectAll: boolean;
  /** The target's files, asked for only when a witness is to be shown. */
  files?: () => readonly string[];
}

export interface HeldByPullRequest {
  number: number;
  url: string;
  /** Set once it is merged, while the local target lacks it. */
  merged?: true;
  pathSet: PathSet;
}

export interface Wait {
  task: string | null;
  why: 'after' | 'paths' | 'alone' | 'width' | 'review' | 'quota' | 'target' | 'pull-request';
  path: string | null;
  /** The pull request that changes `path`. `task` is set too if it belongs to a lane. */
  pullRequest?: Omit<HeldByPullRequest, 'pathSet'>;
  /** Set when `task` is read-only, and so is waited for until it is done. */
  readOnly?: true;
}
