import type { CommitId, TreeId, Treeish } from '../../domain/ids.ts';
import type { Landing } from '../../domain/records.ts';
import { sharedRuleFor } from '../../domain/scope.ts';
import { laneOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { changesBetween, patchOfFiles } from '../../git/changes.ts';
import { findCommit, makeCommit, treeOfCommit } from '../../git/commits.ts';
import { type MergeInput, mergeTrees } from '../../git/merge-trees.ts';
import { saveCommit } from '../../git/saved-refs.ts';
import { landingRemote, targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { sharedConflictRules } from './lockfiles.ts';
import { landingMessage } from './message.ts';
import type { MergeContext } from './types.ts';

// Finds a change on the target by its content, regardless of who committed it or how.

/** The change from one commit to another. */
export interface CommitRange {
  base: CommitId;
  head: CommitId;
  /** If set, only these files of the change are compared. */
  only?: readonly string[];
}

type CommitWithParents = [commit: CommitId, ...parents: CommitId[]];

/** Each commit costs one or two merges. */
const MAX_COMMITS_TRIED = 40;
/** A longer list of paths slows git down more than it narrows the search. */
const MAX_PATHS = 100;
/** The start of a patch is enough to measure similarity. */
const MAX_PATCH_BYTES = 2 ** 22;

export async function filesIn(
  { git }: MergeContext,
  { base, head }: Record<'base' | 'head', Treeish>,
): Promise<string[]> {
  return (await changesBetween(git, base, head)).map(({ path }) => path);
}

/** Returns a landing's commit range. If git has pruned the landed commit, the lane's own commits are used instead. */
export async function rangeOfLanding(
  { git, board }: Pick<MergeContext, 'git' | 'board'>,
  landing: Landing,
): Promise<CommitRange | undefined> {
  const lane = landing.kind === 'merge' ? board.task(landing.task).lane : null;
  for (const { base, head } of [{ base: landing.parent, head: landing.commit }, ...(lane ? [lane] : [])]) {
    if ((await findCommit(git, base)) && (await findCommit(git, head))) return { base, head };
  }
  return undefined;
}

/** Returns whether a commit already has a change, lacks it, or conflicts with it. */
export async function changeStatusIn(
  context: MergeContext,
  commit: CommitId,
  range: CommitRange,
): Promise<'has' | 'lacks' | 'conflicts'> {
  const { git, settings } = context;
  const { base, head, only } = range;
  // A rule that keeps the target's side must not be the only evidence that the change is present.
  const hasOwnFiles = (only ?? (await filesIn(context, range))).some((path) => !sharedRuleFor(settings, path));
  const settle: MergeInput['settle'] = (path) => {
    const rule = sharedConflictRules(settings)(path);
    return rule === 'union' ? 'lines' : hasOwnFiles ? rule : undefined;
  };
  const { tree, conflicts } = await mergeTrees(git, { base, ours: commit, theirs: head, settle, asText: true });
  const counts = (path: string): boolean => only?.includes(path) ?? true;
  if (conflicts.some(counts)) return 'conflicts';
  return (await filesIn(context, { base: commit, head: tree })).some(counts) ? 'lacks' : 'has';
}

/** Returns the commits among these revisions that changed one of the files, oldest first. */
export async function commitsTouching(
  { git }: MergeContext,
  revisions: readonly string[],
  files: readonly string[],
  walk: '--first-parent' | '--ancestry-path',
): Promise<CommitWithParents[]> {
  const paths = files.filter((path) => !path.includes('\n')).slice(0, MAX_PATHS);
  const input = [...revisions, '--', ...paths.map((path) => `:(literal)${path}`), ''].join('\n');
  const flags = ['--no-commit-header', '--format=%H %P', '--full-history', '--reverse', walk];
  const lines = await git.output(['rev-list', ...flags, '--ignore-missing', '--stdin'], { input });
  return lines.split('\n').flatMap((line) => (line ? [line.trim().split(' ') as CommitWithParents] : []));
}

/** Keeps both ends of a long list. A rebased change is near the new end, and a squashed one is near the old end. */
function oldestAndNewest(commits: readonly CommitWithParents[]): CommitWithParents[] {
  return commits.toSpliced(MAX_COMMITS_TRIED / 2, Math.max(0, commits.length - MAX_COMMITS_TRIED));
}

/** Returns the commit that introduced a change, trying `ranges` in order. `commits` comes from `commitsTouching`. */
export async function findIntroducingCommit(
  context: MergeContext,
  commits: readonly CommitWithParents[],
  ranges: readonly CommitRange[],
): Promise<CommitId | undefined> {
  for (const range of ranges) {
    for (const [commit, parent] of oldestAndNewest(commits)) {
      if ((await changeStatusIn(context, commit, range)) !== 'has') continue;
      if (!parent || (await changeStatusIn(context, parent, range)) !== 'has') return commit;
    }
  }
  return undefined;
}

/** Returns a commit that adds most of the lines that a change adds, and removes most of those that it removes. */
export async function findSimilar(
  context: MergeContext,
  commits: readonly CommitWithParents[],
  range: CommitRange,
): Promise<CommitId | undefined> {
  const files = (await filesIn(context, range))
    .filter((path) => !sharedRuleFor(context.settings, path))
    .slice(0, MAX_PATHS);
  if (files.length === 0) return undefined;
  const linesOf = async (from: CommitId, to: CommitId): Promise<string[][]> => {
    const lines = (await patchOfFiles(context.git, from, to, files, MAX_PATCH_BYTES)).split('\n');
    const changed = lines.filter((line) => !/^(\+\+\+|---) /.test(line) && /\w/.test(line));
    return ['+', '-'].map((sign) => changed.filter((line) => line.startsWith(sign)));
  };
  const wanted = await linesOf(range.base, range.head);
  if (wanted.flat().length === 0) return undefined;
  for (const [commit, parent] of oldestAndNewest(commits)) {
    const made = new Set(parent ? (await linesOf(parent, commit)).flat() : []);
    const hasMost = (lines: string[]): boolean =>
      lines.length === 0 || lines.filter((line) => made.has(line)).length * 2 > lines.length;
    if (wanted.every(hasMost)) return commit;
  }
  return undefined;
}

// A lane that a person has squashed, cherry-picked or merged into the target has nothing left to land.

/** Returns the commit that brought a lane's whole change into `tip`, if there is one. */
export async function findLaneOnTarget(
  context: MergeContext,
  task: Task,
  tip: CommitId,
): Promise<CommitId | undefined> {
  const { base, head, tree } = laneOf(task);
  const [files, changedOnTarget] = await Promise.all([
    filesIn(context, { base, head: tree }),
    filesIn(context, { base, head: tip }),
  ]);
  const changed = new Set(changedOnTarget);
  if (files.length === 0 || !files.every((path) => changed.has(path))) return undefined;
  const status = await changeStatusIn(context, tip, { base, head });
  if (status === 'lacks') return undefined;
  // A conflict may come from later edits, or from the way a manual merge was resolved.
  const commits = await commitsTouching(context, [tip, `^${base}`], files, '--first-parent');
  const found = await findIntroducingCommit(context, commits, [{ base, head }]);
  if (found) return found;
  return commits.find(([, , ...merged]) => merged.includes(head))?.[0] ?? (status === 'has' ? tip : undefined);
}

/**
 * Returns the record for a lane that someone else merged. Its commit is on no branch, and holds only
 * the lane's change for `diff` and `revert`.
 */
export async function landingByHand(
  ws: Pick<Workspace, 'repo' | 'board' | 'settings' | 'git'>,
  task: Task,
  landedIn: CommitId,
  work: { base: CommitId; tree: TreeId } = laneOf(task),
): Promise<Landing> {
  const { git, board } = ws;
  const landedTree = await treeOfCommit(git, landedIn);
  const commit = await makeCommit(git, work.tree, [work.base], landingMessage(ws, task, []));
  await saveCommit(git, task.record, 'change', commit);
  return {
    kind: 'merge',
    task: task.key,
    id: task.id,
    target: targetOf(ws),
    remote: landingRemote(ws),
    parent: work.base,
    commit,
    rewrittenAs: landedIn,
    checks: (board.history(task).at(-1)?.checks ?? []).filter((check) => check.tree === landedTree),
    accepted: [],
    at: Date.now(),
  };
}
