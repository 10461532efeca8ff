import { type Change, changesBetween } from '../../git/changes.ts';
import { short, type Tip } from '../../git/commits.ts';
import { type MergeInput, mergeTrees } from '../../git/merge-trees.ts';
import { hasTrailer, readTrailers } from '../../git/trailers.ts';
import { describeCollision } from '../../store/collisions.ts';
import type { Collision, Task } from '../../store/types.ts';
import { LanesError } from '../../support/errors.ts';
import { listSome } from '../../support/text.ts';
import { laneOf } from '../lane/live-lane.ts';
import { MOST_COLLISIONS, scopeCollisions } from '../lane/scope.ts';
import { settleShared, sharedRuleFor } from '../project/shared-paths.ts';
import type { Workspace } from '../project/workspace.ts';
import { filesIn, type Span, spanOf, standingOf } from './carrier.ts';
import { TRAILERS } from './message.ts';
import type { Failure, MergeRequest } from './types.ts';

/** What a candidate is built on: the target's tip, or the candidate ahead of it. */
export interface Parent extends Tip {
  /** The tasks of the candidates below, which have not landed yet, by commit. */
  ahead: ReadonlyMap<string, Task>;
}

export interface Combination {
  tree: string;
  changes: readonly Change[];
  collisions: Collision[];
  conflicts: string[];
  /** Why it cannot land, whatever its checks would say. */
  failure: Failure | null;
}

/** Works out a lane, or the undoing of one, on top of `parent`. It moves no ref and runs no configured command. */
export async function combine(ws: Workspace, task: Task, request: MergeRequest, parent: Parent): Promise<Combination> {
  const { git, settings } = ws;
  const isRevert = request.kind === 'revert';
  const { base, head } = await sidesOf(ws, task, request);
  const rule = settleShared(settings, { willRegenerate: true });
  // A union would keep the very lines that a revert is to take out.
  const settle: MergeInput['settle'] = (path) => (isRevert && rule(path) === 'union' ? 'lines' : rule(path));
  const [changes, meanwhile, { tree, conflicts }] = await Promise.all([
    changesBetween(git, base, isRevert ? head : laneOf(task).tree),
    isRevert ? [] : changesBetween(git, base, parent.commit),
    !isRevert && base === parent.commit
      ? { tree: laneOf(task).tree, conflicts: [] }
      : mergeTrees(git, { base, ours: parent.commit, theirs: head, settle, withoutUnion: isRevert }),
  ]);

  const files = changes.map(({ path }) => path);
  const changedOnTarget = new Set(meanwhile.map(({ path }) => path));
  const onBoth = files.filter((path) => changedOnTarget.has(path) && !sharedRuleFor(settings, path));
  const collisions = isRevert ? [] : [...scopeCollisions(ws, task, files), ...(await blame(ws, onBoth, base, parent))];
  const isHeld = ({ kind }: Collision): boolean => kind !== 'target-changed' || settings.merge.collisions === 'hold';
  const held = collisions.filter((each) => (request.acceptCollisions ? each.protected : isHeld(each)));

  const failed = (reason: Failure['reason'], summary: string): Failure => ({
    kind: 'failed',
    reason,
    summary,
    evidence: '',
    collisions,
  });
  // A lane's collisions say who changed these files, and a revert has none.
  const named = isRevert ? (await blame(ws, conflicts, base, parent)).map(describeCollision) : conflicts;
  const inConflict = conflicts.length > 0 ? `It conflicts with the target in ${listSome(named, 20)}.` : '';
  let failure = inConflict ? failed('conflict', inConflict) : null;
  if (held.length > 0) {
    const summary = `It collides on ${listSome(held.map(describeCollision), 20)}. ${inConflict}`.trim();
    failure = { ...failed('collision', summary), cause: conflicts.length > 0 ? 'also-conflicts' : undefined };
  }
  return { tree, changes, collisions, conflicts, failure };
}

/** What a task landed, as it was then, whatever has been done to the target's history since. */
export async function landedSpan(ws: Workspace, task: Task): Promise<Span> {
  const landing = ws.board.landings.get(task.commit ?? '');
  if (!landing) throw new Error(`Task ${task.id} has not landed.`);
  const span = await spanOf(ws, landing);
  if (span) return span;
  throw new LanesError(`${task.id} landed as ${short(landing.commit)}, which git no longer has.`, {
    fix: `Use git on the commit that has its change now: \`git show ${short(landing.rewrittenAs ?? landing.commit)}\`.`,
  });
}

/** What a request brings in. Undoing a commit is merging its parent, with the commit as the base. */
export async function sidesOf(ws: Workspace, task: Task, { kind }: MergeRequest): Promise<Span> {
  if (kind === 'merge') return laneOf(task);
  const landed = await landedSpan(ws, task);
  const { base, head } = (await editedSpan(ws, task, landed)) ?? landed;
  return { base: head, head: base };
}

/** The task's commit as a person has edited it, in an amend or a rebase, provided that it holds no other work. */
async function editedSpan(ws: Workspace, { id, rewrittenAs: head }: Task, landed: Span): Promise<Span | undefined> {
  if (!head || (await standingOf(ws, head, landed)) !== 'conflicts') return undefined;
  const [message] = await readTrailers(ws.git, [head], '--no-walk');
  const isAlone = ws.board.landings.all().filter(({ rewrittenAs }) => rewrittenAs === head).length === 1;
  const base = (await ws.git.attempt(['rev-parse', '--verify', '--quiet', `${head}^`])).stdout.trim();
  if (!base || !isAlone || !message || !hasTrailer(message, TRAILERS.merge, id)) return undefined;
  const own = new Set(await filesIn(ws, landed));
  return (await filesIn(ws, { base, head })).every((path) => own.has(path)) ? { base, head } : undefined;
}

/** Names the lane or commit that last changed each file. */
async function blame({ git, board }: Workspace, files: string[], base: string, parent: Parent): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const path of files.slice(0, MOST_COLLISIONS)) {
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
