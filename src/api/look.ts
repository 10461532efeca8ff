import { unfollowedTip } from '../engine/project/followed.ts';
import { openProject, type Project } from '../engine/project/project.ts';
import { deadOwners } from '../store/owners.ts';
import { BoardAccessError } from '../store/store.ts';

/** Opens a project to look at it. It first brings the board up to date, which runs no configured command. */
export async function openToLook(cwd: string, options?: { remembered: boolean }): Promise<Project> {
  const project = await openProject(cwd, options);
  await clearUpAfterCrash(project);
  if (!unfollowedTip(project)) return project;
  const [{ followOrWarn }, { openWorkspace }] = await Promise.all([
    import('./act.ts'),
    import('../engine/project/workspace.ts'),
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
