import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { CommitId } from '../../domain/ids.ts';
import { type Cone, covers } from '../../domain/paths/cone.ts';
import type { Task } from '../../domain/task.ts';
import { worktreeFingerprint } from '../../git/fingerprint.ts';
import type { Git } from '../../git/git.ts';
import { isForeignWorktree, isOwnRegistration, registeredWorktrees, worktreesInside } from '../../git/registrations.ts';
import { linkedGitDir, OWN_WORKTREE_MARK, type Repository } from '../../git/repository.ts';
import { Rescue } from '../../git/rescue.ts';
import { REPOSITORY_RECORD } from '../../git/saved-refs.ts';
import { enableWorktreeConfig, readCone, setCone } from '../../git/sparse.ts';
import { readStatus } from '../../git/status.ts';
import { checkOutSubmodules, hasSubmodules } from '../../git/submodules.ts';
import { COMPLETE_CHECKOUT, Worktree } from '../../git/worktree.ts';
import { deleteTree, moveToTrash, prepareWorktreesDir } from '../../git/worktrees-dir.ts';
import type { Board } from '../../store/board.ts';
import { evidenceFile } from '../../store/board.ts';
import { withLock } from '../../store/locks.ts';
import type { Folder } from '../../store/records.ts';
import { addRunWarning } from '../../store/runs.ts';
import { codeOf, hasCode } from '../../support/errors.ts';
import { isDiskFailure, listIfExists, tryLstat } from '../../support/files.ts';

/** The maximum size of the ignored files saved from a folder. It is lower for a stage, whose checks recreate them. */
const MAX_IGNORED_BYTES = { lane: 100 * 2 ** 20, stage: 10 * 2 ** 20 };

const CANNOT_BE_SPARSE =
  "Lanes get the whole tree although `worktrees.sparse` is set, because the repository's config has core.bare or core.worktree. Run `git sparse-checkout disable` in your checkout, which moves that to where it affects no other worktree.";

interface FillRequest {
  commit: CommitId;
  checkoutArgs: readonly string[];
  keep: readonly string[];
  cone: Cone;
  isPristine: boolean;
  signal: AbortSignal | undefined;
}

/** The worktrees that Laneway made. Reusing one costs far less than a new checkout. */
export class Pool {
  private readonly deletions = new Set<Promise<void>>();
  /** Folders that were once found not to be pristine. They will seldom be so later, so the test is not repeated. */
  private readonly notPristine = new Set<string>();
  private canBeSparse: Promise<boolean> | undefined;

  constructor(
    private readonly repo: Repository,
    private readonly board: Board,
    private readonly git: Git,
    /** The patterns of `worktrees.keep`, which name caches. */
    private readonly caches: () => readonly string[],
  ) {}

