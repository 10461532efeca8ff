// A sparse lane has the folders that its task names and those that it has changed. Outside them, an absent file is
// never a deletion.
import { coneOf } from '../domain/paths/cone.ts';
import type { Settings } from '../domain/settings.ts';
import type { Position, Task } from '../domain/task.ts';
import { changesBetween } from '../git/changes.ts';
import { isSparse, makeWhole, widen, widenToFiles } from '../git/sparse.ts';
import type { Worktree } from '../git/worktree.ts';

/** Adds the folders that a lane lacks for its task and for its work so far. No command may be running in it. */
export async function widenLane(
  worktree: Worktree,
  task: Pick<Task, 'spec' | 'claimed'>,
  { base, head, tree }: Position,
  settings: Settings,
): Promise<void> {
  if (!isSparse(worktree)) return;
  const cone = coneOf(task, settings);
  await (cone ? widen(worktree, cone) : makeWhole(worktree));
  if (head !== base) await widenToFiles(worktree, await changesBetween(worktree.git, base, tree));
}

/** Tells the user about a command that failed in a sparse lane, and passed once the lane was whole. */
export function describeMissingFolder(what: string): string {
  return `${what} failed in the sparse lane, and passed with the whole tree. Add the folders that it needs to the task's \`reads\`, or to \`worktrees.sparse\`.`;
}
