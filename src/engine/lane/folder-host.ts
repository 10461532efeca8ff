import type { Fault } from '../../domain/records.ts';
import type { Task } from '../../domain/task.ts';
import { findProgram } from '../../exec/find-program.ts';
import type { Tip } from '../../git/commits.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { LaneFolder } from '../../pass/checkpoint.ts';
import { withClaimsAnswered } from '../../pass/claim-box.ts';
import type { CommandOptions } from '../../pass/commands.ts';
import type { BoardHost, FolderHost } from '../../pass/job.ts';
import { evidenceFile } from '../../store/board.ts';
import { shellOf } from '../environment/commands.ts';
import { checkGitSettings, checkSharedState } from '../shared-state/watch.ts';
import type { Workspace } from '../workspace.ts';
import { rerunSkippedSetup, setUp } from '../worktrees/setup.ts';

// Connects a pass to its folder. Nothing here needs the task to be on this machine's board, so workers use it too.

interface Site {
  task: Pick<Task, 'key' | 'id' | 'record'>;
  folder: LaneFolder;
  commandOptions(): CommandOptions;
  signal: AbortSignal;
}

export function folderHost(ws: Workspace, site: Site, board: Pick<BoardHost, 'report' | 'claim'>): FolderHost {
  const { task, folder, commandOptions, signal } = site;
  const { worktree } = folder;
  const beginSetup = (): string => {
    const file = evidenceFile(ws.board, task, 'setup.log');
    board.report({ type: 'step', step: 'setup', activity: 'running setup' });
    board.report({ type: 'log', log: { label: 'setup', file } });
    return file;
  };
  const finishSetup = async (at: Tip): Promise<Fault | null> => {
    for (let tries = 0; !ws.pool.get(worktree.path).prepared; tries++) {
      const failed = await withClaimsAnswered(worktree, board.claim, () =>
        setUp(ws, commandOptions(), worktree, at, beginSetup),
      );
      if (failed && tries >= ws.settings.retry.setup)
        return { reason: 'setup', summary: `setup failed: ${failed.summary}.`, evidence: failed.output };
    }
    return null;
  };

  return {
    ...folder,
    signal,
    checkout: ws.repo.checkout,
    commandOptions,
    locate: (agent) =>
      'command' in agent ? agent : { ...agent, bin: findProgram(agent.bin, shellOf(ws.board, task)) ?? agent.bin },
    hasWorktree: () => ws.pool.open(worktree.path) !== undefined,
    finishSetup,
    renewSetup: (at) => rerunSkippedSetup(ws, commandOptions(), worktree, at, beginSetup),
  };
}

export function laneFolder(ws: Workspace, task: Pick<Task, 'id' | 'record'>, worktree: Worktree): LaneFolder {
  const rescue = ws.pool.rescueFor(task);
  return {
    git: ws.git,
    worktree,
    rescue,
    async capture() {
      await checkSharedState(ws);
      const seen = await rescue.capture(worktree, { stage: true });
      // Another lane may have changed git's ignore or conversion rules while the files were being read.
      return checkGitSettings(ws) ? rescue.capture(worktree, { stage: true }) : seen;
    },
    tell: (type, text) => ws.board.emit({ type, task: task.id, text }),
  };
}
