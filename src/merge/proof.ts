import type { Task } from '../board/types.ts';
import { presentTree } from '../lane/checkpoint.ts';
import { laneOf } from '../lane/live-lane.ts';
import type { Workspace } from '../project/workspace.ts';

export const EDITED = 'It was edited after its checks passed, so they no longer count.';

/** Whether a lane's files, committed or not, are no longer the tree that was proved. */
export async function isEdited(ws: Workspace, task: Task): Promise<boolean> {
  return laneOf(task).tree !== task.provenTree || (await presentTree(ws, task)) !== task.provenTree;
}
