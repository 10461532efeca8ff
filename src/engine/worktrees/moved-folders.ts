import { gitLinesSync } from '../../git/repository.ts';
import { isOwnerAlive } from '../../store/owners.ts';

// Git and the board both record a worktree's full path, so both lose track of it when a parent folder is moved.

import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { isForeignWorktree, worktreeOf } from '../../git/registrations.ts';
import { gitSync, linkedGitDir, OWN_WORKTREE_MARK } from '../../git/repository.ts';
import type { Folder } from '../../store/records.ts';
import { listIfExists } from '../../support/files.ts';
import type { Project } from '../project.ts';

interface Move {
  folder: Folder;
  path: string;
  gitDir: string;
}

/** Returns the board's folders that have moved, or whose repository has. `dir` is where new folders are created. */
export function findMovedFolders({ repo, board }: Project, dir: string): Move[] {
  return board.folders.all().flatMap((folder) => {
    const was = folder.gitDir;
    if (!was) return [];
    const gitDir = join(repo.commonDir, 'worktrees', basename(was));
    if (gitDir === was && existsSync(join(folder.path, '.git')) && !isForeignWorktree(repo, folder.path)) return [];
    if (!existsSync(join(gitDir, OWN_WORKTREE_MARK))) return [];
    const registered = worktreeOf(gitDir);
    const withRepository = resolve(gitDir, relative(was, folder.path));
    const path = [registered, withRepository, join(dir, basename(folder.path))]
      .flatMap((place) => (place && existsSync(place) ? realpathSync(place) : []))
      .find(
        (place) =>
          (place === folder.path || !board.folders.get(place)) &&
          [gitDir, was].includes(linkedGitDir(place) ?? '') &&
          !isForeignWorktree(repo, place),
      );
    return path ? { folder, path, gitDir } : [];
  });
}

/** Reconnects moved folders to git and to the board. */
export function followMovedFolders(project: Project, dir: string): void {
  const { repo, board } = project;
  if (findMovedFolders(project, dir).length === 0) return;
  // A container that mounts the repository at another path also sees a move, and must not disturb a live run.
  if (board.owners.all().some(({ token }) => isOwnerAlive(board, token))) return;
  board.transact(() => {
    for (const { folder, path, gitDir } of findMovedFolders(project, dir)) {
      writeFileSync(join(gitDir, 'gitdir'), `${join(path, '.git')}\n`);
      writeFileSync(join(gitDir, OWN_WORKTREE_MARK), repo.checkout);
      writeFileSync(join(path, '.git'), `gitdir: ${gitDir}\n`);
      relinkSubmodules({ path, gitDir }, { path: folder.path, gitDir: folder.gitDir ?? gitDir });
      board.folders.delete(folder.path);
      // What `setup` made may hold the old path.
      board.folders.put(path, { ...folder, path, gitDir, prepared: false, setup: null });
      if (typeof folder.holder !== 'number') continue;

      const { key, id, logs } = board.task(folder.holder);
      const oldBoard = join(dirname(dirname(folder.gitDir ?? gitDir)), basename(board.dir));
      board.dispatch(key, {
        type: 'folder-moved',
        worktree: path,
        logs: logs.map((log) => ({ ...log, file: log.file.replace(`${oldBoard}/`, () => `${board.dir}/`) })),
      });
      if (path !== folder.path) board.emit({ type: 'note', task: id, text: `Its folder has moved to ${path}.` });
    }
  });
}

type Site = Pick<Move, 'path' | 'gitDir'>;

/** A submodule and its git folder refer to each other by relative paths, which break unless both moved together. */
function relinkSubmodules(now: Site, before: Site, inner = 'modules'): void {
  const module = join(now.gitDir, inner);
  if (!existsSync(join(module, 'HEAD'))) {
    for (const name of listIfExists(module)) relinkSubmodules(now, before, join(inner, name));
    return;
  }
  const setting = ['config', '--file', join(module, 'config'), 'core.worktree'];
  const [written = ''] = gitSync('/', ...setting).lines;
  const folder = join(now.path, relative(before.path, resolve(before.gitDir, inner, written)));
  if (written && existsSync(join(folder, '.git'))) {
    writeFileSync(join(folder, '.git'), `gitdir: ${relative(folder, module)}\n`);
    gitLinesSync('/', ...setting, relative(module, folder));
  }
  relinkSubmodules(now, before, join(inner, 'modules'));
}
