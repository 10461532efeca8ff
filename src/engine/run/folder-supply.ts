import type { Task } from '../../store/types.ts';
import { landsByItself } from '../merge/queue.ts';
import { worktreesDir } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';

const LEAST_PATIENCE_MS = 400;

/** Since when each supervisor has had a task to start and no folder for it. */
const shortSince = new WeakMap<Workspace, number>();

/**
 * Those of the tasks that should start this moment. While lanes are landing, one of their folders is free sooner than a
 * new checkout would be, so the rest wait for about that long. This also keeps quick tasks from outrunning the merge stage.
 */
export function withFolders(ws: Workspace, tasks: Task[]): Task[] {
  const isLanding = (task: Task): boolean =>
    landsByItself(task, ws.settings) || (task.state === 'merged' && task.owner !== null);
  if (tasks.length === 0 || !ws.board.tasks().some(isLanding)) {
    shortSince.delete(ws);
    return tasks;
  }
  const folders = ws.board.folders.all().filter(({ kind }) => kind === 'lane');
  const patience = Math.max(LEAST_PATIENCE_MS, ...folders.map(({ makeMs }) => makeMs));
  const since = shortSince.get(ws) ?? Date.now();
  shortSince.set(ws, since);
  if (Date.now() - since > patience) return tasks;
  let free = folders.filter(({ holder, visited }) => holder === null && !visited).length;
  return tasks.filter(({ lane }) => lane !== null || free-- > 0);
}

/** Call it in the transaction that admits the task, so that the count of free folders is always right. */
export function takeFolder(ws: Workspace, { key, lane }: Task): void {
  if (lane || ws.board.folders.all().some(({ holder }) => holder === key)) return;
  ws.pool.take('lane', key, worktreesDir(ws));
  shortSince.delete(ws);
}
