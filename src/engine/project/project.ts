import { resolve } from 'node:path';
import { DEFAULT_SETTINGS } from '../../config/defaults.ts';
import { idKey } from '../../config/ids.ts';
import type { Settings } from '../../domain/settings.ts';
import { findRepository, type Repository } from '../../git/repository.ts';
import { checkedOutBranch } from '../../git/requirements.ts';
import { Board } from '../../store/board.ts';
import { isFinished } from '../../store/transitions.ts';
import type { Task } from '../../store/types.ts';
import { LanesError } from '../../support/errors.ts';
import { didYouMean } from '../../support/suggest.ts';
import { oneLine } from '../../support/text.ts';
import { followMovedFolders } from './moved-folders.ts';
import { rememberedSettings } from './remembered-settings.ts';
import { settingsSource } from './settings-source.ts';

/** A repository with its board and settings: all that looking needs. */
export interface Project {
  readonly repo: Repository;
  readonly board: Board;
  settings: Settings;
}

export async function openProject(cwd: string, options?: { remembered: boolean }): Promise<Project> {
  const repo = findRepository(cwd);
  const board = new Board(repo.boardDir);
  const project = { repo, board, settings: await loadSettings(repo, { ...options, board }) };
  followMovedFolders(project, worktreesDir(project));
  return project;
}

/** `remembered` is for looking only: what runs a command reads the file itself. */
export async function loadSettings(
  repo: Repository,
  { remembered = false, board }: { remembered?: boolean; board?: Board } = {},
): Promise<Settings> {
  const source = settingsSource(repo, board);
  if (!source) return DEFAULT_SETTINGS;
  const parse = async (): Promise<Settings> =>
    (await import('../../config/settings.ts')).parseSettings(source.text, source.name, repo.checkout);
  return { ...(await (remembered ? rememberedSettings(repo, source.text, parse) : parse())), source };
}

/** The branch that lanes start from and land on. */
export function targetOf({ repo, board, settings }: Project): string {
  return settings.target ?? board.fact('target') ?? checkedOutBranch(repo);
}

/** The target for tasks that join now: on a board with nothing unfinished, it is chosen anew. */
export function targetForNewTasks(project: Project): string {
  const { repo, board, settings } = project;
  const target = board.tasks().every(isFinished) ? (settings.target ?? checkedOutBranch(repo)) : targetOf(project);
  const lane = board.tasks().find((task) => task.lane?.branch === target);
  if (lane) {
    throw new LanesError(`${target} is the branch of the lane ${lane.id}, and cannot be the target.`, {
      fix: 'Switch to your own branch, or set `target` in lanes.yaml to it.',
    });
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
  const suggestion = didYouMean(
    id,
    tasks.map((each) => each.id),
  );
  throw new LanesError(`There is no task "${oneLine(id, 80)}".${suggestion}`, {
    fix: tasks.length > 0 ? 'Run `lanes status` to list them.' : 'Add one with `lanes add`.',
  });
}
