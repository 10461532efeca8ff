import { followTarget, unfollowedTip } from '../engine/merge/follow.ts';
import { openProject, type Project, worktreesDir } from '../engine/project.ts';
import { asOwner, needsRecovery } from '../engine/recovery.ts';
import { openWorkspace, type Workspace } from '../engine/workspace.ts';
import { requireGitVersion, requireIdentity } from '../git/requirements.ts';
import { requireWorktreesDir } from '../git/worktrees-dir.ts';
import { restoreLanded } from '../store/reused-ids.ts';
import { hasCode } from '../support/errors.ts';
import { isDiskFailure } from '../support/files.ts';

/** Runs an operation that changes git, with this process registered as an owner on the board. */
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

/** Every command does this first, so a git failure is only a warning. Otherwise it would block all commands. */
export async function followOrWarn(ws: Workspace): Promise<void> {
  try {
    await followTarget(ws);
  } catch (error) {
    if (!hasCode(error, 'git-failed')) throw error;
    const text = `Could not check whether the landed tasks are still on the target: ${error.message}`;
    ws.board.emit({ type: 'warning', task: null, text });
  }
}

/** Checks the requirements of operations that make commits. */
export function requireWorkingGit({ repo, settings }: Project): void {
  requireGitVersion(repo);
  requireIdentity(repo);
  requireWorktreesDir(repo, worktreesDir({ repo, settings }));
}

/** Opens a project for reading. It first brings the board up to date, without running any configured command. */
export async function openToRead(cwd: string): Promise<Project> {
  const project = await openProject(cwd);
  try {
    await recoverIfNeeded(project);
    if (unfollowedTip(project)) await followOrWarn(openWorkspace(project));
  } catch (error) {
    // A sandboxed agent may read a board that it cannot write.
    if (!hasCode(error, 'board-unavailable') || isDiskFailure(error)) throw error;
  }
  return project;
}

export async function recoverIfNeeded(project: Project): Promise<void> {
  if (needsRecovery(project.board)) await act(project, async () => {});
}
