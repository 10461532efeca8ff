import type { Worktree } from '../../git/worktree.ts';
import { worktreesDir } from '../project/project.ts';
import type { Place } from './commands.ts';
import { ownFolder } from './environment.ts';
import { copyIncludedFiles } from './included-files.ts';
import { linkNeighbours } from './neighbours.ts';

/** Gives a clean checkout what it needs from outside git, before `setup` runs there. */
export async function furnish(place: Place, worktree: Worktree): Promise<void> {
  const { ws } = place;
  await copyIncludedFiles(ws, worktree);
  linkNeighbours(ws.repo, worktreesDir(ws));
  // What the last `setup` installed in that folder has been wiped, whatever `worktrees.keep` spared.
  const own = ownFolder(worktree.gitDir);
  if (Object.values(place.env).some((value) => value?.includes(own))) ws.pool.update(worktree.path, { setup: null });
}
