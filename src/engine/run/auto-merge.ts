import { findObstacle } from '../../git/move-target.ts';
import { landsByItself, mergeQueue } from '../merge/queue.ts';
import { filesThatStopped } from '../merge/setbacks.ts';
import { runTrain } from '../merge/train.ts';
import type { MergeRequest } from '../merge/types.ts';
import { targetOf } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { recover } from './recover.ts';

export function nextToLand({ board, settings }: Workspace): MergeRequest | undefined {
  const task = mergeQueue(board.tasks()).find((each) => each.owner === null && landsByItself(each, settings));
  return task && { key: task.key, kind: 'merge', acceptCollisions: false };
}

/** Lands the lanes that a run was asked to merge, until none is ready. */
export function landReadyLanes(ws: Workspace, signal: AbortSignal): Promise<void> {
  return runTrain(ws, { nextRequest: () => nextToLand(ws), onTurn: () => recover(ws), signal });
}

/** Puts lanes back in the queue once the user's checkout is no longer in their way. */
export async function retryUnblocked(ws: Workspace): Promise<void> {
  for (const task of ws.board.tasks().filter(({ refusal, selection }) => refusal?.inTheWay && selection?.merge)) {
    const obstacle = await findObstacle(ws.repo, ws.git, targetOf(ws), filesThatStopped(ws, task));
    if (!obstacle) ws.board.update(task.key, { refusal: null });
  }
}
