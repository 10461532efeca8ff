// A lane that a person has squashed, cherry-picked or merged into the target has nothing left to land.

import { makeCommit, treeOfCommit } from '../../git/commits.ts';
import { saveCommit } from '../../git/saved-refs.ts';
import { historyOf } from '../../store/evidence.ts';
import type { Landing, Task } from '../../store/types.ts';
import { laneOf } from '../lane/live-lane.ts';
import { targetOf } from '../project/project.ts';
import type { Workspace } from '../project/workspace.ts';
import { commitsTouching, filesIn, findCarrier, standingOf } from './carrier.ts';
import { landingMessage } from './message.ts';

/** The commit that brought all of a lane's change into `tip`, if one did. */
export async function carrierOfLane(ws: Workspace, task: Task, tip: string): Promise<string | undefined> {
  const { base, head, tree } = laneOf(task);
  const [files, meanwhile] = await Promise.all([filesIn(ws, { base, head: tree }), filesIn(ws, { base, head: tip })]);
  const changed = new Set(meanwhile);
  if (files.length === 0 || !files.every((path) => changed.has(path))) return undefined;
  const standing = await standingOf(ws, tip, { base, head });
  if (standing === 'lacks') return undefined;
  // A conflict may come from later edits, or from how a merge by hand was resolved.
  const commits = await commitsTouching(ws, [tip, `^${base}`], files, '--first-parent');
  const found = await findCarrier(ws, commits, [{ base, head }]);
  if (found) return found;
  return commits.find(([, , ...merged]) => merged.includes(head))?.[0] ?? (standing === 'has' ? tip : undefined);
}

/** The record of such a landing. Its commit is the lane's change alone, for `diff` and `revert`, and is on no branch. */
export async function landingByHand(ws: Workspace, task: Task, carrier: string): Promise<Landing> {
  const { git, board } = ws;
  const { base, tree } = laneOf(task);
  const commit = await makeCommit(git, tree, [base], landingMessage(ws, task, []));
  await saveCommit(git, task.record, 'change', commit);
  const landedTree = await treeOfCommit(git, carrier);
  return {
    kind: 'merge',
    task: task.key,
    id: task.id,
    target: targetOf(ws),
    parent: base,
    commit,
    rewrittenAs: carrier,
    checks: (historyOf(board, task).at(-1)?.checks ?? []).filter((check) => check.tree === landedTree),
    accepted: [],
    at: Date.now(),
  };
}
