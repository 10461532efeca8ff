// A sparse lane has the folders that its task names and those that it has changed. Outside them, an absent file is
// never a deletion.
import { coneOf } from '../domain/paths/cone.ts';
import type { Fault } from '../domain/records.ts';
import type { Settings } from '../domain/settings.ts';
import type { Position, Task } from '../domain/task.ts';
import { changesBetween } from '../git/changes.ts';
import { isSparse, makeWhole, takeUnseenWrites, widen, widenToFiles } from '../git/sparse.ts';
import type { Worktree } from '../git/worktree.ts';
import { formatList, shellQuote } from '../support/text.ts';
import type { ActivePass } from './job.ts';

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

/** Reports each file once that was written while the lane did not have it, because its writer never saw what it held. */
export function unseenWriteFault({ job, host, lane }: ActivePass, changes: readonly { path: string }[]): Fault | null {
  const unseen = takeUnseenWrites(host.worktree);
  const paths = changes.map(({ path }) => path).filter((path) => unseen.has(path));
  if (paths.length === 0) return null;
  const forCommand = `Add its folder to \`reads\`, and run \`lanes retry ${shellQuote(job.task.id)} --fresh\`.`;
  const forWriter = `See what is gone with \`git diff ${lane.base} -- <path>\`, and put back what should stay.`;
  return {
    reason: 'scope',
    summary: `Written while the sparse lane did not have it, so its earlier content is gone: ${formatList(paths, 20)}.`,
    evidence: job.task.spec.run === undefined || job.isByHand ? forWriter : forCommand,
  };
}
