import type { CommitId } from '../../domain/ids.ts';
import type { Task } from '../../domain/task.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { CommandOptions } from '../../pass/commands.ts';
import { type CommandTask, commandOptionsFor, withPorts } from '../environment/commands.ts';
import { worktreesDir } from '../project.ts';
import { withSharedStateWatch } from '../shared-state/watch.ts';
import type { Workspace } from '../workspace.ts';
import { hasInstall, tryReuseInstall } from './npm-install.ts';

export type StageTask = CommandTask & { progress: Pick<Task['progress'], 'passes'> };

/** Runs `action` in a clean checkout of `commit` that no agent has ever used. `refill` makes it clean again. */
export async function onStage<T>(
  ws: Workspace,
  task: StageTask,
  { commit, base = commit, signal }: { commit: CommitId; base?: CommitId; signal: AbortSignal },
  action: (options: CommandOptions, worktree: Worktree, refill: (commit: CommitId) => Promise<Worktree>) => Promise<T>,
): Promise<T> {
  const { path } = ws.pool.take('stage', ws.token, worktreesDir(ws));
  try {
    const inFolder = async (port: number): Promise<T> => {
      const options = commandOptionsFor(ws, task, { cwd: path, pass: task.progress.passes, port, signal, base });
      return action(options, await fillStage(ws, options, commit), (other) => fillStage(ws, options, other));
    };
    return await withSharedStateWatch(ws, () => withPorts(ws, inFolder));
  } finally {
    ws.pool.update(path, { holder: null });
  }
}

/** Leaves nothing that a fresh clone would not have after `setup`, unless `merge.stage` is `reuse`. */
async function fillStage(ws: Workspace, options: CommandOptions, commit: CommitId): Promise<Worktree> {
  const { cwd, signal } = options;
  // A stage holds nobody's work, so every git call in it may be interrupted.
  const fill = async (keep: readonly string[]): Promise<Worktree> =>
    (await ws.pool.fill(cwd, commit, ['--detach', commit], keep, signal)).withSignal(signal);
  if (ws.settings.merge.stage === 'reuse') return fill(ws.settings.worktrees.keep);
  ws.pool.update(cwd, { setup: null });
  if (!hasInstall(ws, options)) return fill([]);

  const worktree = await fill(['node_modules']);
  if (!(await tryReuseInstall(ws, options, worktree))) await worktree.git.output(['clean', '-ffdxq']);
  return worktree;
}
