import { lstatSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DEFAULT_SETTINGS } from '../config/defaults.ts';
import { idKey } from '../config/ids.ts';
import { plainText, readText } from '../config/read-text.ts';
import { membersOf } from '../domain/groups.ts';
import { type BranchName, type RefName, refOf } from '../domain/ids.ts';
import { exactFiles, type PathSet } from '../domain/paths/path-set.ts';
import type { HeldByPullRequest, PlanInput } from '../domain/plan/types.ts';
import type { Hold } from '../domain/pull-request.ts';
import type { TargetVerdict } from '../domain/run.ts';
import { sharedPaths } from '../domain/scope.ts';
import type { Settings } from '../domain/settings.ts';
import { SETTINGS_FILE } from '../domain/settings.ts';
import { isFinished, stateOf } from '../domain/state.ts';
import type { Task } from '../domain/task.ts';
import {
  checkoutGitDir,
  findRepository,
  gitLinesSync,
  gitSync,
  type Repository,
  resolveSync,
} from '../git/repository.ts';
import { checkedOutBranch } from '../git/requirements.ts';
import { commitAtSync } from '../git/target.ts';
import { Board } from '../store/board.ts';
import { currentRun, latestRun, parkedAgents } from '../store/runs.ts';
import { LanesError } from '../support/errors.ts';
import { readIfExists } from '../support/files.ts';
import { boundedMemo } from '../support/memo.ts';
import { followMovedFolders } from './worktrees/moved-folders.ts';

/** A repository with its board and settings. This is all that a read-only command needs. */
export interface Project {
  readonly repo: Repository;
  readonly board: Board;
  /** A run replaces this object when it reloads the settings. */
  settings: Settings;
}

export async function openProject(cwd: string): Promise<Project> {
  const repo = findRepository(cwd);
  const board = new Board(repo.boardDir, () => ({
    shared: sharedPaths(project.settings),
    files: () => targetFiles(project),
  }));
  const project: Project = { repo, board, settings: await loadSettings(repo, board) };
  followMovedFolders(project, worktreesDir(project));
  return project;
}

export async function loadSettings(repo: Repository, board?: Board): Promise<Settings> {
  const source = settingsSource(repo, board);
  if (!source) return DEFAULT_SETTINGS;
  // The YAML parser and the validators are slow to load, and a repository with no settings needs neither.
  const { parseSettings } = await import('../config/settings.ts');
  return { ...parseSettings(source.text, source.name, repo.checkout), source };
}

/**
 * Returns the checkout's settings file. While tasks are unfinished, a branch switch, a stash or a deletion must not
 * change their rules, so the target's file is used then, or else the file that the last lane ran under.
 */
