import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fingerprintOf } from '../../git/fingerprint.ts';
import { type Git, GitError } from '../../git/git.ts';
import { isAnothersWorktree, isOwnRegistration, registeredWorktrees } from '../../git/registrations.ts';
import { linkedGitDir, OWN_WORKTREE_MARK, type Repository } from '../../git/repository.ts';
import { Rescue } from '../../git/rescue.ts';
import { REPOSITORY_RECORD } from '../../git/saved-refs.ts';
import { checkOutSubmodules, hasSubmodules } from '../../git/submodules.ts';
import { deleteTree, moveToTrash } from '../../git/trash.ts';
import { COMPLETE_CHECKOUT, Worktree } from '../../git/worktree.ts';
import { prepareWorktreesDir } from '../../git/worktrees-dir.ts';
import type { Board } from '../../store/board.ts';
import { withLock } from '../../store/locks.ts';
import type { Folder } from '../../store/types.ts';
import { codeOf } from '../../support/errors.ts';
import { isDiskFailure, listIfThere, tryStats } from '../../support/files.ts';

/** How much of a folder's ignored files is kept. On the stage they come from checks, anew with each landing. */
const MAX_IGNORED_BYTES = { lane: 100 * 2 ** 20, stage: 10 * 2 ** 20 };

/** The worktrees that Laneway made. Handing one on costs far less than a new checkout. */
export class Pool {
  private readonly deletions = new Set<Promise<void>>();

  constructor(
    private readonly repo: Repository,
    private readonly board: Board,
    private readonly git: Git,
    /** The patterns of `worktrees.keep`, which name caches. */
    private readonly caches: () => readonly string[],
  ) {}

