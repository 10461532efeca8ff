import { existsSync, lstatSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeId } from '../../domain/ids.ts';
import { matches } from '../../domain/paths/path-set.ts';
import { resolvePaths } from '../../domain/paths/resolve.ts';
import { treeOf } from '../../domain/paths/tree.ts';
import { changesBetween } from '../../git/changes.ts';
import type { Tip } from '../../git/commits.ts';
import { isSparse, makeWhole } from '../../git/sparse.ts';
import { readStatus } from '../../git/status.ts';
import { unsavedFiles } from '../../git/untracked-files.ts';
import type { Worktree } from '../../git/worktree.ts';
import type { CommandOptions, FailedCommand } from '../../pass/commands.ts';
import { runCommands } from '../../pass/commands.ts';
import { describeMissingFolder } from '../../pass/sparse-lane.ts';
import type { Board } from '../../store/board.ts';
import type { Folder } from '../../store/records.ts';
import { formatList, shellQuote } from '../../support/text.ts';
import { ownFolder } from '../environment/commands.ts';
import { type Project, worktreesDir } from '../project.ts';
import { findGitHooks } from '../shared-state/git-hooks.ts';
import type { Workspace } from '../workspace.ts';
import { linkExternalPaths } from './external-paths.ts';
import { copyIncludedFiles } from './included-files.ts';
import { hasInstall, recordInstall } from './npm-install.ts';

/** This file in a worktree's git folder shows that its setup is an earlier task's, or saw only some folders. */
const DOUBTFUL_SETUP_MARK = 'laneway-borrowed-setup';

/** Prepares a clean checkout of `at` for work. `logFile` is called only if a command runs. */
export async function setUp(
  ws: Workspace,
  options: CommandOptions,
  worktree: Worktree,
  at: Tip,
  logFile: () => string,
): Promise<FailedCommand | undefined> {
  const { setup, merge } = ws.settings;
  await addOutsideFiles(ws, options, worktree);
  const hasHook = await runCheckoutHook(ws, options, worktree, at, logFile);
  const folder = ws.pool.get(worktree.path);
  const isFresh = folder.kind === 'stage' && merge.stage === 'fresh';
  if (await isStillSetUp(ws, folder, at.tree)) {
    // Files kept by `worktrees.keep` may not be ignored by git, and must not count as this lane's work.
    worktree.foreignFiles().add(folder.setup?.made ?? [], 'setup');
    writeFileSync(join(worktree.gitDir, DOUBTFUL_SETUP_MARK), '');
  } else if (setup && !(isFresh && hasInstall(ws, options))) {
    ws.pool.update(worktree.path, { setup: null });
    rmSync(join(worktree.gitDir, DOUBTFUL_SETUP_MARK), { force: true });
    const { failed, made } = await runSetup(ws, options, worktree, at, setup.run, logFile());
    if (failed) return (await makeWhole(worktree)) ? setUpWhole(ws, options, worktree, at, logFile) : failed;
    if (isSparse(worktree)) writeFileSync(join(worktree.gitDir, DOUBTFUL_SETUP_MARK), '');
    const copied = worktree.foreignFiles().privatePaths();
    if (!isFresh && setup.inputs.length > 0)
      ws.pool.update(worktree.path, { setup: { run: setup.run, tree: at.tree, made } });
    // The install is not recorded if a hook or a copy from the checkout could have added to it.
    if (isFresh && !hasHook && !copied.some((path) => path.includes('node_modules/'))) {
      await recordInstall(
        ws,
        options,
        worktree,
        made.filter((path) => !copied.includes(path)),
      );
    }
  }
  ws.pool.update(worktree.path, { prepared: true });
  return undefined;
}

/** Tries again in a lane that has just been made whole, because `setup` may have lacked a folder. */
async function setUpWhole(...args: Parameters<typeof setUp>): ReturnType<typeof setUp> {
  const [{ board }, { env }] = args;
  const failed = await setUp(...args);
  if (!failed) board.emit({ type: 'warning', task: env.LANES_TASK ?? null, text: describeMissingFolder('`setup`') });
  return failed;
}

/**
 * Runs `setup` if it was skipped, because its declared inputs may be incomplete, or if it ran in a sparse lane.
 * Returns true if it ran and passed.
 */
