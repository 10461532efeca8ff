import { randomBytes } from 'node:crypto';
import { markerVariable } from '../exec/environment.ts';
import type { ProcessTracker } from '../exec/types.ts';
import { Git } from '../git/git.ts';
import { TargetReader } from '../git/target.ts';
import type { Project } from './project.ts';
import { GitSettings } from './shared-state/git-settings.ts';
import type { Target } from './target.ts';
import { openTarget, tipOfTarget } from './target.ts';
import { Pool } from './worktrees/pool.ts';

/** A project, plus what one process needs in order to change it. */
export interface Workspace extends Project {
  /** Names this process on the board, and marks its children. */
  readonly token: string;
  readonly tracker: ProcessTracker;
  readonly git: Git;
  readonly pool: Pool;
  readonly target: Target;
  /** Reads any branch. New tasks may get a different target from the current one. */
  readonly branches: TargetReader;
  readonly gitSettings: GitSettings;
}

/** Git calls have their own marker, because recovery waits for them instead of killing them. */
export const gitTokenOf = (token: string): string => `${token}git`;

export function openWorkspace(project: Project): Workspace {
  const { repo, board } = project;
  const token = randomBytes(8).toString('hex');
  const git = Git.at(repo.commonDir, markerVariable(gitTokenOf(token)));
  const tracker: ProcessTracker = {
    token,
    started: (child) => void board.children.put(`${token}/${child.pid}`, { token, ...child }),
    ended: (child) => board.children.delete(`${token}/${child.pid}`),
  };
  const gitSettings = new GitSettings(repo, board, git);
  if (gitSettings.hasChangesOnRecord()) gitSettings.load();
  const pool = new Pool(repo, board, git, () => project.settings.worktrees.keep);
  const ws: Omit<Workspace, 'target'> = {
    repo,
    board,
    // The board and the target read the project's settings, so the workspace must not keep its own copy.
    get settings() {
      return project.settings;
    },
    set settings(settings) {
      project.settings = settings;
    },
    token,
    tracker,
    git,
    gitSettings,
    pool,
    branches: new TargetReader(git, (branch) => tipOfTarget(ws, branch)),
  };
  return Object.assign(ws, { target: openTarget(ws) });
}
