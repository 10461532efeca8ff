import { wantsReview } from '../../domain/choices.ts';
import { historyOf } from '../../store/evidence.ts';
import type { Task } from '../../store/types.ts';
import { presentTree } from '../lane/checkpoint.ts';
import { laneOf } from '../lane/live-lane.ts';
import type { Workspace } from '../project/workspace.ts';

/** Why a lane's proof does not cover its files, committed or not, under the settings as they are now. */
export async function gapInProof(ws: Workspace, task: Task): Promise<string | undefined> {
  const { provenTree, spec } = task;
  if (laneOf(task).tree !== provenTree || (await presentTree(ws, task)) !== provenTree)
    return 'It was edited after its checks passed, so they no longer count.';
  const isApproved = (): boolean =>
    historyOf(ws.board, task).some(({ review }) => review?.verdict === 'approve' && review.tree === provenTree);
  if (wantsReview(spec, ws.settings) && !isApproved()) return 'The settings now ask for a review, and it has had none.';
  return undefined;
}
