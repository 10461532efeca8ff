import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BranchName, CommitId } from '../domain/ids.ts';
import { ConeIndex } from '../domain/paths/cone.ts';
import { listIfExists, readIfExists, tryLstat } from '../support/files.ts';
import type { Git } from './git.ts';
import { OWN_WORKTREE_MARK } from './repository.ts';
import { isSparse, readCone, removeConeLock, restoreEntriesOutside, SPARSE_CHECKOUT, SPARSE_STATE } from './sparse.ts';
import { readStatus, type Status } from './status.ts';
import { ForeignFiles } from './untracked-files.ts';

/** Checks need every file, whatever part of the repository the user's checkout shows. */
export const COMPLETE_CHECKOUT = ['core.sparseCheckout=false', 'index.sparse=false', 'core.ignoreStat=false'];

/** Without these settings, an edit that keeps a file's size and time would go unseen. */
const FULL_STAT = ['core.trustctime=true', 'core.checkStat=default'];

const UNFINISHED_OPERATIONS =
  /^(MERGE_\w+|AUTO_MERGE|SQUASH_MSG|(CHERRY_PICK|REVERT|REBASE)_HEAD|BISECT_\w+|rebase-(merge|apply)|sequencer)$/;
/** With reftable these are refs, and not files. */
const REF_OPERATIONS = ['CHERRY_PICK_HEAD', 'REVERT_HEAD', 'REBASE_HEAD', 'AUTO_MERGE'];
const KEPT_IN_GIT_DIR = new RegExp(
  `^(HEAD|commondir|gitdir|index|sharedindex\\..*|config\\.worktree|reftable|${OWN_WORKTREE_MARK})$`,
);

/** For each git folder, how its index file looked when Laneway last wrote it. */
const ownIndexes = new Map<string, string>();

/** A worktree that Laneway made. Never use this class on the user's checkout. */
export class Worktree {
  readonly indexFile: string;
  private readonly wholeGit: Git;

  constructor(
    private readonly repositoryGit: Git,
    readonly path: string,
    readonly gitDir: string,
  ) {
    // Both folders are named explicitly, so that a damaged `.git` file can never lead git to another repository.
    const env = { GIT_DIR: gitDir, GIT_WORK_TREE: path, GIT_REFLOG_ACTION: 'lanes' };
    const own = repositoryGit.in(path, env, [...COMPLETE_CHECKOUT, ...FULL_STAT, 'core.logAllRefUpdates=true']);
    // A submodule is a repository of its own, and shares nothing.
    this.wholeGit = existsSync(join(gitDir, 'commondir')) ? own.pinned() : own;
    this.indexFile = join(gitDir, 'index');
  }

  get git(): Git {
    return isSparse(this) ? this.wholeGit.in(this.path, {}, SPARSE_CHECKOUT) : this.wholeGit;
  }

  /** Returns the same worktree with git calls that `signal` interrupts. See `Git.withSignal`. */
  withSignal(signal: AbortSignal | undefined): Worktree {
    return new Worktree(this.repositoryGit.withSignal(signal), this.path, this.gitDir);
  }

  exists(): boolean {
    return existsSync(this.path) && existsSync(join(this.gitDir, 'HEAD'));
  }

  foreignFiles(): ForeignFiles {
    return new ForeignFiles(this.path, this.gitDir);
  }

  /** Returns what differs from HEAD, without the files that are not the lane's work. */
  async status(git = this.git, { byproducts = false, ignored = false, untracked = true } = {}): Promise<Status> {
    const status = await readStatus(git, { exact: true, ignored, untracked });
    const foreign = this.foreignFiles();
    return {
      ...status,
      entries: status.entries.filter((e) => e.kind !== 'untracked' || !foreign.has(e.path, byproducts)),
    };
  }

  /** Returns false when another program has written the index, and so may have set flags that hide files. */
  hasOwnIndex(): boolean {
    return ownIndexes.get(this.gitDir) === this.indexStamp();
  }

  markIndexOwn(): void {
    ownIndexes.set(this.gitDir, this.indexStamp());
  }

