// Git puts no markers into a binary file, a file that one side deleted, or one that met a folder. The lane then has one
// side only, and looks resolved. So a note in the folder stands in for the markers, until someone deletes it.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Worktree } from '../../git/worktree.ts';
import type { Fault, Task } from '../../store/types.ts';
import type { LiveLane } from './live-lane.ts';

export const CONFLICT_NOTE = 'LANES-CONFLICTS.txt';

export function describeUnmarked(paths: readonly string[], sides: { target: string; lane: string }): string {
  return `These conflict with the target, and git could not mark that in them. Each has one side only:

${paths.map((path) => `- ${path}`).join('\n')}

The target's side is in commit ${sides.target}, and the lane's in ${sides.lane}: see \`git show <commit>:<path>\`.
A name with "~" is a file that was moved aside for a folder. Make each as it should be, then delete ${CONFLICT_NOTE}.
`;
}

export function writeConflictNote({ unmarkedConflicts }: Task, worktree: Worktree): void {
  if (!unmarkedConflicts) return;
  writeFileSync(join(worktree.path, CONFLICT_NOTE), unmarkedConflicts);
  // As a file from the checkout, it is never committed.
  worktree.foreignFiles().add([CONFLICT_NOTE], 'checkout');
}

export function unmarkedConflictFault(live: LiveLane): Fault | null {
  const { unmarkedConflicts } = live.task;
  if (!unmarkedConflicts) return null;
  if (existsSync(join(live.worktree.path, CONFLICT_NOTE)))
    return { reason: 'conflict', summary: `The conflicts in ${CONFLICT_NOTE} are left.`, evidence: unmarkedConflicts };
  live.update({ unmarkedConflicts: undefined });
  return null;
}
