import { resolvePaths } from '../../domain/paths/resolve.ts';
import { unite } from '../../domain/paths/sets.ts';
import type { PathSet, TargetTree } from '../../domain/paths/types.ts';
import { findHolder } from '../../domain/plan/holders.ts';
import type { PlanInput } from '../../domain/plan/types.ts';
import { gitSync } from '../../git/repository.ts';
import { currentRun, parkedAgents } from '../../store/runs.ts';
import type { Task } from '../../store/types.ts';
import { EXIT, LanesError } from '../../support/errors.ts';
import { shellQuote } from '../../support/text.ts';
import { type Project, targetOf, taskNamed } from './project.ts';
import { sharedPaths } from './shared-paths.ts';

/** What a task declared and what it has claimed since. A claim stands apart, so that a declared `!` cannot undo it. */
export function pathSetOf({ spec, claimed }: Pick<Task, 'spec' | 'claimed'>, tree: TargetTree): PathSet {
  return claimed.reduce((set, pattern) => unite(set, resolvePaths([pattern], tree)), resolvePaths(spec.paths, tree));
}

/** The board as the planner sees it. With no run, it plans as if one had taken on every task. */
export function planInput(project: Project): PlanInput<Task> {
  const { board, settings } = project;
  const run = currentRun(board);
  return {
    tasks: board.tasks(),
    settings,
    shared: sharedPaths(settings),
    parallel: run?.parallel ?? null,
    parked: new Set(parkedAgents(board).keys()),
    selectAll: !run,
    files: () => targetFiles(project),
  };
}

const FILES_FRESH_MS = 10_000;
const listings = new WeakMap<Project, { at: number; files: string[] }>();

/** Only for choosing which path to show, so a listing that is a little old will do. */
function targetFiles(project: Project): string[] {
  const known = listings.get(project);
  if (known && Date.now() - known.at < FILES_FRESH_MS) return known.files;
  const listed = gitSync(
    project.repo.commonDir,
    'ls-tree',
    '-r',
    '-z',
    '--name-only',
    `refs/heads/${targetOf(project)}`,
  );
  const files = listed.lines.join('\n').split('\0').slice(0, -1);
  listings.set(project, { at: Date.now(), files });
  return files;
}

/** Call it in the transaction that takes the paths: then two processes cannot both find them free. */
export function requireFreePaths(project: Project, id: string, set: PathSet, { byAgent = false } = {}): void {
  const { tasks, shared, files } = planInput(project);
  const holder = findHolder(tasks, set, { shared, except: id, files });
  if (!holder) return;
  const other = shellQuote(holder.task);
  const { state } = taskNamed(project, holder.task);
  const first = state === 'open' ? `lanes finish ${other} && ` : state === 'ready' ? '' : `lanes wait ${other} && `;
  const fix =
    state === 'merged'
      ? 'Try again once its revert has ended.'
      : `Try again once that has landed (\`${first}lanes merge ${other}\`), or free it with \`lanes stop ${other}\`.`;
  throw new LanesError(`${holder.path} is held by the lane ${holder.task}.`, {
    fix: byAgent ? 'Leave that file alone, and say in your answer what needs to change there.' : fix,
    exitCode: EXIT.waiting,
  });
}