  /** Gives `holder` a free folder in `dir`, or else a new one, which is empty until it is filled. */
  take(kind: Folder['kind'], holder: number | string, dir: string): Folder {
    const isFree = ({ path, holder, visited }: Folder): boolean =>
      holder === null && !visited && !isAnothersWorktree(this.repo, path);
    const prefix = join(prepareWorktreesDir(this.repo, dir), `${kind}-`);
    return this.board.transact(() => {
      const known = this.board.folders.all(prefix);
      const free = known.find(isFree);
      if (free) return this.update(free.path, { holder, ...emptied(free) });
      const used = new Set([...known.map(({ path }) => path), ...registeredWorktrees(this.repo).keys()]);
      let number = 1;
      while (used.has(prefix + number) || !makeFolder(prefix + number)) number++;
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

  /** Git's own folder for a worktree, even a deleted one, for as long as git has it under that path. */
  gitDirOf(path: string): string | undefined {
    const recorded = this.board.folders.get(path)?.gitDir;
    // By its name alone, since the repository may have been moved.
    const gitDir = recorded && join(this.repo.commonDir, 'worktrees', basename(recorded));
    return gitDir && isOwnRegistration(this.repo, gitDir, path) ? gitDir : undefined;
  }

  /** The worktree in a folder, unless it has never been made or has been deleted. */
  open(path: string): Worktree | undefined {
    const gitDir = this.gitDirOf(path);
    if (!gitDir || !lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
    if (isAnothersWorktree(this.repo, path)) return undefined;
    const worktree = new Worktree(this.git, path, gitDir);
    return worktree.exists() ? worktree : undefined;
  }

  /**
   * Makes the folder a complete, clean checkout of `commit`, as `checkoutArgs` name it. `signal` interrupts the
   * checkout, but not the saving of what was in the folder before, nor later calls on the returned worktree.
   * An interrupted folder stays on the board as not filled, so whoever takes it next fills it again.
   */
  async fill(
    path: string,
    commit: string,
    checkoutArgs: readonly string[],
    keep: readonly string[],
    signal?: AbortSignal,
  ): Promise<Worktree> {
    await this.vacate(path);
    const worktree = await this.reuseOrCreate(path, commit, checkoutArgs, keep, signal);
    await checkOutSubmodules(this.git.withSignal(signal), worktree);
    this.update(path, { filled: true });
    return worktree;
  }

  /** Saves whatever is in the folder that its last lane's checkpoint does not have. It may be called any number of times. */
  async saveLeftovers(path: string): Promise<void> {
    const folder = this.get(path);
    const { leftBy } = emptied(folder);
    if (!leftBy) return;
    const known = leftBy.head || undefined;
    const rescue = new Rescue(this.board, this.git, leftBy);
    const worktree = this.open(path);
    const ignored = { keep: this.caches(), maxBytes: MAX_IGNORED_BYTES[folder.kind] };
    const isSaved = worktree && (await unlessGitFails(rescue.everything(worktree, known, ignored)));
    if (!isSaved && listIfThere(path).length > 0 && !isAnothersWorktree(this.repo, path)) {
      rescue.folder(path, basename(path));
    }
    if (worktree && !isSaved && hasSubmodules(worktree)) rescue.folder(join(worktree.gitDir, 'modules'), 'submodules');
    const gitDir = this.gitDirOf(path);
    if (gitDir) await rescue.strayCommits(new Worktree(this.git, path, gitDir), known);
  }

  /** The one place where a worktree is removed: only one on the board, and only after saving what it holds. */
  async remove(path: string): Promise<void> {
    await this.vacate(path);
    this.update(path, { gitDir: null, setup: null });
    if (lstatSync(path, { throwIfNoEntry: false }) && !isAnothersWorktree(this.repo, path)) {
      // Deleting takes long and nothing waits on it. What it leaves behind, `clean` takes.
      const deletion = deleteTree(moveToTrash(path)).catch(() => {});
      this.deletions.add(deletion);
      void deletion.then(() => this.deletions.delete(deletion));
    }
    const gitDir = registeredWorktrees(this.repo).get(path);
    if (gitDir && isOwnRegistration(this.repo, gitDir, path))
      await withLock(this.board.dir, 'worktrees', async () => rmSync(gitDir, { recursive: true, force: true }));
  }

  /** Removes a folder that the caller holds, and takes it off the board. */
  async discard(path: string): Promise<void> {
    await this.remove(path);
    this.board.folders.delete(path);
  }

  async settle(): Promise<void> {
    await Promise.all(this.deletions);
  }

  /** From here on, what is in the folder is nobody's. */
  private async vacate(path: string): Promise<void> {
    this.update(path, emptied(this.get(path)));
    await this.saveLeftovers(path);
    this.update(path, { leftBy: null });
  }

  private async reuseOrCreate(
    path: string,
    commit: string,
    checkoutArgs: readonly string[],
    keep: readonly string[],
    signal: AbortSignal | undefined,
  ): Promise<Worktree> {
    let args = checkoutArgs;
    const used = this.open(path);
    // A worktree has no fingerprint when its first checkout was interrupted.
    const fingerprint = this.get(path).config;
    if (used && fingerprint && !hasSubmodules(used) && linkedGitDir(path) === used.gitDir) {
      // A new worktree either does not have the trouble, or reports it too.
      const isWiped = await unlessGitFails(used.withSignal(signal).wipeAndCheckOut(args, keep, false));
      if (isWiped && fingerprintOf(used, keep) === fingerprint) return used;
      const hasMadeBranch = args[0] === '-b' && (await used.branch()) === args[1];
      if (hasMadeBranch) args = ['-B', ...args.slice(1)];
    }
    const started = Date.now();
    const worktree = await this.create(path, commit);
    await worktree.withSignal(signal).wipeAndCheckOut(args, keep, true);
    this.update(path, { makeMs: Date.now() - started, config: fingerprintOf(worktree, keep) });
    return worktree;
  }

  private async create(path: string, commit: string): Promise<Worktree> {
    // An empty folder holds the name against another clone that has its worktrees here too.
    if (this.get(path).gitDir || registeredWorktrees(this.repo).has(path) || !isEmptyFolder(path))
      await this.remove(path);
    makeFolder(path);
    const add = ['worktree', 'add', '--quiet', '--detach', '--no-checkout', path, commit];
    await withLock(this.board.dir, 'worktrees', () => this.git.in(this.git.cwd, {}, COMPLETE_CHECKOUT).output(add));
    const gitDir = linkedGitDir(path) ?? join(path, '.git');
    writeFileSync(join(gitDir, OWN_WORKTREE_MARK), this.repo.checkout);
    this.update(path, { gitDir, config: '' });
    return new Worktree(this.git, path, gitDir);
  }
}

/** A folder that is about to be given up. Whoever filled it, someone may have written there since. */
function emptied({ path, filled, leftBy }: Folder): Pick<Folder, 'filled' | 'prepared' | 'leftBy'> {
  const nobody = filled ? { id: basename(path), record: REPOSITORY_RECORD, head: '' } : null;
  return { filled: false, prepared: false, leftBy: leftBy ?? nobody };
}

/** False when something has that name already. */
function makeFolder(path: string): boolean {
  try {
    mkdirSync(dirname(path), { recursive: true });
    mkdirSync(path);
    return true;
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    return false;
  }
}

const isEmptyFolder = (path: string): boolean =>
  Boolean(tryStats(path)?.isDirectory()) && listIfThere(path).length === 0;

/** False when git refused the work for any cause but the disk. */
async function unlessGitFails(work: Promise<void>): Promise<boolean> {
  try {
    await work;
    return true;
  } catch (error) {
    if (error instanceof GitError && !isDiskFailure(error)) return false;
    throw error;
  }
}
