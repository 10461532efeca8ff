import type { CommitId } from '../../domain/ids.ts';
import type { Collision, Landing } from '../../domain/records.ts';
import { lastExecuted } from '../../domain/records.ts';
import { landedOf, laneOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { changesBetween } from '../../git/changes.ts';
import { isAncestor, makeCommit } from '../../git/commits.ts';
import { oneLine, printable, trimMiddle } from '../../support/text.ts';
import type { Project } from '../project.ts';
import type { MergeContext } from './types.ts';

export const TRAILERS = { merge: 'Lane', revert: 'Reverts-Lane' } satisfies Record<Landing['kind'], string>;

const MAX_TEXT = 8000;
const CLOSING_TRAILERS = /\n((?:\n[\w-]+:.*)+)$/;
/** Git accepts a key in any case, and `trailer.separators` can allow any symbol after it. */
const OWN_TRAILER = /^(Lane|Lane-Collision|Reverts-Lane)\s*[^\p{L}\p{N}\s-]/iu;
/** Git ignores trailers below a patch divider or a scissors line, whatever the comment character is. */
const ENDS_THE_MESSAGE = /^---(\s|$)|^\S.*-{8} >8 -{8}/;

export function landingMessage({ board, settings }: Project, task: Task, accepted: readonly Collision[]): string {
  const last = lastExecuted(board.history(task));
  const values: Record<string, string> = {
    id: task.id,
    title: oneLine(task.spec.title),
    prompt: task.spec.prompt ?? '',
    response: last?.response ?? '',
    agent: last?.agent ?? '',
  };
  const fill = (template: string): string =>
    printable(template.replace(/\{(\w+)\}/g, (_, name: string) => trimMiddle(values[name] ?? '', MAX_TEXT)));
  const [body = '', closing = ''] = settings.merge.message.trimEnd().split(CLOSING_TRAILERS);
  const text =
    fill(body)
      .replace(/\n{3,}/g, '\n\n')
      .trim() || task.id;
  // Git reads trailers only from the last paragraph, so the template's trailers go there too, one per line.
  const trailers = [
    ...closing
      .split('\n')
      .filter((line) => line && !OWN_TRAILER.test(line))
      .map((line) => oneLine(fill(line), MAX_TEXT)),
    `${TRAILERS.merge}: ${task.id}`,
    ...accepted.map(({ kind, path }) => `Lane-Collision: ${kind} ${oneLine(path)}`),
  ];
  return [...text.split('\n').map(asPlainText), '', ...trailers].join('\n');
}

/** Indents lines that are special to git when they start in the first column. A subject is never a trailer. */
function asPlainText(line: string, index: number): string {
  return ENDS_THE_MESSAGE.test(line) || (index > 0 && OWN_TRAILER.test(line)) ? ` ${line}` : line;
}

export function revertMessage(task: Task): string {
  const { id, spec } = task;
  const { commit, rewrittenAs } = landedOf(task) ?? {};
  const what = rewrittenAs ? `its part of commit ${rewrittenAs}` : `commit ${commit}`;
  return `Revert "${oneLine(spec.title)}"\n\nThis reverts ${what}.\n\n${TRAILERS.revert}: ${id}`;
}

/**
 * Returns the second parent of a landing under `strategy: merge`, if any. This is the lane's own history, unless that
 * includes a failed pass or a file that ends up unchanged. In that case it is a single commit with the lane's work.
 */
export async function extraParents(
  { git, board, settings }: MergeContext,
  task: Task,
  parent: CommitId,
): Promise<CommitId[]> {
  const { base, head, tree } = laneOf(task);
  // If the target was rewritten below the lane, the lane's history would bring back the removed commits.
  if (settings.merge.strategy !== 'merge' || !(await isAncestor(git, base, parent))) return [];

  const hasFailedPass = board
    .history(task)
    .some((pass) => pass.fault && pass.tree !== null && pass.tree !== tree && pass.tree !== pass.startTree);
  const changed = new Set((await changesBetween(git, base, tree)).map(({ path }) => path));
  const list = ['diff-tree', '--stdin', '-r', '-z', '-c', '--root', '--no-commit-id', '--no-renames', '--name-only'];
  const touched = await git.fields(list, { input: await git.output(['rev-list', `${base}..${head}`]) });
  if (!hasFailedPass && touched.every((path) => changed.has(path))) return [head];
  return [await makeCommit(git, tree, [base], `${task.id}: ${oneLine(task.spec.title)}`)];
}
