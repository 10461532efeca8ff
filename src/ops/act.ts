import { isFinished } from '../board/transitions.ts';
import type { Task } from '../board/types.ts';
import { requireGitVersion, requireIdentity } from '../git/requirements.ts';
import { requireWorktreesDir } from '../git/worktrees-dir.ts';
import { nextStep } from '../lane/next-step.ts';
import { type Project, worktreesDir } from '../project/project.ts';
import { openWorkspace, type Workspace } from '../project/workspace.ts';
import { asOwner } from '../run/recover.ts';
import { LanesError } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';

/** Runs an operation that has effects in git, on record as this process's own. */
export function act<T>(project: Project, action: (ws: Workspace) => Promise<T>): Promise<T> {
  const ws = openWorkspace(project);
  return asOwner(ws, () => action(ws));
}

/** For operations that make commits. */
export function requireWorkingGit({ repo, settings }: Project): void {
  requireGitVersion(repo);
  requireIdentity(repo);
  requireWorktreesDir(repo, worktreesDir({ repo, settings }));
}

/** The error for an operation that a task's state does not allow. */
export function wrongState(task: Task, wanted: string): LanesError {
  const id = shellQuote(task.id);
  const state = task.phase === 'merge' ? 'in the merge stage' : task.state;
  const next =
    task.owner && !isFinished(task)
      ? `lanes wait ${id}\` or \`lanes stop ${id}`
      : (nextStep(task) ?? (task.state === 'todo' ? `lanes run --only ${id}` : `lanes show ${id}`));
  return new LanesError(`${task.id} is ${state}: ${wanted}.`, { fix: `Run \`${next}\`.` });
}
