import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { editSpec, type TaskFlags } from '../config/from-flags.ts';
import { normalizePattern } from '../config/patterns.ts';
import { membersOf } from '../domain/groups.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import { requireAction } from '../domain/refusals.ts';
import { pathSetOf, scopeCollisions } from '../domain/scope.ts';
import { holdsPaths, isHandWork, isIn, isProved, laneOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { claimPaths } from '../engine/lane/claims.ts';
import { restoreFolders } from '../engine/lane/folder.ts';
import type { Project } from '../engine/project.ts';
import { openProject, taskNamed, tasksNamed } from '../engine/project.ts';
import type { Workspace } from '../engine/workspace.ts';
import { openWorkspace } from '../engine/workspace.ts';
import { changesBetween } from '../git/changes.ts';
import { findRepository } from '../git/repository.ts';
import { widenForClaim } from '../git/sparse.ts';
import { postClaim } from '../pass/claim-box.ts';
import { widenLane } from '../pass/sparse-lane.ts';
import { isLocked } from '../store/locks.ts';
import { callingTask, requirePerson } from '../store/owners.ts';
import { takenByRun, updateRun } from '../store/runs.ts';
import { hasCode, LanesError } from '../support/errors.ts';
import { checkAgainstBoard } from './add.ts';
import { groupsInAfter } from './groups.ts';

/** Changes a task that is not running. A ready lane whose task or checks change is no longer ready. */
export async function editTask(ws: Workspace, id: string, flags: TaskFlags): Promise<Task> {
  const tree = await ws.target.files();
  const { lane } = taskNamed(ws, id);
  const changes = flags.paths && lane ? await changesBetween(ws.git, lane.base, lane.head) : [];
  ws.board.transact(() => {
    const edited = applyEdit(ws, id, flags, tree);
    const files = isProved(edited) ? changes.map(({ path }) => path) : [];
    const outside = scopeCollisions(edited, files, ws.board.tasks(), ws.settings).map(({ path }) => path);
    if (outside.length > 0) throw new LanesError('paths-too-narrow', { id: edited.id, outside });
  });
  await restoreFolders(ws);
  const task = taskNamed(ws, id);
  const worktree = isIn(task, 'open') && ws.pool.openFilled(task.lane?.worktree);
  if (worktree) await widenLane(worktree, task, laneOf(task), ws.settings);
  return task;
}

export function applyEdit(project: Project, id: string, flags: TaskFlags, tree: TargetTree): Task {
  const task = taskNamed(project, id);
  requireAction(task, 'edit');
  const afterMembers = groupsInAfter(membersOf(project.board.tasks()));
  const spec = afterMembers(editSpec(task.spec, flags, project.repo.checkout));
  checkAgainstBoard(project, [{ spec }]);
  const hasNewPaths = flags.paths !== undefined || spec.readOnly !== task.spec.readOnly;
  return project.board.dispatch(task.key, {
    type: 'edit',
    spec,
    origin: { ...task.origin, unedited: task.origin.unedited ?? task.spec },
    pathSet: hasNewPaths ? pathSetOf({ spec, claimed: [] }, tree) : task.pathSet,
    dropsClaims: hasNewPaths,
  });
}

export interface RetryOptions {
  fresh?: boolean;
  note?: string;
}

export interface Retried {
  queued: string[];
  /** True if a live run will start all of the queued tasks. */
  willStart: boolean;
  /** True if their last run was to land them. */
  wasToMerge: boolean;
}

/** Requeues all of the tasks, or none if one is refused. */
export function retryTasks(project: Project, ids: readonly string[] | 'failed', options: RetryOptions): Retried {
  const { board } = project;
  return board.transact(() => {
    const chosen =
      ids === 'failed'
        ? board.tasks().filter((task) => isIn(task, 'failed') && (options.note || !isHandWork(task)))
        : tasksNamed(project, ids, (task) => isIn(task, 'failed', 'cancelled'));
    return wakeRun(
      project,
      chosen.map(({ key }) => board.dispatch(key, { type: 'retry', ...options })),
    );
  });
}

/** Queues a task that has asked a question, with the answer. */
export function answerTask(project: Project, id: string, text: string): Retried {
  const { board } = project;
  return board.transact(() => wakeRun(project, [board.dispatch(taskNamed(project, id).key, { type: 'answer', text })]));
}

export function wakeRun({ board }: Project, tasks: readonly Task[]): Retried {
  updateRun(board, ({ requests }) => ({ requests: requests + 1 }));
  return {
    queued: tasks.map(({ id }) => id),
    willStart: tasks.every(takenByRun(board)),
    wasToMerge: tasks.every(({ selection }) => selection?.merge),
  };
}

/** Gives a task guidance. A running lane is interrupted to take it in, and a waiting one gets it when it starts. */
export function tellTask(project: Project, id: string, text: string): Task {
  return project.board.dispatch(taskNamed(project, id).key, { type: 'tell', text });
}

/** Adds to a task's paths. An agent or a command in a lane cannot claim the settings file. */
export async function claimFor(
  ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'target' | 'pool'>,
  id: string,
  paths: readonly string[],
): Promise<Task> {
  const task = taskNamed(ws, id);
  requireAction(task, 'claim');
  const caller = callingTask(ws.board);
  if (caller !== task.id) requirePerson(ws.board, 'claim paths for another lane');
  const patterns = paths.map((path) => normalizePattern(path, ws.repo.insideLane ?? ws.repo.checkout));
  const isAgent = caller !== undefined || process.env.LANES_ROLE !== undefined;
  const claimed = await claimPaths(ws, task, patterns, isAgent ? 'agent' : 'person');
  const worktree = ws.pool.openFilled(claimed.lane?.worktree);
  if (worktree) await widenForClaim(worktree, patterns);
  return claimed;
}

/**
 * Adds to a task's paths, and returns true if the task holds them now. In a sandbox where the board is read-only or
 * hidden, the claim is sent to the supervisor.
 */
export async function claimFiles(cwd: string, id: string, paths: readonly string[]): Promise<boolean> {
  const { insideLane, boardDir } = findRepository(cwd);
  const ownLane = id === (process.env.LANES_TASK ?? id) ? insideLane : null;
  try {
    // A worker's board does not have the task.
    if (!ownLane || (existsSync(join(boardDir, 'board.db')) && !isLocked(boardDir, 'worker'))) {
      return holdsPaths(await claimFor(openWorkspace(await openProject(cwd)), id, paths));
    }
  } catch (error) {
    if (!ownLane || !hasCode(error, 'board-unavailable')) throw error;
  }
  await postClaim(ownLane, paths);
  return true;
}
