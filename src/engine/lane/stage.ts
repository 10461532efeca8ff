import { join } from 'node:path';
import { short, type Tip } from '../../git/commits.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { Task } from '../../store/types.ts';
import { oneLine } from '../../support/text.ts';
import { targetOf, worktreesDir } from '../project/project.ts';
import { watchingSharedState } from '../project/shared-state.ts';
import type { Workspace } from '../project/workspace.ts';
import { type Place, runCheck } from './commands.ts';
import { placeFor } from './environment.ts';
import { hasInstall, keepsInstall } from './npm-install.ts';
import { withPorts } from './ports.ts';
import { setUp } from './setup.ts';

/** Runs `action` in a clean checkout of `commit` that no agent has ever worked in. `refill` makes it one again. */
export async function onStage<T>(
  ws: Workspace,
  task: Task,
  { commit, base = commit, signal }: { commit: string; base?: string; signal: AbortSignal },
  action: (place: Place, worktree: Worktree, refill: (commit: string) => Promise<Worktree>) => Promise<T>,
): Promise<T> {
  const { path } = ws.pool.take('stage', ws.token, worktreesDir(ws));
  try {
    const inFolder = async (port: number): Promise<T> => {
      const place = placeFor(ws, task, { cwd: path, pass: task.passes, port, signal, base });
      return action(place, await fillStage(place, commit), (other) => fillStage(place, other));
    };
    return await watchingSharedState(ws, () => withPorts(ws, inFolder));
  } finally {
    ws.pool.update(path, { holder: null });
  }
}

/** Leaves nothing that a fresh clone would not have after `setup`, unless `merge.stage` is `reuse`. */
async function fillStage(place: Place, commit: string): Promise<Worktree> {
  const { ws, cwd } = place;
  const fill = (keep: readonly string[]): Promise<Worktree> => ws.pool.fill(cwd, commit, ['--detach', commit], keep);
  if (ws.settings.merge.stage === 'reuse') return fill(ws.settings.worktrees.keep);
  ws.pool.update(cwd, { setup: null });
  if (!hasInstall(place)) return fill([]);

  const worktree = await fill(['node_modules']);
  if (!(await keepsInstall(place, worktree))) await worktree.git.output(['clean', '-ffdxq']);
  return worktree;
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
