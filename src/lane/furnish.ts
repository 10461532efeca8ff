import type { Worktree } from '../git/worktree.ts';
import type { Place } from './commands.ts';
import { copyIncludedFiles } from './included-files.ts';

/** Gives a clean checkout what it needs from outside git, before `setup` runs there. */
export async function furnish({ ws }: Place, worktree: Worktree): Promise<void> {
  await copyIncludedFiles(ws, worktree);
}
