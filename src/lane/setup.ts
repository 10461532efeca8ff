import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { Folder } from '../board/types.ts';
import { changesBetween } from '../git/changes.ts';
import type { Tip } from '../git/commits.ts';
import { readStatus } from '../git/status.ts';
import type { Worktree } from '../git/worktree.ts';
import { matches } from '../paths/match.ts';
import { resolvePaths } from '../paths/resolve.ts';
import { treeOf } from '../paths/tree.ts';
import type { Workspace } from '../project/workspace.ts';
import { listSome } from '../support/text.ts';
import { type FailedCommand, type Place, runCommands } from './commands.ts';
import { furnish } from './furnish.ts';

/** Makes a clean checkout of `at` ready to work in. `logFile` is asked for only when a command runs. */
export async function setUp(
  place: Place,
  worktree: Worktree,
  at: Tip,
  logFile: () => string,
): Promise<FailedCommand | undefined> {
  const { ws } = place;
  const { setup } = ws.settings;
  await furnish(place, worktree);
  const folder = ws.pool.get(worktree.path);
  if (await isStillSetUp(ws, folder, at.tree)) {
    // What `worktrees.keep` spared need not be ignored, and is no more this lane's work than the last one's.
    worktree.foreignFiles().add(folder.setup?.made ?? [], 'setup');
  } else if (setup) {
    ws.pool.update(worktree.path, { setup: null });
    let failed: FailedCommand | undefined;
    let made: string[];
    try {
      failed = await runCommands(place, setup.run, logFile());
    } finally {
      made = await settleSetup(place, worktree, at);
    }
    if (failed) return failed;
    if (setup.inputs.length > 0) ws.pool.update(worktree.path, { setup: { run: setup.run, tree: at.tree, made } });
  }
  ws.pool.update(worktree.path, { prepared: true });
  return undefined;
}

/** Whether the last `setup` here ran on the inputs that `tree` has, and all that it made is still there. */
export async function isStillSetUp(
  { settings, git }: Workspace,
  { path, setup: last }: Folder,
  tree: string,
): Promise<boolean> {
  const { setup } = settings;
  if (!last || !setup?.inputs.length || setup.run.join('\0') !== last.run.join('\0')) return false;
  if (!last.made.every((made) => lstatSync(join(path, made), { throwIfNoEntry: false }))) return false;
  // The old tree is gone if its candidate never landed and git has collected it.
  const changes = await changesBetween(git, last.tree, tree).catch(() => undefined);
  if (!changes) return false;
  const changed = changes.map((change) => change.path);
  const inputs = resolvePaths(setup.inputs, treeOf(changed));
  return !changed.some((file) => matches(inputs, file));
}

/** Keeps what `setup` did from passing for the lane's work, and gives the files and folders that it made. */
async function settleSetup({ ws, env }: Place, worktree: Worktree, at: Tip): Promise<string[]> {
  const { head, entries } = await readStatus(worktree.git, { ignored: true, exact: true });
  const named = (kind: string): string[] => entries.filter((e) => e.kind === kind).map((e) => e.path);
  worktree.foreignFiles().add(named('untracked'), 'setup');
  const tracked = named('tracked');
  if (tracked.length > 0 || head !== at.commit) {
    const text = `setup changed tracked files, which were restored: ${listSome(tracked) || 'it made a commit'}.`;
    ws.board.emit({ type: 'warning', task: env.LANES_TASK ?? null, text });
    await worktree.resetTo(at.commit);
  }
  return [...named('untracked'), ...named('ignored')];
}
