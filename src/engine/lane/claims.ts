import type { UserEvent } from '../../domain/events.ts';
import { exactFiles, matches, unionOf } from '../../domain/paths/path-set.ts';
import { resolvePaths } from '../../domain/paths/resolve.ts';
import { BraceLimit, literalPattern } from '../../domain/paths/syntax.ts';
import { protectedAmong, scopeCollisions } from '../../domain/scope.ts';
import { SETTINGS_FILE } from '../../domain/settings.ts';
import type { Task } from '../../domain/task.ts';
import type { Board } from '../../store/board.ts';
import { LanesError } from '../../support/errors.ts';
import { formatList } from '../../support/text.ts';
import type { Project } from '../project.ts';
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
  return widen(board, task, { type: 'claim', patterns, paths, by });
}

/** Under `scope: grow`, claims the free files among those that the lane has touched. */
export function growScope({ board, settings }: Project, task: Task, files: readonly string[]): void {
  if ((task.spec.scope ?? settings.scope) !== 'grow') return;
  const free = scopeCollisions(task, files, board.tasks(), settings)
    .filter((collision) => collision.kind === 'out-of-scope' && !collision.protected)
    .map(({ path }) => path)
    .filter((path) => !matches(exactFiles([SETTINGS_FILE]), path));
  if (free.length === 0) return;
  try {
    widen(board, task, { type: 'claim', patterns: free.map(literalPattern), paths: exactFiles(free), by: 'agent' });
  } catch (error) {
    // Another lane holds a file where these need a folder. They stay outside the task's paths.
    if (!(error instanceof LanesError)) throw error;
  }
}

function widen(board: Board, { key, id }: Task, claim: UserEvent & { type: 'claim' }): Task {
  return board.transact(() => {
    const task = board.dispatch(key, claim);
    board.note(id, `Claimed ${formatList(claim.patterns, 10)}.`);
    return task;
  });
}
