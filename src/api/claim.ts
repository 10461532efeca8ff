import { normalizePattern } from '../domain/paths/normalize.ts';
import { claimPaths } from '../engine/lane/scope.ts';
import { taskNamed } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { callingTask, requirePerson } from '../store/caller.ts';
import { isFinished } from '../store/transitions.ts';
import type { Task } from '../store/types.ts';
import { wrongState } from './act.ts';

/** Widens a task's paths. Inside a lane that an agent or a command drives, the settings file is out of reach. */
export function claimFor(ws: Workspace, id: string, paths: readonly string[]): Promise<Task> {
  const task = taskNamed(ws, id);
  if (isFinished(task)) throw wrongState(task, 'it has no use for more paths');
  const caller = callingTask(ws.board);
  if (caller !== task.id) requirePerson(ws.board, 'claim paths for another lane');
  const patterns = paths.map((path) => normalizePattern(path, ws.repo.insideLane ?? ws.repo.checkout));
  return claimPaths(ws, task.key, patterns, { byAgent: caller !== undefined || process.env.LANES_ROLE !== undefined });
}