export async function rerunSkippedSetup(
  ws: Workspace,
  options: CommandOptions,
  worktree: Worktree,
  at: Tip,
  logFile: () => string,
): Promise<boolean> {
  if (!existsSync(join(worktree.gitDir, DOUBTFUL_SETUP_MARK))) return false;
  ws.pool.update(worktree.path, { setup: null });
  return !(await setUp(ws, options, worktree, at, logFile));
}

/**
 * Runs the user's `post-checkout` hook as `git worktree add` does, and returns false if there is none. A failure of the
 * hook is only a warning.
 */
async function runCheckoutHook(
  ws: Workspace,
  options: CommandOptions,
  worktree: Worktree,
  at: Tip,
  logFile: () => string,
): Promise<boolean> {
  const { env } = options;
  const { hasHooks, hooksDir } = findGitHooks(ws, ['post-checkout']);
  if (!hasHooks) return false;
  const hook = `hook run --ignore-missing post-checkout -- ${'0'.repeat(at.commit.length)} ${at.commit} 1`;
  const command = `git -c ${shellQuote(`core.hooksPath=${hooksDir}`)} ${hook}`;
  const log = logFile();
  const { failed } = await runSetup(
    ws,
    { ...options, env: { ...env, ...ws.git.pins.env } },
    worktree,
    at,
    [command],
    log,
  );
  if (failed) {
    const text = `Git's post-checkout hook failed. Its output is in ${log}.`;
    ws.board.emit({ type: 'warning', task: env.LANES_TASK ?? null, text });
  }
  return true;
}

async function runSetup(
  project: Pick<Project, 'board' | 'settings'>,
  options: CommandOptions,
  worktree: Worktree,
  at: Tip,
  commands: readonly string[],
  log: string,
): Promise<{ failed?: FailedCommand; made: string[] }> {
  const loose = async (): Promise<string[]> =>
    (await unsavedFiles(worktree, project.settings.worktrees.keep)).map(({ path }) => path);
  const before = new Set(await loose());
  let failed: FailedCommand | undefined;
  let made: string[];
  try {
    failed = await runCommands(options, commands, log);
  } finally {
    made = await isolateSetupOutput(project.board, options, worktree, at);
    // These can be made again, so they need not be saved when the folder is wiped.
    worktree.foreignFiles().add(
      (await loose()).filter((path) => !before.has(path)),
      'setup',
    );
  }
  return { failed, made };
}

/** Returns true if the folder's last `setup` ran on the same inputs as `tree` has, and its output still exists. */
export async function isStillSetUp(
  { settings, git }: Pick<Workspace, 'settings' | 'git'>,
  { path, setup: last }: Folder,
  tree: TreeId,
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

/** Stops the changes of `setup` from counting as the lane's work, and returns the files and folders that it made. */
async function isolateSetupOutput(
  board: Board,
  { env }: CommandOptions,
  worktree: Worktree,
  at: Tip,
): Promise<string[]> {
  const { head, entries } = await readStatus(worktree.git, { ignored: true, exact: true });
  const named = (kind: string): string[] => entries.filter((e) => e.kind === kind).map((e) => e.path);
  worktree.foreignFiles().add(named('untracked'), 'setup');
  const tracked = named('tracked');
  if (tracked.length > 0 || head !== at.commit) {
    const text = `setup changed tracked files, which were restored: ${formatList(tracked) || 'it made a commit'}.`;
    board.emit({ type: 'warning', task: env.LANES_TASK ?? null, text });
    await worktree.resetTo(at.commit);
  }
  return [...named('untracked'), ...named('ignored')];
}

/** Adds the files that a clean checkout needs from outside git, before `setup` runs there. */
async function addOutsideFiles(ws: Workspace, options: CommandOptions, worktree: Worktree): Promise<void> {
  await copyIncludedFiles(ws, worktree);
  linkExternalPaths(ws.repo, worktreesDir(ws));
  // The private folder is always wiped, regardless of `worktrees.keep`, so anything `setup` installed there is gone.
  const own = ownFolder(worktree.gitDir);
  if (Object.values(options.env).some((value) => value?.includes(own))) ws.pool.update(worktree.path, { setup: null });
}