function settingsSource(repo: Repository, board?: Board): Settings['source'] {
  const file = join(repo.checkout, SETTINGS_FILE);
  const own = lstatSync(file, { throwIfNoEntry: false }) && { name: file, text: readText(file) };
  const target = board?.fact('target');
  if (!board || !target) return own;
  // After a branch switch, the checkout's file still applies if it has uncommitted edits or names its own target.
  if (own && (isOn(repo, target) || /^["'{ ]*target["']? *:/m.test(own.text))) return own;
  if (board.tasks().every(isFinished)) return own;
  if (own && own.text !== committedSettings(repo, 'HEAD')) return own;

  const ofTarget = committedSettings(repo, `refs/heads/${target}`);
  if (ofTarget !== undefined) return { name: `${target}:${SETTINGS_FILE}`, text: ofTarget };
  const last = board.fact('settings');
  return (
    own ?? (last === undefined ? undefined : { name: `the ${SETTINGS_FILE} that the last lane ran under`, text: last })
  );
}

function committedSettings(repo: Repository, revision: string): string | undefined {
  const blob = resolveSync(checkoutGitDir(repo), `${revision}:${SETTINGS_FILE}`);
  return blob && plainText(gitLinesSync(repo.commonDir, 'cat-file', 'blob', blob).join('\n'));
}

/** Reads git's HEAD file, which saves most commands a git call. With reftable that file names no branch. */
function isOn(repo: Repository, branch: BranchName): boolean {
  return readIfExists(join(checkoutGitDir(repo), 'HEAD')) === `ref: refs/heads/${branch}\n`;
}

/** Returns the branch that lanes start from and land on. */
export function targetOf({ repo, board, settings }: Project): BranchName {
  return settings.target ?? board.fact('target') ?? checkedOutBranch(repo);
}

/** Returns the remote whose branch is the target, or undefined if lanes land on a local branch. */
export function landingRemote({ settings }: Pick<Project, 'settings'>): string | undefined {
  return settings.land === 'local' ? undefined : settings.remote;
}

/** Returns the ref that has the target's tip. For a remote's branch, that is as it was last fetched. */
export function targetRef(project: Project, branch = targetOf(project)): RefName {
  return refOf(branch, landingRemote(project));
}

/** Returns the target for new tasks. It is chosen again whenever the board has no unfinished task. */
export function targetForNewTasks(project: Project): BranchName {
  const { repo, board, settings } = project;
  const target = board.tasks().every(isFinished) ? (settings.target ?? checkedOutBranch(repo)) : targetOf(project);
  const lane = board.tasks().find((task) => task.lane?.branch === target);
  if (lane) {
    throw new LanesError('target-is-lane', { target, id: lane.id });
  }
  return target;
}

export function worktreesDir({ repo, settings }: Pick<Project, 'repo' | 'settings'>): string {
  return settings.worktrees.dir ? resolve(repo.checkout, settings.worktrees.dir) : repo.defaultWorktreesDir;
}

export function taskNamed({ board }: Pick<Project, 'board'>, id: string): Task {
  const tasks = board.tasks();
  const task = tasks.find((each) => each.id === id) ?? tasks.find((each) => idKey(each.id) === idKey(id));
  if (task) return task;
  const members = membersOf(tasks).get(id);
  if (members) throw new LanesError('is-a-group', { group: id, members: members.map((each) => each.id) });
  throw new LanesError('no-such-task', { id, known: tasks.map((each) => each.id) });
}

/** Returns the tasks with these ids. The name of a group stands for those of its members that `fits` accepts. */
export function tasksNamed(
  project: Pick<Project, 'board'>,
  names: readonly string[],
  fits: (task: Task) => boolean,
): Task[] {
  const groups = membersOf(project.board.tasks());
  const named = names.flatMap((name) => {
    const members = groups.get(name);
    if (!members) return taskNamed(project, name);
    const fitting = members.filter(fits);
    if (fitting.length === 0) throw new LanesError('no-fitting-member', { group: name, states: members.map(stateOf) });
    return fitting;
  });
  return [...new Set(named)];
}

/** Returns the planner's input. Without a run, every task is treated as selected. */
export function planInput(project: Project): PlanInput<Task> {
  const { board, settings } = project;
  const run = currentRun(board);
  return {
    tasks: board.tasks(),
    settings,
    shared: sharedPaths(settings),
    parallel: run?.parallel ?? null,
    parked: new Set(parkedAgents(board).keys()),
    isTargetRed: targetFailure(project) !== null,
    holds: settings.holdsMs ? heldByColleagues(project, board.fact('holds')) : [],
    selectAll: !run,
    files: () => targetFiles(project),
  };
}

/** The planner keeps what it has worked out about a path set, so each is made once. */
const heldPaths = boundedMemo<PathSet>(1000);

/** Returns those of the colleagues' pull requests that hold their files now. */
export function heldByColleagues({ settings: { holdsMs } }: Project, holds: readonly Hold[] = []): HeldByPullRequest[] {
  return holds
    .filter(({ updatedAt }) => holdsMs !== undefined && updatedAt >= Date.now() - holdsMs)
    .map(({ number, url, head, files, mergeCommit }) => ({
      number,
      url,
      ...(mergeCommit && { merged: true as const }),
      pathSet: heldPaths(`${number} ${head}`, () => exactFiles(files)),
    }));
}

/** Returns how the target fails its checks, if tasks wait for that and it has not moved since a run found out. */
export function targetFailure(project: Project): TargetVerdict['failure'] {
  const { repo, board, settings } = project;
  const verdict = settings.redTarget === 'wait' ? latestRun(board)?.target : undefined;
  if (!verdict?.failure) return null;
  return commitAtSync(repo, targetRef(project)) === verdict.commit ? verdict.failure : null;
}

const FILES_FRESH_MS = 10_000;

const listings = new WeakMap<Project, { at: number; files: string[] }>();

/** The list is only used to choose an example path for messages, so it may be slightly out of date. */
function targetFiles(project: Project): string[] {
  const known = listings.get(project);
  if (known && Date.now() - known.at < FILES_FRESH_MS) return known.files;
  const listed = gitSync(project.repo.commonDir, 'ls-tree', '-r', '-z', '--name-only', targetRef(project));
  const files = listed.lines.join('\n').split('\0').slice(0, -1);
  listings.set(project, { at: Date.now(), files });
  return files;
}
