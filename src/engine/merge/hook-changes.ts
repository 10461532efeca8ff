import { matches } from '../../domain/paths/match.ts';
import { holdsPaths } from '../../domain/plan/holders.ts';
import { changesBetween } from '../../git/changes.ts';
import { withPathsFrom } from '../../git/trees.ts';
import type { Worktree } from '../../git/worktree.ts';
import { isFinished } from '../../store/transitions.ts';
import type { Task } from '../../store/types.ts';
import { SETTINGS_FILE } from '../../support/settings-file.ts';
import { listSome } from '../../support/text.ts';
import { protectedAmong } from '../lane/protect.ts';
import { sharedPaths } from '../project/shared-paths.ts';
import type { Workspace } from '../project/workspace.ts';

/**
 * The tree that commit hooks made, without what they may not land: another lane's files, protected ones, and those
 * that were copied from the checkout or made by `setup`. Other files outside the lane's paths stay, and are named.
 */
export async function withoutStagedStrays(
  ws: Workspace,
  task: Task,
  worktree: Worktree,
  { from, to }: { from: string; to: string },
): Promise<string> {
  const { git, board, settings } = ws;
  const staged = (await changesBetween(git, from, to)).map(({ path }) => path);
  if (staged.length === 0) return to;
  const foreign = worktree.foreignFiles();
  const guarded = new Set(protectedAmong(settings, task, staged));
  const others = board
    .tasks()
    .filter((other) => other.key !== task.key && (holdsPaths(other) || (other.lane && !isFinished(other))));
  const isOwn = (path: string): boolean => matches(task.pathSet, path) || matches(sharedPaths(settings), path);
  const isBarred = (path: string): boolean =>
    foreign.has(path, true) ||
    guarded.has(path) ||
    (!isOwn(path) && (path === SETTINGS_FILE || others.some(({ pathSet }) => matches(pathSet, path))));

  const barred = staged.filter(isBarred);
  const extra = staged.filter((path) => !isBarred(path) && !isOwn(path));
  if (barred.length > 0) {
    const text = `A commit hook staged ${listSome(barred, 20)}, which this lane may not land. That is left out of the commit.`;
    board.emit({ type: 'warning', task: task.id, text });
  }
  if (extra.length > 0) {
    board.emit({ type: 'note', task: task.id, text: `A commit hook added ${listSome(extra, 20)} to the commit.` });
  }
  return withPathsFrom(git, to, from, barred);
}
