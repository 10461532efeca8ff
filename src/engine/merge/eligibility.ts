import { stopWaitingCommand } from '../../domain/actions.ts';
import { wantsReview } from '../../domain/choices.ts';
import type { TreeId } from '../../domain/ids.ts';
import { isIn, laneOf, lostOf, proofOf, refusalOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { captureWorktree } from '../../git/capture.ts';
import { readBranches, treeOfCommit } from '../../git/commits.ts';
import type { Board } from '../../store/board.ts';
import { lastLanded } from '../../store/reused-ids.ts';
import { formatList } from '../../support/text.ts';
import type { Workspace } from '../workspace.ts';
import type { MergeRefusal, MergeRequest, MergeVerdict, Present } from './types.ts';

// The conditions that a lane must meet to land, besides passing its candidate's checks.

/** Returns the reason why a lane's proof no longer covers its files or the current settings, if there is one. */
export async function staleProofReason(
  ws: Pick<Workspace, 'board' | 'settings' | 'git' | 'pool'>,
  task: Task,
): Promise<string | undefined> {
  const provenTree = proofOf(task)?.tree;
  if (laneOf(task).tree !== provenTree || (await currentTree(ws, task)) !== provenTree)
    return 'It was edited after its checks passed, so they no longer count.';
  const isApproved = (): boolean =>
    ws.board.history(task).some(({ review }) => review?.verdict === 'approve' && review.tree === provenTree);
  if (wantsReview(task.spec, ws.settings) && !isApproved())
    return 'The settings now ask for a review, and it has had none.';
  return undefined;
}

/** Returns the tree of a lane's current files, committed or not. It changes nothing in the lane. */
export async function currentTree(ws: Pick<Workspace, 'git' | 'pool'>, task: Task): Promise<TreeId> {
  const lane = laneOf(task);
  const worktree = ws.pool.openFilled(lane.worktree);
  if (!worktree) return (await readBranches(ws.git, lane.branch)).get(lane.branch)?.tree ?? lane.tree;
  const { head, tree } = await captureWorktree(worktree);
  return tree ?? (head === null || head === lane.head ? lane.tree : treeOfCommit(ws.git, head));
}

/** Returns a refusal if one of the task's dependencies has left the target. The tasks in `ahead` count as landed. */
export function missingDependency(board: Board, task: Task, ahead: readonly Task[] = []): MergeRefusal | undefined {
  const gone = task.spec.after
    .filter(
      (id) =>
        !ahead.some((other) => other.id === id) &&
        !board.tasks().some((other) => other.id === id && isIn(other, 'done')),
    )
    .flatMap((id) => lastLanded(board, id) ?? [])
    .filter((earlier) => !isIn(earlier, 'merged'));
  if (gone.length === 0) return undefined;
  const ids = gone.map(({ id }) => id);
  const restore = gone
    .toSorted((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))
    .map((earlier) => lostOf(earlier)?.restore);
  const first = restore.every(Boolean) ? `Bring that back with \`${restore.join(' && ')}\`` : 'Land that again';
  return {
    kind: 'refused',
    message: `It comes after ${formatList(ids)}, which is no longer on the target.`,
    fix: `${first}, or do without it by \`${stopWaitingCommand(task, ids)}\``,
  };
}

/** Adjusts a verdict for tasks that left the target while this one was waiting or being verified. */
export function adjustVerdictForTarget(
  board: Board,
  task: Task,
  kind: MergeRequest['kind'],
  verdict: MergeVerdict | Present,
): MergeVerdict | Present {
  if (kind === 'revert' && task.status.is !== 'reverting')
    return { kind: 'refused', message: 'It has left the target meanwhile.', fix: 'If it comes back' };
  const missing = kind === 'merge' && verdict.kind !== 'present' && missingDependency(board, task);
  if (!missing) return verdict;
  // A failure is kept, because it frees the lane's paths, which the dependency may need in order to be done again.
  return verdict.kind === 'failed' ? { ...verdict, summary: `${missing.message} ${verdict.summary}` } : missing;
}

/** Lets the run retry the lanes that were refused while this task was not on the target. */
export function unblockDependants(board: Board, id: string): void {
  for (const task of board.tasks()) {
    if (refusalOf(task) && task.spec.after.includes(id)) board.dispatch(task.key, { type: 'unblock' });
  }
}