  /** Assigns a free folder in `dir` to `holder`, or else a new one, which is empty until it is filled. */
  take(kind: Folder['kind'], holder: number | string, dir: string, preferred?: string): Folder {
    const isFree = ({ path, holder, visited }: Folder): boolean =>
      holder === null && !visited && !isForeignWorktree(this.repo, path);
    const prefix = join(prepareWorktreesDir(this.repo, dir), `${kind}-`);
    return this.board.transact(() => {
      const known = this.board.folders.all(prefix);
      const free = known.find((folder) => folder.path === preferred && isFree(folder)) ?? known.find(isFree);
      if (free) return this.update(free.path, { holder, ...emptied(free) });
      const used = new Set([...known.map(({ path }) => path), ...registeredWorktrees(this.repo).keys()]);
      let number = 1;
      while (used.has(prefix + number) || !makeFolder(prefix + number)) number++;
      const path = prefix + number;
      const unused = { filled: false, prepared: false, leftBy: null, visited: false, setup: null };
      return this.board.folders.put(path, { path, kind, holder, ...unused, gitDir: null, config: '' });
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

  /** Returns a worktree's git folder for as long as git has it registered, even if the worktree was deleted. */
  gitDirOf(path: string): string | undefined {
    const recorded = this.board.folders.get(path)?.gitDir;
    // Only the recorded name is used, because the repository may have been moved.
    const gitDir = recorded && join(this.repo.commonDir, 'worktrees', basename(recorded));
    return gitDir && isOwnRegistration(this.repo, gitDir, path) ? gitDir : undefined;
  }

  /** Returns the worktree in a folder, unless it has never been made or has been deleted. */
  open(path: string): Worktree | undefined {
    const gitDir = this.gitDirOf(path);
    if (!gitDir || !lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
    if (isForeignWorktree(this.repo, path)) return undefined;
    const worktree = new Worktree(this.git, path, gitDir);
    return worktree.exists() ? worktree : undefined;
  }

  /** Like `open`, but only for a folder whose checkout was completed. */
  openFilled(path: string | null | undefined): Worktree | undefined {
    return path && this.board.folders.get(path)?.filled ? this.open(path) : undefined;
  }

  /** Returns a `Rescue` that saves work under the task's name and reports it in the task's log. */
  rescueFor(task: Pick<Task, 'id' | 'record'>): Rescue {
    const tell = (text: string): void => this.board.note(task.record === REPOSITORY_RECORD ? null : task.id, text);
    return new Rescue(this.git, task, evidenceFile(this.board, task, 'rescued'), tell);
  }

  /**
   * Makes the folder a clean checkout of `commit`, as `checkoutArgs` name it, or of a cone. `signal` interrupts the
   * checkout, but not the saving of what was in the folder before, nor later calls on the returned worktree.
   * An interrupted folder stays on the board as not filled, so whoever takes it next fills it again.
   */
  async fill(
    path: string,
    commit: CommitId,
    checkoutArgs: readonly string[],
    keep: readonly string[],
    signal?: AbortSignal,
    wanted: Cone = null,
  ): Promise<Worktree> {
    const cone = wanted && (await this.allowSparse()) ? wanted : null;
    const isPristine = await this.isPristine(path, keep);
    await this.vacate(path, isPristine);
    const worktree = await this.reuseOrCreate(path, { commit, checkoutArgs, keep, cone, isPristine, signal });
    await checkOutSubmodules(this.git.withSignal(signal), worktree);
    this.update(path, { filled: true });
    return worktree;
  }

  /**
   * Saves whatever is in the folder that its last lane's checkpoint does not have. It may be called any number of
   * times.
   */
  async saveLeftovers(path: string): Promise<void> {
    const folder = this.get(path);
    const { leftBy } = emptied(folder);
    if (!leftBy) return;
    const known = leftBy.head;
    const rescue = this.rescueFor(leftBy);
    const worktree = this.open(path);
    const ignored = { keep: this.caches(), maxBytes: MAX_IGNORED_BYTES[folder.kind] };
    const isSaved = worktree && (await unlessGitFails(rescue.everything(worktree, known, ignored))) !== false;
    if (!isSaved && listIfExists(path).length > 0 && !isForeignWorktree(this.repo, path)) {
      rescue.folder(path, basename(path));
    }
    if (worktree && !isSaved && hasSubmodules(worktree)) rescue.folder(join(worktree.gitDir, 'modules'), 'submodules');
    await this.saveStrayCommits(path);
  }

  /** Removes a worktree that is on the board, after saving what it holds. Nothing else removes worktrees. */
  async remove(path: string): Promise<void> {
    await this.vacate(path);
    this.update(path, { gitDir: null, setup: null });
    if (lstatSync(path, { throwIfNoEntry: false }) && !isForeignWorktree(this.repo, path)) {
      // Deleting is slow, so it runs in the background. `lanes clean` removes anything that it leaves.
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

  async waitForDeletions(): Promise<void> {
    await Promise.all(this.deletions);
  }

  /**
   * Returns true if a folder holds only its recorded commit and kept caches, so that nothing needs saving or removing.
   * This test takes one git call, whereas saving and cleaning take three.
   */
  private async isPristine(path: string, keep: readonly string[]): Promise<boolean> {
    const { leftBy } = emptied(this.get(path));
    const worktree = this.open(path);
    if (!leftBy || !worktree?.hasOwnIndex() || this.notPristine.has(path)) return false;
    if (!isReusable(worktree) || worktreesInside(worktree).length > 0) return false;
    const status = await unlessGitFails(readStatus(worktree.git, { exact: true, ignored: true }));
    // Only a plain name is compared. Any other pattern is left to git, as is a list with exceptions.
    const lists = [keep, this.caches()];
    const isKeptCache = (name: string): boolean =>
      name.endsWith('/') &&
      lists.every((list) => list.includes(basename(name)) || list.includes(`${basename(name)}/`)) &&
      !lists.flat().some((pattern) => pattern.startsWith('!'));
    const isPristine =
      status !== false &&
      status.head !== null &&
      (!leftBy.head || leftBy.head === status.head) &&
      status.entries.every((entry) => entry.kind === 'ignored' && isKeptCache(entry.path));
    if (!isPristine) this.notPristine.add(path);
    return isPristine;
  }

  /** Saves what the folder holds. After that, its contents belong to no task. */
  private async vacate(path: string, isPristine = false): Promise<void> {
    this.update(path, emptied(this.get(path)));
    await (isPristine ? this.saveStrayCommits(path) : this.saveLeftovers(path));
    this.update(path, { leftBy: null });
  }

  private async saveStrayCommits(path: string): Promise<void> {
    const { leftBy } = emptied(this.get(path));
    const gitDir = this.gitDirOf(path);
    if (!leftBy || !gitDir) return;
    const worktree = new Worktree(this.git, path, gitDir);
    await this.rescueFor(leftBy).strayCommits(worktree, leftBy.head);
  }

  private async reuseOrCreate(path: string, request: FillRequest): Promise<Worktree> {
    const { commit, keep, cone, signal } = request;
    let args = request.checkoutArgs;
    const used = this.open(path);
    // A worktree has no fingerprint when its first checkout was interrupted.
    const fingerprint = this.get(path).config;
    if (used && fingerprint && isReusable(used)) {
      // `git status` does not show an empty folder, so a worktree that seemed pristine may need cleaning after all.
      for (const state of request.isPristine ? (['pristine', 'used'] as const) : (['used'] as const)) {
        // If git fails here, a new worktree either does not have the problem or reports it too.
        const wiped = await unlessGitFails(used.withSignal(signal).wipeAndCheckOut(args, keep, state));
        if (wiped !== false && worktreeFingerprint(used, keep) === fingerprint) {
          await this.moveToCone(used.withSignal(signal), request);
          return used;
        }
        const hasMadeBranch = args[0] === '-b' && (await used.branch()) === args[1];
        if (hasMadeBranch) args = ['-B', ...args.slice(1)];
        this.notPristine.add(path);
      }
    }
    const worktree = await this.create(path, commit);
    if (cone) await setCone(worktree.withSignal(signal), cone);
    await worktree.withSignal(signal).wipeAndCheckOut(args, keep, 'new');
    this.update(path, { config: worktreeFingerprint(worktree, keep) });
    return worktree;
  }

  private async moveToCone(worktree: Worktree, { cone, keep }: FillRequest): Promise<void> {
    const before = await readCone(worktree);
    if (covers(before, cone) && covers(cone, before)) return;
    // The last `setup` has not seen the new folders. Without a fingerprint, an interrupted move is not built upon.
    this.update(worktree.path, { config: '', ...(!covers(before, cone) && { setup: null }) });
    await setCone(worktree, cone);
    this.update(worktree.path, { config: worktreeFingerprint(worktree, keep) });
  }

  private allowSparse(): Promise<boolean> {
    const enable = async (): Promise<boolean> => {
      const isEnabled = await enableWorktreeConfig(this.repo, this.git);
      if (!isEnabled) addRunWarning(this.board, CANNOT_BE_SPARSE);
      return isEnabled;
    };
    this.canBeSparse ??= withLock(this.board.dir, 'worktrees', enable).catch((error: unknown) => {
      this.canBeSparse = undefined;
      throw error;
    });
    return this.canBeSparse;
  }

  private async create(path: string, commit: CommitId): Promise<Worktree> {
    // An empty folder stays, because it reserves the name against another clone that keeps its worktrees here.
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

/** Returns the state of a folder that is being given up. If it was filled, it may hold files that need saving. */
function emptied({ path, filled, leftBy }: Folder): Pick<Folder, 'filled' | 'prepared' | 'leftBy'> {
  const noTask = filled ? { id: basename(path), record: REPOSITORY_RECORD } : null;
  return { filled: false, prepared: false, leftBy: leftBy ?? noTask };
}

/** Returns false when something already has that name. */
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

const isReusable = (worktree: Worktree): boolean =>
  !hasSubmodules(worktree) && linkedGitDir(worktree.path) === worktree.gitDir;

const isEmptyFolder = (path: string): boolean =>
  Boolean(tryLstat(path)?.isDirectory()) && listIfExists(path).length === 0;

/** Returns false when git failed for any reason other than the disk. */
async function unlessGitFails<T>(work: Promise<T>): Promise<T | false> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, 'git-failed') && !isDiskFailure(error)) return false;
    throw error;
  }
}
