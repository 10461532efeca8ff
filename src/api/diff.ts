import { simpleGit } from 'simple-git';
import { presentTree } from '../engine/lane/checkpoint.ts';
import { landedSpan } from '../engine/merge/combine.ts';
import { taskNamed } from '../engine/project/project.ts';
import type { Workspace } from '../engine/project/workspace.ts';
import { patchBetween, printPatch } from '../git/changes.ts';
import type { Task } from '../store/types.ts';
import { wrongState } from './act.ts';

interface DiffFile {
  path: string;
  added: number;
  removed: number;
  binary: boolean;
}

/** What a task has changed: what landed, or else all that is in its lane now, committed or not. */
async function rangeOf(ws: Workspace, task: Task): Promise<[string, string]> {
  if (task.commit) return landedSpan(ws, task).then(({ base, head }) => [base, head]);
  if (!task.lane) throw wrongState(task, 'it has changed nothing yet');
  return [task.lane.base, task.lane.branch ? await presentTree(ws, task) : task.lane.tree];
}

export async function patchOf(ws: Workspace, id: string, maxLength?: number): Promise<string> {
  return patchBetween(ws.git, ...(await rangeOf(ws, taskNamed(ws, id))), maxLength);
}

export async function printPatchOf(ws: Workspace, id: string): Promise<void> {
  return printPatch(ws.git, ...(await rangeOf(ws, taskNamed(ws, id))));
}

export async function filesOf(ws: Workspace, id: string): Promise<DiffFile[]> {
  const range = await rangeOf(ws, taskNamed(ws, id));
  const git = simpleGit({ baseDir: ws.repo.checkout, config: ['core.quotePath=false', 'color.ui=false'] });
  const { files } = await git.diffSummary(['--numstat', '--no-renames', '--no-textconv', ...range]);
  return files.map((file) => ({
    path: file.file,
    binary: file.binary,
    added: file.binary ? 0 : file.insertions,
    removed: file.binary ? 0 : file.deletions,
  }));
}
