import type { CommitId, Treeish } from '../domain/ids.ts';
import { wrongState } from '../domain/refusals.ts';
import { landedOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import { landedRange } from '../engine/merge/combine.ts';
import { currentTree } from '../engine/merge/eligibility.ts';
import { taskNamed } from '../engine/project.ts';
import type { Workspace } from '../engine/workspace.ts';
import { patchBetween, printPatch } from '../git/changes.ts';
import { type DiffFile, diffSummary } from '../git/diff-summary.ts';

type Reader = Pick<Workspace, 'repo' | 'board' | 'settings' | 'git' | 'pool'>;

/** Returns the two ends of a task's change: what landed, or else all that is in its lane now, committed or not. */
async function rangeOf(ws: Reader, task: Task): Promise<[CommitId, Treeish]> {
  if (landedOf(task)) return landedRange(ws, task).then(({ base, head }) => [base, head]);
  if (!task.lane) throw wrongState(task, 'diff');
  return [task.lane.base, task.lane.branch ? await currentTree(ws, task) : task.lane.tree];
}

export async function patchOf(ws: Reader, id: string, maxLength?: number): Promise<string> {
  return patchBetween(ws.git, ...(await rangeOf(ws, taskNamed(ws, id))), maxLength);
}

export async function printPatchOf(ws: Reader, id: string): Promise<void> {
  return printPatch(ws.git, ...(await rangeOf(ws, taskNamed(ws, id))));
}

export async function filesOf(ws: Reader, id: string): Promise<DiffFile[]> {
  return diffSummary(ws.repo, ...(await rangeOf(ws, taskNamed(ws, id))));
}
