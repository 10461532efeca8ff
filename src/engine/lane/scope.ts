import { BraceLimit } from '../../domain/paths/brace-limit.ts';
import { matches } from '../../domain/paths/match.ts';
import { literalPattern } from '../../domain/paths/normalize.ts';
import { resolvePaths } from '../../domain/paths/resolve.ts';
import { exactFiles, unite } from '../../domain/paths/sets.ts';
import type { PathSet } from '../../domain/paths/types.ts';
import { holderOfFile, holdsPaths } from '../../domain/plan/holders.ts';
import { collisionsLeft } from '../../store/collisions.ts';
import type { Collision, Task } from '../../store/types.ts';
import { LanesError } from '../../support/errors.ts';
import { SETTINGS_FILE } from '../../support/settings-file.ts';
import { listSome, oneLine, shellQuote } from '../../support/text.ts';
import { requireFreePaths } from '../project/planning.ts';
import { type Project, targetOf } from '../project/project.ts';
import { sharedPaths } from '../project/shared-paths.ts';
import type { Workspace } from '../project/workspace.ts';
import { protectedAmong } from './protect.ts';

/** The board is rewritten with each change to a task, so a stray `node_modules` must not be listed whole. */
export const MOST_COLLISIONS = 200;

/** The changed files that the task may not touch. */
export function scopeCollisions({ board, settings }: Project, task: Task, files: readonly string[]): Collision[] {
  const shared = sharedPaths(settings);
  const guarded = new Set(protectedAmong(settings, task, files));
  const outside = [
    ...new Set([...guarded, ...files.filter((file) => !matches(task.pathSet, file) && !matches(shared, file))]),
  ];
  const live = outside.length > 0 ? board.tasks().filter(holdsPaths) : [];
  return outside.slice(0, MOST_COLLISIONS).map((path) => {
    const holder = holderOfFile(live, path, task.id);
    return {
      kind: holder ? 'claimed' : 'out-of-scope',
      path,
      with: holder,
      ...(guarded.has(path) && { protected: true }),
    };
  });
}

/** Widens a task's paths, all or none. A lane cannot give itself the settings, which hold its own checks. */
export async function claimPaths(
  ws: Workspace,
  key: number,
  patterns: readonly string[],
  { byAgent }: { byAgent: boolean },
): Promise<Task> {
  // Each pattern is resolved alone, and an exclusion alone stands for every other path.
  const exclusion = patterns.find((pattern) => pattern.startsWith('!'));
  if (exclusion) {
    throw new LanesError(`"${oneLine(exclusion, 60)}" takes paths out, and a claim only adds them.`, {
      fix: 'Claim just the paths that are meant.',
    });
  }
  const braces = new BraceLimit('one list of paths');
  const { spec, claimed } = ws.board.task(key);
  for (const pattern of new Set([...spec.paths, ...claimed, ...patterns])) braces.admit(pattern);
  const tree = await ws.target.files(targetOf(ws));
  const set = patterns.map((pattern) => resolvePaths([pattern], tree)).reduce(unite);
  if (byAgent && matches(set, SETTINGS_FILE)) {
    throw new LanesError(`A lane cannot claim ${SETTINGS_FILE}.`, { fix: 'A person can, from outside the lane.' });
  }
  const [guarded] = protectedAmong(
    ws.settings,
    ws.board.task(key),
    patterns.map((pattern) => pattern.replace(/\/(\*\*)?$/, '/*')),
  );
  if (guarded) {
    throw new LanesError(`${guarded} is protected in ${SETTINGS_FILE}, so no claim gives it to a lane.`, {
      fix: byAgent
        ? 'Leave it alone, and say in your answer what the user needs to change there.'
        : `Declare it with \`lanes edit ${shellQuote(ws.board.task(key).id)} --paths <all its paths>\`.`,
    });
  }
  return ws.board.transact(() => {
    const task = widen(ws, key, patterns, set, byAgent);
    return byAgent ? task : ws.board.update(key, { granted: [...new Set([...(task.granted ?? []), ...patterns])] });
  });
}

/** Under `scope: grow`, claims the free files among those that the lane has touched. */
export function growScope(project: Project, key: number, files: readonly string[]): void {
  const { board, settings } = project;
  board.transact(() => {
    const task = board.task(key);
    if ((task.spec.scope ?? settings.scope) !== 'grow') return;
    const free = scopeCollisions(project, task, files)
      .filter(
        (stray) =>
          stray.kind === 'out-of-scope' && !stray.protected && !matches(exactFiles([SETTINGS_FILE]), stray.path),
      )
      .map(({ path }) => path);
    try {
      if (free.length > 0) widen(project, key, free.map(literalPattern), exactFiles(free));
    } catch (error) {
      // Another lane holds a file where these need a folder. They stay scope faults.
      if (!(error instanceof LanesError)) throw error;
    }
  });
}

function widen(project: Project, key: number, patterns: readonly string[], set: PathSet, byAgent = true): Task {
  const { board } = project;
  return board.transact(() => {
    const task = board.task(key);
    if (holdsPaths(task)) requireFreePaths(project, task.id, set, { byAgent });
    const pathSet = unite(task.pathSet, set);
    board.emit({ type: 'note', task: task.id, text: `Claimed ${listSome(patterns, 10)}.` });
    return board.update(key, {
      pathSet,
      claimed: [...new Set([...task.claimed, ...patterns])],
      collisions: collisionsLeft(task, pathSet),
    });
  });
}
