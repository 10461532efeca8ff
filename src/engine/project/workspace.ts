import { randomBytes } from 'node:crypto';
import { markerOf } from '../../exec/environment.ts';
import type { Guardian } from '../../exec/types.ts';
import { Git } from '../../git/git.ts';
import { TargetReader } from '../../git/target.ts';
import { GitSettings } from './git-settings.ts';
import { Pool } from './pool.ts';
import type { Project } from './project.ts';

/** A project, with what one process needs to act on it. */
export interface Workspace extends Project {
  /** Names this process on the board, and marks its children. */
  readonly token: string;
  readonly guardian: Guardian;
  readonly git: Git;
  readonly pool: Pool;
  readonly target: TargetReader;
  readonly gitSettings: GitSettings;
}

/** Git calls are marked apart from other children: after a crash they are waited for, not ended. */
export const gitTokenOf = (token: string): string => `${token}git`;

export function openWorkspace(project: Project): Workspace {
  const { repo, board } = project;
  const token = randomBytes(8).toString('hex');
  const git = Git.at(repo.commonDir, markerOf(gitTokenOf(token)));
  const guardian: Guardian = {
    token,
    started: (child) => void board.children.put(`${token}/${child.pid}`, { token, ...child }),
    ended: (child) => board.children.delete(`${token}/${child.pid}`),
  };
  const gitSettings = new GitSettings(repo, board, git);
  if (gitSettings.hasChangesOnRecord()) gitSettings.load();
  const pool = new Pool(repo, board, git, () => ws.settings.worktrees.keep);
  const ws: Workspace = { ...project, token, guardian, git, gitSettings, pool, target: new TargetReader(repo, git) };
  return ws;
}
