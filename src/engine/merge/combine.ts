import { type CommitId, short, type TreeId } from '../../domain/ids.ts';
import type { Collision } from '../../domain/records.ts';
import { describeCollision } from '../../domain/records.ts';
import { MAX_COLLISIONS, scopeCollisions, sharedRuleFor } from '../../domain/scope.ts';
import { landedOf, laneOf } from '../../domain/state.ts';
import type { Task } from '../../domain/task.ts';
import { type Change, changesBetween } from '../../git/changes.ts';
import type { Tip } from '../../git/commits.ts';
import { findCommit, hasTrailer, readTrailers } from '../../git/commits.ts';
import { type MergeInput, mergeTrees } from '../../git/merge-trees.ts';
import { LanesError } from '../../support/errors.ts';
import { formatList } from '../../support/text.ts';
import { type CommitRange, changeStatusIn, filesIn, rangeOfLanding } from './find-change.ts';
import { sharedConflictRules } from './lockfiles.ts';
import { TRAILERS } from './message.ts';
import type { MergeContext, MergeFailure, MergeRequest } from './types.ts';

/** What a candidate is built on: the target's tip, or the candidate ahead of it. */
export interface Parent extends Tip {
  /** The tasks of the candidates ahead, which have not landed yet, keyed by commit. */
  ahead: ReadonlyMap<string, Task>;
}

export interface Combination {
  tree: TreeId;
  changes: readonly Change[];
  collisions: Collision[];
  conflicts: string[];
  /** Set when the result cannot land, whether or not its checks would pass. */
  failure: MergeFailure | null;
}

/** Computes the merge or revert of a lane on top of `parent`. It moves no ref and runs no configured command. */
export async function combine(
  context: MergeContext,
  task: Task,
  request: MergeRequest,
  parent: Parent,
): Promise<Combination> {
  const { git, settings } = context;
  const isRevert = request.kind === 'revert';
  const { base, head } = await sidesOf(context, task, request);
  const rule = sharedConflictRules(settings, { willRegenerate: true });
  // A union merge would keep the lines that a revert must remove.
  const settle: MergeInput['settle'] = (path) => (isRevert && rule(path) === 'union' ? 'lines' : rule(path));
  const [changes, targetChanges, { tree, conflicts }] = await Promise.all([
    changesBetween(git, base, isRevert ? head : laneOf(task).tree),
    isRevert ? [] : changesBetween(git, base, parent.commit),
    !isRevert && base === parent.commit
      ? { tree: laneOf(task).tree, conflicts: [] }
      : mergeTrees(git, { base, ours: parent.commit, theirs: head, settle, withoutUnion: isRevert }),
  ]);

  const files = changes.map(({ path }) => path);
  const changedOnTarget = new Set(targetChanges.map(({ path }) => path));
  const onBoth = files.filter((path) => changedOnTarget.has(path) && !sharedRuleFor(settings, path));
  const collisions = isRevert
    ? []
    : [
        ...scopeCollisions(task, files, context.board.tasks(), settings),
        ...(await blame(context, onBoth, base, parent)),
      ];
  // Holding a lane back asks for a person's eye, which a pull request gets anyway.
  const holdsChanged = settings.merge.collisions === 'hold' && settings.land !== 'pr';
  const isHeld = ({ kind }: Collision): boolean => kind !== 'target-changed' || holdsChanged;
  const held = collisions.filter((each) => (request.acceptCollisions ? each.protected : isHeld(each)));

  const failed = (reason: MergeFailure['reason'], summary: string): MergeFailure => ({
    kind: 'failed',
    reason,
    summary,
    evidence: '',
    collisions,
  });
  // A revert has no collisions to say who changed these files, so that is looked up here.
  const named = isRevert ? (await blame(context, conflicts, base, parent)).map(describeCollision) : conflicts;
  const inConflict = conflicts.length > 0 ? `It conflicts with the target in ${formatList(named, 20)}.` : '';
  let failure = inConflict ? failed('conflict', inConflict) : null;
  if (held.length > 0) {
    const summary = `It collides on ${formatList(held.map(describeCollision), 20)}. ${inConflict}`.trim();
    failure = { ...failed('collision', summary), cause: conflicts.length > 0 ? 'also-conflicts' : undefined };
  }
  return { tree, changes, collisions, conflicts, failure };
}

/** Returns the range that a task originally landed, even if the target has been rewritten since. */
export async function landedRange(context: MergeContext, task: Task): Promise<CommitRange> {
  const landing = context.board.landings.get(landedOf(task)?.commit ?? '');
  if (!landing) throw new Error(`Task ${task.id} has not landed.`);
  const range = await rangeOfLanding(context, landing);
  if (range) return range;
  throw new LanesError('landing-pruned', {
    id: task.id,
    commit: short(landing.commit),
    carrier: short(landing.rewrittenAs ?? landing.commit),
  });
}

/** Returns the range that a request merges. A revert merges the commit's parent, with the commit as the base. */
export async function sidesOf(context: MergeContext, task: Task, { kind }: MergeRequest): Promise<CommitRange> {
  if (kind === 'merge') return laneOf(task);
  const landed = await landedRange(context, task);
  const { base, head } = (await editedRange(context, task, landed)) ?? landed;
  return { base: head, head: base };
}

/** Returns the task's commit as a person edited it in an amend or a rebase, provided that it holds no other work. */
async function editedRange(context: MergeContext, task: Task, landed: CommitRange): Promise<CommitRange | undefined> {
  const head = landedOf(task)?.rewrittenAs;
  if (!head || (await changeStatusIn(context, head, landed)) !== 'conflicts') return undefined;
  const [message] = await readTrailers(context.git, [head], '--no-walk');
  const isAlone = context.board.landings.all().filter(({ rewrittenAs }) => rewrittenAs === head).length === 1;
  const base = await findCommit(context.git, `${head}^`);
  if (!base || !isAlone || !message || !hasTrailer(message, TRAILERS.merge, task.id)) return undefined;
  const own = new Set(await filesIn(context, landed));
  return (await filesIn(context, { base, head })).every((path) => own.has(path)) ? { base, head } : undefined;
}

/** Names the lane or commit that last changed each file. */
async function blame(
  { git, board }: MergeContext,
  files: string[],
  base: CommitId,
  parent: Parent,
): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const path of files.slice(0, MAX_COLLISIONS)) {
    const commit = await git.line([
      'rev-list',
      '-1',
      '--first-parent',
      `${base}..${parent.commit}`,
      '--',
      `:(literal)${path}`,
    ]);
    const by = parent.ahead.get(commit)?.id ?? board.landings.get(commit)?.id ?? short(commit || parent.commit);
    collisions.push({ kind: 'target-changed', path, with: by });
  }
  return collisions;
}
