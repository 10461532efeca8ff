import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitId, RefName } from '../domain/ids.ts';
import type { LiveLane, Task } from '../domain/task.ts';
import { laneFolder } from '../engine/lane/folder-host.ts';
import { targetRef } from '../engine/project.ts';
import { remoteOf } from '../engine/remote/connection.ts';
import { despiteOutage } from '../engine/workers/outages.ts';
import type { Workspace } from '../engine/workspace.ts';
import { type Checkpoint, checkpoint } from '../pass/checkpoint.ts';
import { withLock } from '../store/locks.ts';
import { isOwnerAlive } from '../store/owners.ts';
import { LanesError, messageOf } from '../support/errors.ts';
import { listIfExists, readIfExists, writeJson } from '../support/files.ts';

// From the moment an agent starts until its work has been pushed, a file says where that work is and where it goes. So
// the work is sent even if the worker is killed.

export interface UnsentWork {
  /** The worker's token. */
  owner: string;
  task: Pick<Task, 'id' | 'record'>;
  lane: LiveLane;
  path: string;
  ref: RefName;
  timeoutMs: number;
}

const folderOf = ({ board }: Workspace): string => join(board.dir, 'unsent');
const fileOf = (ws: Workspace, { record }: UnsentWork['task']): string => join(folderOf(ws), `${record}.json`);

export function noteUnsentWork(ws: Workspace, work: UnsentWork): void {
  writeJson(fileOf(ws, work.task), work);
}

/** Commits the files of an agent that was interrupted. Returns undefined if its folder is gone. */
export async function commitUnsentWork(
  ws: Workspace,
  { task, lane, path }: UnsentWork,
): Promise<Checkpoint | undefined> {
  const worktree = ws.pool.openFilled(path);
  if (!worktree) return undefined;
  worktree.removeLocks(lane.branch);
  const about = { id: task.id, what: 'interrupted', target: targetRef(ws), isByHand: false };
  return checkpoint(laneFolder(ws, task, worktree), lane, about);
}

/** Pushes a lane's new commit, if it has one. Once `signal` aborts, an outage is no longer waited out. */
export async function sendWork(ws: Workspace, work: UnsentWork, head: CommitId, signal: AbortSignal): Promise<void> {
  const { task, lane, ref, timeoutMs } = work;
  try {
    if (head !== lane.head)
      await despiteOutage(() => remoteOf(ws).setRefs(new Map([[ref, head]])), { timeoutMs, signal });
  } catch (error) {
    const saved = await ws.pool.rescueFor(task).commit(head, 'work that could not be pushed');
    throw new LanesError('work-not-pushed', { ref: saved, cause: error instanceof LanesError ? error.message : '' });
  } finally {
    rmSync(fileOf(ws, task), { force: true });
  }
}

/** Sends what the agents of a dead worker had done. Call it after recovery has ended them. */
export function sendWorkOfDeadWorker(ws: Workspace): Promise<void> {
  return withLock(ws.board.dir, 'unsent', async () => {
    for (const name of listIfExists(folderOf(ws)).filter((each) => each.endsWith('.json'))) {
      const file = join(folderOf(ws), name);
      const text = readIfExists(file);
      // A power failure can leave the file empty.
      const work = text ? (JSON.parse(text) as UnsentWork) : undefined;
      if (!work || isOwnerAlive(ws.board, work.owner)) continue;
      try {
        const made = await commitUnsentWork(ws, work);
        await sendWork(ws, work, made?.position.head ?? work.lane.head, AbortSignal.timeout(work.timeoutMs));
      } catch (error) {
        ws.board.warn(work.task.id, `Work in ${work.path} could not be sent: ${messageOf(error)}`);
        rmSync(file, { force: true });
      }
    }
  });
}
