import { nextStep } from '../engine/lane/next-step.ts';
import { followTarget } from '../engine/merge/follow.ts';
import { type Project, worktreesDir } from '../engine/project/project.ts';
import { openWorkspace, type Workspace } from '../engine/project/workspace.ts';
import { asOwner } from '../engine/run/recover.ts';
import { GitError } from '../git/git.ts';
import { requireGitVersion, requireIdentity } from '../git/requirements.ts';
import { requireWorktreesDir } from '../git/worktrees-dir.ts';
import { restoreLanded } from '../store/namesakes.ts';
import { isFinished } from '../store/transitions.ts';
import type { Task } from '../store/types.ts';
import { LanesError } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';

/** Runs an operation that has effects in git, on record as this process's own. */
export function act<T>(project: Project, action: (ws: Workspace) => Promise<T>): Promise<T> {
  const ws = openWorkspace(project);
  return asOwner(ws, async () => {
    restoreLanded(ws.board);
    await followOrWarn(ws);
    try {
      return await action(ws);
    } finally {
      restoreLanded(ws.board);
    }
  });
}

/** Every command does this first, so a repository in which it fails must not shut them all out. */
export async function followOrWarn(ws: Workspace): Promise<void> {
  try {
    await followTarget(ws);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const text = `Whether the landed tasks are still on the target could not be checked: ${error.message}`;
    ws.board.emit({ type: 'warning', task: null, text });
  }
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
