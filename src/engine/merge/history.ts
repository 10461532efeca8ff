import { changesBetween } from '../../git/changes.ts';
import { isAncestor, makeCommit } from '../../git/commits.ts';
import { historyOf } from '../../store/evidence.ts';
import type { Task } from '../../store/types.ts';
import { oneLine } from '../../support/text.ts';
import { laneOf } from '../lane/live-lane.ts';
import type { Workspace } from '../project/workspace.ts';

/**
 * The second parent of a landing under `strategy: merge`, if it gets one. That is the lane's own history, unless it
 * holds a failed pass or a file that the lane does not change in the end: then it is one commit with the lane's work.
 */
export async function historyToJoin(ws: Workspace, task: Task, parent: string): Promise<string[]> {
  const { git, board, settings } = ws;
  const { base, head, tree } = laneOf(task);
  // Where the target has been rewritten below the lane, its history would bring back what was taken out.
  if (settings.merge.strategy !== 'merge' || !(await isAncestor(git, base, parent))) return [];

  const hasFailedPass = historyOf(board, task).some(
    (pass) => pass.fault && pass.tree !== null && pass.tree !== tree && pass.tree !== pass.startTree,
  );
  const changed = new Set((await changesBetween(git, base, tree)).map(({ path }) => path));
  const list = ['diff-tree', '--stdin', '-r', '-z', '-c', '--root', '--no-commit-id', '--no-renames', '--name-only'];
  const touched = await git.fields(list, { input: await git.output(['rev-list', `${base}..${head}`]) });
  if (!hasFailedPass && touched.every((path) => changed.has(path))) return [head];
  return [await makeCommit(git, tree, [base], `${task.id}: ${oneLine(task.spec.title)}`)];
}
