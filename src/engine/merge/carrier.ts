// Finds a change on the target by its content, whoever committed it there and however.

import { changesBetween, patchOfFiles } from '../../git/changes.ts';
import { type MergeInput, mergeTrees } from '../../git/merge-trees.ts';
import type { Landing } from '../../store/types.ts';
import { settleShared, sharedRuleFor } from '../project/shared-paths.ts';
import type { Workspace } from '../project/workspace.ts';

/** The change from one commit to another. */
export interface Span {
  base: string;
  head: string;
  /** Set when only these of its files count. */
  only?: readonly string[];
}

/** Each costs a merge or two. */
const MOST_COMMITS_TRIED = 40;
/** A longer list of paths slows git down more than it narrows the search. */
const MOST_PATHS = 100;
/** In bytes: the start of a patch is enough to tell what it resembles. */
const MOST_PATCH = 2 ** 22;

export async function filesIn({ git }: Workspace, { base, head }: Span): Promise<string[]> {
  return (await changesBetween(git, base, head)).map(({ path }) => path);
}

/** What a landing changed. Once git has pruned a commit that left the target, the lane's own commits stand in. */
export async function spanOf({ git, board }: Workspace, landing: Landing): Promise<Span | undefined> {
  const lane = landing.kind === 'merge' ? board.task(landing.task).lane : null;
  for (const { base, head } of [{ base: landing.parent, head: landing.commit }, ...(lane ? [lane] : [])]) {
    if ((await git.attempt(['rev-list', '--no-walk', base, head, '--'])).code === 0) return { base, head };
  }
  return undefined;
}

/** Whether a commit has a change already, could take it, or conflicts with it. */
export async function standingOf(ws: Workspace, commit: string, span: Span): Promise<'has' | 'lacks' | 'conflicts'> {
  const { git, settings } = ws;
  const { base, head, only } = span;
  // A rule that keeps the target's side must not be all that speaks for the change being there.
  const hasOwnFiles = (only ?? (await filesIn(ws, span))).some((path) => !sharedRuleFor(settings, path));
  const settle: MergeInput['settle'] = (path) => {
    const rule = settleShared(settings)(path);
    return rule === 'union' ? 'lines' : hasOwnFiles ? rule : undefined;
  };
  const { tree, conflicts } = await mergeTrees(git, { base, ours: commit, theirs: head, settle, asText: true });
  const counts = (path: string): boolean => only?.includes(path) ?? true;
  if (conflicts.some(counts)) return 'conflicts';
  return (await filesIn(ws, { base: commit, head: tree })).some(counts) ? 'lacks' : 'has';
}

/** The commits among these revisions that changed one of the files, oldest first, each followed by its parents. */
export async function commitsTouching(
  { git }: Workspace,
  revisions: readonly string[],
  files: readonly string[],
  walk: '--first-parent' | '--ancestry-path',
): Promise<string[][]> {
  const paths = files.filter((path) => !path.includes('\n')).slice(0, MOST_PATHS);
  const input = [...revisions, '--', ...paths.map((path) => `:(literal)${path}`), ''].join('\n');
  const flags = ['--no-commit-header', '--format=%H %P', '--full-history', '--reverse', walk];
  const lines = await git.output(['rev-list', ...flags, '--ignore-missing', '--stdin'], { input });
  return lines.split('\n').flatMap((line) => (line ? [line.trim().split(' ')] : []));
}

/** What was rebased lies at the new end, and what was squashed and built on at the old. */
function likeliest(commits: readonly string[][]): string[][] {
  return commits.toSpliced(MOST_COMMITS_TRIED / 2, Math.max(0, commits.length - MOST_COMMITS_TRIED));
}

/** The commit that brought in the first of these changes that any of them did. `commits` is from `commitsTouching`. */
export async function findCarrier(
  ws: Workspace,
  commits: readonly string[][],
  spans: readonly Span[],
): Promise<string | undefined> {
  for (const span of spans) {
    for (const [commit = '', parent] of likeliest(commits)) {
      if ((await standingOf(ws, commit, span)) !== 'has') continue;
      if (!parent || (await standingOf(ws, parent, span)) !== 'has') return commit;
    }
  }
  return undefined;
}

/** The commit that adds most of the lines that a change adds, and removes most of those that it removes. */
export async function findSimilar(
  ws: Workspace,
  commits: readonly string[][],
  span: Span,
): Promise<string | undefined> {
  const files = (await filesIn(ws, span)).filter((path) => !sharedRuleFor(ws.settings, path)).slice(0, MOST_PATHS);
  if (files.length === 0) return undefined;
  const linesOf = async (from: string, to: string): Promise<string[][]> => {
    const lines = (await patchOfFiles(ws.git, from, to, files, MOST_PATCH)).split('\n');
    const changed = lines.filter((line) => !/^(\+\+\+|---) /.test(line) && /\w/.test(line));
    return ['+', '-'].map((sign) => changed.filter((line) => line.startsWith(sign)));
  };
  const wanted = await linesOf(span.base, span.head);
  if (wanted.flat().length === 0) return undefined;
  for (const [commit = '', parent] of likeliest(commits)) {
    const made = new Set(parent ? (await linesOf(parent, commit)).flat() : []);
    const hasMost = (lines: string[]): boolean =>
      lines.length === 0 || lines.filter((line) => made.has(line)).length * 2 > lines.length;
    if (wanted.every(hasMost)) return commit;
  }
  return undefined;
}
