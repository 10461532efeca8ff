import type { Treeish } from '../../domain/ids.ts';
import { wrongState } from '../../domain/refusals.ts';
import { landedOf } from '../../domain/state.ts';
import type { Task, Version } from '../../domain/task.ts';
import { makeCommit, treeOfCommit } from '../../git/commits.ts';
import { mergeTrees } from '../../git/merge-trees.ts';
import { landedRange } from '../merge/combine.ts';
import { currentTree } from '../merge/eligibility.ts';
import { sharedConflictRules } from '../merge/lockfiles.ts';
import type { Workspace } from '../workspace.ts';

type Reader = Pick<Workspace, 'board' | 'settings' | 'git' | 'pool'>;

/** A change to show, which goes from `from` to the tree of `version`. */
export interface DiffRange {
  version: Version;
  from: Treeish;
  /** True if `from` has what was read before, so that the range holds only what is new. */
  isUnread: boolean;
  /** The files in which what was read conflicts with the target. `from` has git's markers in them. */
  conflicts: string[];
}

/** Returns what landed, or else all that is in the lane now, committed or not. */
export async function versionOf(ws: Reader, task: Task): Promise<Version> {
  if (landedOf(task)) {
    const { base, head } = await landedRange(ws, task);
    return { base, tree: await treeOfCommit(ws.git, head) };
  }
  if (!task.lane) throw wrongState(task, 'diff');
  return { base: task.lane.base, tree: task.lane.branch ? await currentTree(ws, task) : task.lane.tree };
}

/**
 * Returns the whole change, or what is new in it since `lastRead`. If the lane has a newer base by now, what was read
 * is merged into that base as the lane itself was, so that the target's changes are on both sides and do not show.
 */
export async function rangeOf({ git, settings }: Reader, version: Version, lastRead?: Version): Promise<DiffRange> {
  // No ref keeps a version that was read. If git has pruned it, everything counts as unread.
  const isKept = async (id: Treeish): Promise<boolean> => (await git.query(['cat-file', '-e', id])) !== undefined;
  if (!lastRead || !(await isKept(lastRead.tree)) || !(await isKept(lastRead.base)))
    return { version, from: version.base, isUnread: false, conflicts: [] };
  if (lastRead.base === version.base) return { version, from: lastRead.tree, isUnread: true, conflicts: [] };

  const { tree, conflicts } = await mergeTrees(git, {
    base: lastRead.base,
    ours: version.base,
    theirs: await makeCommit(git, lastRead.tree, [lastRead.base], 'What was read'),
    settle: sharedConflictRules(settings),
  });
  return { version, from: tree, isUnread: true, conflicts };
}
