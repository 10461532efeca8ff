import { randomBytes } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { Board } from '../board/board.ts';
import { withLock } from '../board/locks.ts';
import type { Folder } from '../board/types.ts';
import { isDiskFailure, listIfThere, readIfThere } from '../support/files.ts';
import { type Git, GitError } from './git.ts';
import { OWN_WORKTREE_MARK, type Repository } from './repository.ts';
import { Rescue } from './rescue.ts';
import { checkOutSubmodules, hasSubmodules } from './submodules.ts';
import { COMPLETE_CHECKOUT, Worktree } from './worktree.ts';

export const TRASH_PREFIX = '.laneway-trash-';

/** The worktrees that Laneway made. Handing one on costs far less than a new checkout. */
export class Pool {
  private readonly deletions = new Set<Promise<void>>();

  constructor(
    private readonly repo: Repository,
    private readonly board: Board,
    private readonly git: Git,
  ) {}

  /** Gives `holder` a free folder in `dir`, if there is one. */
  takeFree(kind: Folder['kind'], holder: number | string, dir: string): Folder | undefined {
    const isFree = (folder: Folder): boolean => folder.holder === null && !folder.visited;
    const prefix = join(realDir(dir), `${kind}-`);
    return this.board.transact(() => {
      const free = this.board.folders.all(prefix).find(isFree);
      return free && this.update(free.path, { holder, filled: false, prepared: false });
    });
  }

  /** As `takeFree`, or else names a new one. Nothing is on disk until it is filled. */
  take(kind: Folder['kind'], holder: number | string, dir: string): Folder {
    return this.board.transact(() => {
      const free = this.takeFree(kind, holder, dir);
      if (free) return free;
      const prefix = join(realDir(dir), `${kind}-`);
      const used = new Set([...this.board.folders.all(prefix).map(({ path }) => path), ...this.registered().keys()]);
      let number = 1;
      while (used.has(prefix + number) || lstatSync(prefix + number, { throwIfNoEntry: false })) number++;
      const path = prefix + number;
      const unused = { filled: false, prepared: false, leftBy: null, visited: false, setup: null };
      return this.board.folders.put(path, { path, kind, holder, ...unused, gitDir: null, config: '', makeMs: 0 });
    });
  }

  get(path: string): Folder {
    const folder = this.board.folders.get(path);
    if (!folder) throw new Error(`${path} is not a worktree on the board.`);
    return folder;
  }

  update(path: string, patch: Partial<Folder>): Folder {
    return this.board.transact(() => this.board.folders.put(path, { ...this.get(path), ...patch }));
  }

  /** The worktree in a folder, unless it has never been made or has been deleted. */
  open(path: string): Worktree | undefined {
    const gitDir = this.board.folders.get(path)?.gitDir;
    if (!gitDir || !lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
    const worktree = new Worktree(this.git, path, gitDir);
    return worktree.exists() ? worktree : undefined;
  }

  /** Makes the folder a complete, clean checkout of `commit`, as `checkoutArgs` name it. */
  async fill(
    path: string,
    commit: string,
    checkoutArgs: readonly string[],
    keep: readonly string[],
  ): Promise<Worktree> {
    this.update(path, { filled: false, prepared: false });
    await this.saveLeftovers(path);
    let worktree = await this.reuse(path, checkoutArgs, keep);
    if (!worktree) {
      const started = Date.now();
      worktree = await this.make(path, commit);
      await worktree.wipeAndCheckOut(checkoutArgs, keep, true);
      this.update(path, { makeMs: Date.now() - started });
    }
    await checkOutSubmodules(this.git, worktree);
    this.update(path, { filled: true });
    return worktree;
  }

  /** Saves whatever is in the folder that its last lane's checkpoint does not have. */
  async saveLeftovers(path: string): Promise<void> {
    const { leftBy, gitDir } = this.get(path);
    if (!leftBy) return;
    const rescue = new Rescue(this.board, this.git, leftBy);
    const worktree = this.open(path);
    if (worktree) {
      await rescue.files(worktree, leftBy.head, `what was left in ${basename(path)}`);
      await rescue.submodules(worktree);
    } else if (listIfThere(path).length > 0) {
      rescue.folder(path, basename(path));
    }
    if (gitDir) await rescue.strayCommits(gitDir);
    this.update(path, { leftBy: null });
  }

  /** The one place where a worktree is removed: only one on the board, and only after saving what it holds. */
  async remove(path: string): Promise<void> {
    await this.saveLeftovers(path);
    this.update(path, { filled: false, prepared: false, gitDir: null, setup: null });
    if (lstatSync(path, { throwIfNoEntry: false })) {
      const trash = join(dirname(path), TRASH_PREFIX + randomBytes(6).toString('hex'));
      renameSync(path, trash);
      // Deleting takes long and nothing waits on it. What it leaves behind, `clean` takes.
      const deletion = rm(trash, { recursive: true, force: true }).catch(() => {});
      this.deletions.add(deletion);
      void deletion.then(() => this.deletions.delete(deletion));
    }
    const gitDir = this.registered().get(path);
    if (gitDir)
      await withLock(this.board.dir, 'worktrees', async () => rmSync(gitDir, { recursive: true, force: true }));
  }

  async settle(): Promise<void> {
    await Promise.all(this.deletions);
  }

  private async reuse(
    path: string,
    checkoutArgs: readonly string[],
    keep: readonly string[],
  ): Promise<Worktree | undefined> {
    const worktree = this.open(path);
    if (!worktree || hasSubmodules(worktree) || configOf(worktree.gitDir) !== this.get(path).config) return undefined;
    if (!readIfThere(join(path, '.git'))?.includes(basename(worktree.gitDir))) return undefined;
    try {
      await worktree.wipeAndCheckOut(checkoutArgs, keep, false);
      return worktree;
    } catch (error) {
      // A new worktree either does not have the trouble, or reports it too.
      if (error instanceof GitError && !isDiskFailure(error)) return undefined;
      throw error;
    }
  }

  private async make(path: string, commit: string): Promise<Worktree> {
    await this.remove(path);
    const add = ['worktree', 'add', '--quiet', '--detach', '--no-checkout', path, commit];
    await withLock(this.board.dir, 'worktrees', () => this.git.in(this.git.cwd, {}, COMPLETE_CHECKOUT).output(add));
    const gitDir = resolve(path, readIfThere(join(path, '.git'))?.match(/^gitdir: (.*)/)?.[1] ?? '.git');
    writeFileSync(join(gitDir, OWN_WORKTREE_MARK), this.repo.checkout);
    this.update(path, { gitDir, config: configOf(gitDir) });
    return new Worktree(this.git, path, gitDir);
  }

  /** The git folder of every worktree that git knows, by the worktree's path. */
  private registered(): Map<string, string> {
    const parent = join(this.repo.commonDir, 'worktrees');
    const gitDirs = listIfThere(parent).map((name) => join(parent, name));
    return new Map(
      gitDirs.map((dir) => [dirname(resolve(dir, readIfThere(join(dir, 'gitdir'))?.trimEnd() ?? '')), dir]),
    );
  }
}

function configOf(gitDir: string): string {
  return readIfThere(join(gitDir, 'config.worktree')) ?? '';
}

/** Git records worktrees by their real paths. */
function realDir(dir: string): string {
  if (!existsSync(dir)) mkdirSync(dir, { recursive: true });
  return realpathSync(dir);
}
