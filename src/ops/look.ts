import { deadOwners } from '../board/owners.ts';
import { BoardAccessError } from '../board/store.ts';
import { unfollowedTip } from '../project/followed.ts';
import { openProject, type Project } from '../project/project.ts';

/** Opens a project to look at it. It first brings the board up to date, which runs no configured command. */
export async function openToLook(cwd: string, options?: { remembered: boolean }): Promise<Project> {
  const project = await openProject(cwd, options);
  await clearUpAfterCrash(project);
  if (!unfollowedTip(project)) return project;
  const [{ followOrWarn }, { openWorkspace }] = await Promise.all([
    import('./act.ts'),
    import('../project/workspace.ts'),
  ]);
  await followOrWarn(openWorkspace(project)).catch((error: unknown) => {
    // An agent in a sandbox may look at a board that it cannot write.
    if (!(error instanceof BoardAccessError)) throw error;
  });
  return project;
}

export async function clearUpAfterCrash(project: Project): Promise<void> {
  if (deadOwners(project.board).length === 0) return;
  const { act } = await import('./act.ts');
  await act(project, async () => {});
}
