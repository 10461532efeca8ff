import { join } from 'node:path';
import type { Task } from '../board/types.ts';
import { short, type Tip } from '../git/commits.ts';
import type { Worktree } from '../git/worktree.ts';
import { targetOf, worktreesDir } from '../project/project.ts';
import { watchingSharedState } from '../project/shared-state.ts';
import type { Workspace } from '../project/workspace.ts';
import { oneLine } from '../support/text.ts';
import { type Place, runCheck } from './commands.ts';
import { placeFor } from './environment.ts';
import { withPorts } from './ports.ts';
import { setUp } from './setup.ts';

/** Runs `action` in a clean checkout of `commit` that no agent has ever worked in. */
export async function onStage<T>(
  ws: Workspace,
  task: Task,
  { commit, base = commit, signal }: { commit: string; base?: string; signal: AbortSignal },
  action: (place: Place, worktree: Worktree) => Promise<T>,
): Promise<T> {
  const { path } = ws.pool.take('stage', ws.token, worktreesDir(ws));
  try {
    return await watchingSharedState(ws, async () => {
      const worktree = await ws.pool.fill(path, commit, ['--detach', commit], ws.settings.worktrees.keep);
      return withPorts(ws, (port) =>
        action(placeFor(ws, task, { cwd: path, pass: task.passes, port, signal, base }), worktree),
      );
    });
  } finally {
    ws.pool.update(path, { holder: null });
  }
}

const verdicts = new WeakMap<Workspace, Map<string, Promise<string>>>();

/** A sentence that says so, when a project check that failed for a task fails on the target without it; else `''`. */
export function targetFailsToo(
  ws: Workspace,
  task: Task,
  command: string,
  at: Tip,
  signal: AbortSignal,
): Promise<string> {
  if (!ws.settings.verify.includes(command)) return Promise.resolve('');
  const known = verdicts.get(ws) ?? new Map<string, Promise<string>>();
  verdicts.set(ws, known);
  const key = `${at.tree} ${command}`;
  const log = join(ws.board.dir, 'target', `${at.commit}.log`);
  const check = async (place: Place, worktree: Worktree): Promise<string> => {
    const failed = (await setUp(place, worktree, at, () => log)) ?? (await runCheck(place, command, log));
    if (!failed) return '';
    return `The target itself fails: ${targetOf(ws)} at ${short(at.commit)} does not pass \`${oneLine(failed.command, 120)}\` without this task.`;
  };
  const verdict =
    known.get(key) ??
    onStage(ws, task, { commit: at.commit, signal }, check).catch(() => {
      // This only adds a hint to a failure that stands either way.
      known.delete(key);
      return '';
    });
  known.set(key, verdict);
  return verdict;
}
