import { deadOwners } from '../board/owners.ts';
import { openProject, type Project } from '../project/project.ts';

/** Opens a project to look at it. After a crash it first clears up, which runs no configured command. */
export async function openToLook(cwd: string): Promise<Project> {
  const project = await openProject(cwd);
  await clearUpAfterCrash(project);
  return project;
}

export async function clearUpAfterCrash(project: Project): Promise<void> {
  if (deadOwners(project.board).length === 0) return;
  const { act } = await import('./act.ts');
  await act(project, async () => {});
}