  /**
   * Makes git look at every file again: `assume-unchanged` and `skip-worktree` would hide edits. In a sparse worktree,
   * the absent files outside the cone must have `skip-worktree`, or they would look deleted.
   */
  async clearIndexFlags(git = this.git): Promise<void> {
    const folders = await readCone(this);
    const cone = folders && new ConeIndex(folders);
    if (cone) await restoreEntriesOutside(this, git, cone);
    const listed = await git.fields(['ls-files', '-v', '-z', '--sparse'], { encoding: 'latin1' });
    const nameOf = (entry: string): Buffer => Buffer.from(entry.slice(2), 'latin1');
    const isThere = (entry: string): boolean =>
      tryLstat(Buffer.concat([Buffer.from(`${this.path}/`), nameOf(entry)])) !== undefined;
    const isLeftOut = (entry: string): boolean =>
      cone !== null && (entry.endsWith('/') || (!cone.hasFile(nameOf(entry).toString()) && !isThere(entry)));
    const run = async (args: string[], entries: string[]): Promise<void> => {
      const input = entries.map((entry) => `${entry.slice(2)}\0`).join('');
      if (input) await git.output([...args, '-z', '--stdin'], { input, encoding: 'latin1' });
    };

    const flagged = listed.filter((entry) => /^[a-zS]/.test(entry) && !isLeftOut(entry));
    for (const flag of ['--no-assume-unchanged', '--no-skip-worktree']) await run(['update-index', flag], flagged);
    // A file that someone else's sparse checkout left out is not a deletion either.
    await run(
      ['checkout-index'],
      flagged.filter((entry) => /^s/i.test(entry) && !isThere(entry)),
    );
    await run(
      ['update-index', '--skip-worktree'],
      listed.filter((entry) => /^h/i.test(entry) && isLeftOut(entry)),
    );
  }

  /** Returns the entries of HEAD's reflog since the folder was filled, oldest first. */
  async reflog(): Promise<{ commit: CommitId; action: string }[]> {
    const entries = (text: string, entry: RegExp): { commit: CommitId; action: string }[] =>
      [...text.matchAll(entry)].map(([, commit = '', action = '']) => ({ commit: commit as CommitId, action }));
    // The file can be read even when HEAD names no commit.
    if (!this.usesReftable())
      return entries(readIfExists(join(this.gitDir, 'logs', 'HEAD')) ?? '', /^\w+ (\w+) [^\t\n]*\t?(.*)/gm);
    if (await this.isUnborn()) return [];
    const log = await this.git.in(this.gitDir).output(['log', '--walk-reflogs', '--format=%H %gs', 'HEAD', '--']);
    return entries(log, /^(\w+) (.*)/gm).reverse();
  }

  /**
   * With reftable, git reads or clears HEAD's reflog only while HEAD names a commit. This points an unborn HEAD at one.
   */
  async detachIfUnborn(commit: CommitId | undefined): Promise<void> {
    if (!this.usesReftable() || !(await this.isUnborn())) return;
    const git = this.git.in(this.gitDir);
    const anchor = commit ?? (await git.line(['rev-list', '--max-count=1', '--glob=refs/*']));
    await git.output(['update-ref', '--no-deref', 'HEAD', anchor]);
  }

  /** Returns the commits that anyone other than Laneway made here. */
  async commitsMade(): Promise<CommitId[]> {
    const makesCommit = /^(commit|cherry-pick|revert|am|(merge|pull)(?!.*: Fast-forward))\b/;
    return (await this.reflog()).filter(({ action }) => makesCommit.test(action)).map(({ commit }) => commit);
  }

  /** Returns the branch that HEAD is on, if any. */
  async branch(): Promise<BranchName | undefined> {
    const head = this.usesReftable()
      ? await this.git.in(this.gitDir).query(['symbolic-ref', '--quiet', 'HEAD'])
      : readIfExists(join(this.gitDir, 'HEAD'));
    return head?.match(/refs\/heads\/(.*)/)?.[1] as BranchName | undefined;
  }

  /** Under reftable, refs and reflogs are not separate files. */
  usesReftable(): boolean {
    return existsSync(join(this.gitDir, 'reftable'));
  }

  /** Returns the commits that an unfinished merge is bringing in. */
  mergeHeads(): CommitId[] {
    return (readIfExists(join(this.gitDir, 'MERGE_HEAD')) ?? '')
      .split('\n')
      .filter((line): line is CommitId => /^[0-9a-f]{40,}$/.test(line));
  }

  /** Returns true if a rebase has stopped with commits still to apply. The files then hold only part of the work. */
  hasCommitsToReplay(): boolean {
    const read = (...name: string[]): string => readIfExists(join(this.gitDir, ...name)) ?? '';
    const isApplying = existsSync(join(this.gitDir, 'rebase-apply', 'rebasing'));
    if (isApplying) return Number(read('rebase-apply', 'next')) < Number(read('rebase-apply', 'last'));
    return /^(p|pick|r|reword|e|edit|s|squash|f|fixup|m|merge) /m.test(read('rebase-merge', 'git-rebase-todo'));
  }

