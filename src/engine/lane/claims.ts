import { mayGrow } from '../../domain/choices.ts';
import type { UserEvent } from '../../domain/events.ts';
import { type CommitId, short } from '../../domain/ids.ts';
import { exactFiles, matches, unionOf } from '../../domain/paths/path-set.ts';
import { resolvePaths } from '../../domain/paths/resolve.ts';
import { BraceLimit, literalPattern } from '../../domain/paths/syntax.ts';
import type { Collision } from '../../domain/records.ts';
import { namedBy, protectedAmong, scopeCollisions, sharedPaths } from '../../domain/scope.ts';
import { SETTINGS_FILE } from '../../domain/settings.ts';
import { isAgentAtWork, isRunningByHand, laneOf, refusedPatterns } from '../../domain/state.ts';
import type { Lane, Task } from '../../domain/task.ts';
import { changesBetween } from '../../git/changes.ts';
import { commitsBetween, type Tip } from '../../git/commits.ts';
import type { Board, LeasedTask } from '../../store/board.ts';
import { hasCode, LanesError } from '../../support/errors.ts';
import { formatList } from '../../support/text.ts';
import type { Project } from '../project.ts';
import { targetOf } from '../project.ts';
import type { Workspace } from '../workspace.ts';

/** Adds all of the patterns to a task's paths, or none. An agent cannot claim the settings, which define its checks. */
export async function claimPaths(
  { board, settings, target }: Pick<Workspace, 'board' | 'settings' | 'target'>,
  task: Task,
  patterns: readonly string[],
  by: 'person' | 'agent',
): Promise<Task> {
  // Each pattern is resolved separately, and an exclusion by itself would match every other path.
  const exclusion = patterns.find((pattern) => pattern.startsWith('!'));
  if (exclusion) {
    throw new LanesError('claim-excludes', { pattern: exclusion });
  }
  const braces = new BraceLimit('one list of paths');
  for (const pattern of new Set([...task.spec.paths, ...task.claimed, ...patterns])) braces.add(pattern);

  const tree = await target.files();
  const paths = patterns.map((pattern) => resolvePaths([pattern], tree)).reduce(unionOf);
  if (by === 'agent' && matches(paths, SETTINGS_FILE)) {
    throw new LanesError('claim-settings', {});
  }
  const samples = patterns.map((pattern) => pattern.replace(/\/(\*\*)?$/, '/*'));
  const [guarded] = protectedAmong(settings.protect, task.spec, samples);
  if (guarded) {
    throw new LanesError('claim-protected', { id: task.id, path: guarded, byAgent: by === 'agent' });
  }
  try {
    return widen(board, task, { type: 'claim', patterns, paths, by });
  } catch (error) {
    const mustWait = by === 'agent' && hasCode(error, 'paths-held') && isAgentAtWork(board.task(task.key));
    if (mustWait) board.dispatch(task.key, { type: 'claim-refused', patterns, paths });
    throw error;
  }
}

/** Under `scope: grow`, claims the free files among those that the lane has touched. */
export function growScope(project: Project, task: Task, files: readonly string[]): void {
  const free = growableCollisions(project, task, files).flatMap(({ kind, path }) =>
    kind === 'out-of-scope' ? path : [],
  );
  if (free.length === 0) return;
  try {
    widen(project.board, task, {
      type: 'claim',
      patterns: free.map(literalPattern),
      paths: exactFiles(free),
      by: 'agent',
    });
  } catch (error) {
    // Another lane holds a file where these need a folder. They stay outside the task's paths.
    if (!(error instanceof LanesError)) throw error;
  }
}

function growableCollisions({ board, settings }: Project, task: Task, files: readonly string[]): Collision[] {
  if (!mayGrow(task.spec, settings)) return [];
  return scopeCollisions(task, files, board.tasks(), settings).filter(
    (collision) => !collision.protected && !matches(exactFiles([SETTINGS_FILE]), collision.path),
  );
}

/**
 * Returns why a lane must go back to the queue: it was refused a claim, it would grow into `files` that another lane
 * holds, or it got one of them from a lane that has landed since it began. No agent could fix any of these.
 */
export async function waitForPaths(
  ws: Workspace,
  held: LeasedTask,
  files: readonly string[],
): Promise<string | undefined> {
  if (isRunningByHand(held.task)) return undefined;
  const wanted = [
    ...growableCollisions(ws, held.task, files).flatMap(({ path, with: holder }) => (holder ? path : [])),
    ...(await overtaken(ws, held.task, files)),
  ];
  if (wanted.length > 0)
    ws.board.dispatch(held.key, {
      type: 'claim-refused',
      patterns: wanted.map(literalPattern),
      paths: exactFiles(wanted),
    });
  const patterns = refusedPatterns(held.task);
  return patterns.length > 0 ? `Waits for its turn at ${formatList(patterns)}. Its work is kept.` : undefined;
}

/** Returns the claimed files that another lane has changed on the target since this one's base. */
async function overtaken(ws: Workspace, task: Task, files: readonly string[]): Promise<string[]> {
  const shared = sharedPaths(ws.settings);
  const claimed = new Set(namedBy(task.claimed, files).filter((file) => !matches(shared, file)));
  if (claimed.size === 0) return [];
  const { changed, landed } = await movesSince(ws, laneOf(task).base, await ws.target.tip());
  return changed.filter((file) => claimed.has(file) && landed.some(({ pathSet }) => matches(pathSet, file)));
}

async function movesSince(
  { board, git }: Workspace,
  base: CommitId,
  tip: Tip,
): Promise<{ changed: string[]; landed: Task[] }> {
  if (base === tip.commit) return { changed: [], landed: [] };
  const [changes, commits] = await Promise.all([
    changesBetween(git, base, tip.commit),
    commitsBetween(git, base, tip.commit),
  ]);
  const landings = commits.flatMap((commit) => board.landings.get(commit) ?? []);
  return { changed: changes.map(({ path }) => path), landed: landings.map(({ task }) => board.task(task)) };
}

/** Tells an agent that its wait for paths is over, and what has changed meanwhile. */
export async function describeWaitEnded(
  ws: Workspace,
  { progress }: Task,
  { patterns, base }: NonNullable<Lane['awaited']>,
  tip: Tip,
): Promise<string> {
  const { changed, landed } = await movesSince(ws, base, tip);
  const question = progress.current?.fault?.question;
  const sentences = [
    `The task waited for ${formatList(patterns, 20)}, which you may now change.`,
    landed.length > 0 &&
      `These tasks landed meanwhile: ${formatList(
        landed.map(({ id }) => id),
        20,
      )}.`,
    changed.length > 0 &&
      `The folder was brought up to ${targetOf(ws)}, which changed ${formatList(changed, 50)}: see \`git diff ${short(base)} ${short(tip.commit)}\`.`,
    question && `You had said this, and no person has seen it, so ask again if it still stands: ${question}`,
  ];
  return sentences.filter(Boolean).join(' ');
}

function widen(board: Board, { key, id }: Task, claim: UserEvent & { type: 'claim' }): Task {
  return board.transact(() => {
    const task = board.dispatch(key, claim);
    board.note(id, `Claimed ${formatList(claim.patterns, 10)}.`);
    return task;
  });
}
