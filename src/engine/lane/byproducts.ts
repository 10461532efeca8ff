import { rmSync } from 'node:fs';
import { basename } from 'node:path';
import { changesBetween } from '../../git/changes.ts';
import { Rescue } from '../../git/rescue.ts';
import type { StatusEntry } from '../../git/status.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { Task } from '../../store/types.ts';
import type { Workspace } from '../project/workspace.ts';
import { laneOf } from './live-lane.ts';

interface Traces {
  tracked: string[];
  untracked: string[];
  /** HEAD is no longer at the commit, or no longer on the branch. */
  movedHead: boolean;
}

/** What has happened to a worktree since it was a clean checkout of `commit`. */
export async function tracesIn(worktree: Worktree, commit: string, branch: string | null): Promise<Traces> {
  if (!worktree.hasOwnIndex()) await worktree.clearIndexFlags();
  const status = await worktree.status();
  const committed = await changesBetween(worktree.git, commit, status.head ?? commit);
  const named = (kind: string): string[] => status.entries.filter((e) => e.kind === kind).map((e) => e.path);
  return {
    tracked: [...new Set([...named('tracked'), ...committed.map(({ path }) => path)])],
    untracked: named('untracked'),
    movedHead: status.head !== commit || status.branch !== branch,
  };
}

export async function isUntouched(worktree: Worktree, commit: string, branch: string): Promise<boolean> {
  const { tracked, untracked, movedHead } = await tracesIn(worktree, commit, branch);
  return tracked.length + untracked.length === 0 && !movedHead;
}

/**
 * Keeps what a check, a hook or a reviewer did from passing for the lane's work. Changes to tracked files are saved
 * and undone. New files are set apart, or with `strict` are saved and removed. Gives the files that it undid.
 */
export async function undoTraces(
  ws: Workspace,
  task: Task,
  worktree: Worktree,
  by: string,
  { strict = false } = {},
): Promise<string[]> {
  const lane = laneOf(task);
  const { tracked, untracked, movedHead } = await tracesIn(worktree, lane.head, lane.branch);
  if (!strict) worktree.foreignFiles().add(untracked, 'byproduct');
  const undone = strict ? [...tracked, ...untracked] : tracked;
  if (undone.length === 0 && !movedHead) return [];

  await new Rescue(ws.board, ws.git, task).files(worktree, lane.head, `what ${by} changed`);
  worktree.removeLocks(lane.branch);
  await worktree.git.output(['symbolic-ref', 'HEAD', `refs/heads/${lane.branch}`]);
  await worktree.resetTo(lane.head);
  // Listed again, since the `.gitignore` that is back in place may hide or show other files.
  const newFiles = async (): Promise<StatusEntry[]> =>
    (await worktree.status()).entries.filter(({ kind }) => kind === 'untracked');
  if (!strict)
    worktree.foreignFiles().add(
      (await newFiles()).map(({ path }) => path),
      'byproduct',
    );
  // Removing a new `.gitignore` shows the files that it hid.
  for (let left = strict ? await newFiles() : []; left.length > 0; ) {
    for (const { bytes } of left) removeFile(worktree, bytes);
    left = left.some(({ path }) => basename(path) === '.gitignore') ? await newFiles() : [];
  }
  return undone;
}

function removeFile({ path }: Worktree, bytes: string): void {
  rmSync(Buffer.concat([Buffer.from(`${path}/`), Buffer.from(bytes, 'latin1')]), { recursive: true, force: true });
}