  /** Forgets any merge, rebase or bisection in progress. Files are not touched. */
  async endOperations(): Promise<void> {
    this.removeFromGitDir((name) => UNFINISHED_OPERATIONS.test(name));
    if (!this.usesReftable()) return;
    const input = REF_OPERATIONS.map((name) => `delete ${name}\n`).join('');
    await this.git.output(['update-ref', '--no-deref', '--stdin'], { input });
  }

  /** Removes git's lock files. Call it only after every process that could hold them has ended. */
  removeLocks(branch: BranchName | null): void {
    this.removeFromGitDir((name) => name.endsWith('.lock'));
    removeConeLock(this);
    if (this.usesReftable()) rmSync(join(this.gitDir, 'reftable', 'tables.list.lock'), { force: true });
    else if (branch) rmSync(join(this.gitDir, '..', '..', 'refs', 'heads', `${branch}.lock`), { force: true });
  }

  /** Makes the tracked files those of `commit`, and moves HEAD's branch there. Save what differs first. */
  async resetTo(commit: CommitId | 'HEAD'): Promise<void> {
    if (!this.hasOwnIndex()) await this.clearIndexFlags();
    await this.git.output(['reset', '--hard', '--quiet', commit, '--']);
    this.markIndexOwn();
  }

  /** Points HEAD at the branch, and leaves the index and the files as they are. */
  async returnTo(branch: BranchName): Promise<void> {
    await this.git.output(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  }

  /**
   * Removes everything that earlier use left, except what matches `keep`, and checks out what `checkoutArgs` name.
   * A `pristine` worktree is known to have no changes, and no untracked files to remove.
   */
  async wipeAndCheckOut(
    checkoutArgs: readonly string[],
    keep: readonly string[],
    state: 'new' | 'pristine' | 'used',
  ): Promise<void> {
    removeConeLock(this);
    const sparseState = isSparse(this) ? SPARSE_STATE : [];
    this.removeFromGitDir((name) => !KEPT_IN_GIT_DIR.test(name) && !sparseState.includes(name));
    if (!this.usesReftable()) {
      // Git adds to a reflog that exists whatever `core.logAllRefUpdates` says, and stray commits are found by it.
      mkdirSync(join(this.gitDir, 'logs'));
      writeFileSync(join(this.gitDir, 'logs', 'HEAD'), '');
    } else if (state !== 'new') await this.forgetOwnRefs();
    if (state === 'used') {
      if (!this.hasOwnIndex()) await this.clearIndexFlags();
      // Cleaning comes first, so that a leftover `.gitattributes` cannot affect the checkout.
      await this.git.output(['clean', '-ffdxq', ...keep.map((pattern) => `--exclude=${pattern}`)]);
    }
    const isQuick = state === 'pristine' && (await this.branch()) === undefined;
    for (const args of (isQuick && quickCheckout(checkoutArgs)) || [
      ['checkout', '--force', '--quiet', ...checkoutArgs, '--'],
    ]) {
      const result = await this.git.attempt(args);
      // Git can report a file that it could not write, and still exit 0.
      if (result.code !== 0 || /^error:/m.test(result.stderr)) throw this.git.failure(args, result);
    }
    this.markIndexOwn();
  }

  private async isUnborn(): Promise<boolean> {
    return (await this.git.in(this.gitDir).query(['rev-parse', '--verify', '--quiet', 'HEAD'])) === undefined;
  }

  private async forgetOwnRefs(): Promise<void> {
    const format = '--format=delete %(refname)';
    const listed = await this.git.output(['for-each-ref', format, 'refs/bisect', 'refs/worktree', 'refs/rewritten']);
    if (listed) await this.git.output(['update-ref', '--no-deref', '--stdin'], { input: listed });
    await this.endOperations();
    await this.git.output(['reflog', 'expire', '--expire=all', 'HEAD']);
  }

  private removeFromGitDir(chosen: (name: string) => boolean): void {
    for (const name of listIfExists(this.gitDir).filter(chosen)) {
      rmSync(join(this.gitDir, name), { recursive: true, force: true });
    }
  }

  private indexStamp(): string {
    const stats = statSync(this.indexFile, { bigint: true, throwIfNoEntry: false });
    return `${stats?.ino} ${stats?.size} ${stats?.mtimeNs}`;
  }
}

/**
 * Returns commands that do the same as a checkout in a worktree with no changes and a detached HEAD. They look only at
 * the files that differ between the two commits, whereas `git checkout` looks at every file.
 */
function quickCheckout([how, ...names]: readonly string[]): string[][] | undefined {
  const reset = ['reset', '--merge', '--quiet', ...names.slice(-1), '--'];
  if (how === '--detach') return [reset];
  return how === '-b' ? [reset, ['switch', '--quiet', '--no-track', '--create', ...names.slice(0, 1)]] : undefined;
}
