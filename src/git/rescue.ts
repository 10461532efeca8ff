import { lstatSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import type { CommitId, Treeish } from '../domain/ids.ts';
import { tryLstat } from '../support/files.ts';
import { shellQuote } from '../support/text.ts';
import { type Capture, type CaptureOptions, captureWorktree } from './capture.ts';
import { changesBetween } from './changes.ts';
import {
  findCommit,
  listCommits,
  makeCommit,
  readBranches,
  treeOfCommit,
  unreachableTips,
  writeTree,
} from './commits.ts';
import type { Git } from './git.ts';
import { isPrivateRepository } from './private-repository.ts';
import { worktreesInside } from './registrations.ts';
import { linkedGitDir } from './repository.ts';
import { restoreHint, saveCommit, savedRefName } from './saved-refs.ts';
import { listSubmodules } from './submodules.ts';
import type { UnsavedFile } from './untracked-files.ts';
import { isPlainClone, moveAside, moveFilesAside, unsavedFiles } from './untracked-files.ts';
import type { Worktree } from './worktree.ts';

/** Limits which ignored files are saved: none that match `keep`, and at most `maxBytes` in total. */
export interface IgnoredFiles {
  keep: readonly string[];
  maxBytes: number;
}

/** Saves a task's work from a worktree before an operation that could lose it, and reports where it was saved. */
export class Rescue {
  constructor(
    private readonly git: Git,
    private readonly task: { id: string; record: string },
    /** Where files that git cannot store are moved to. */
    private readonly dir: string,
    private readonly tell: (text: string) => void,
  ) {}

  async commit(commit: CommitId, what: string): Promise<string> {
    const ref = await saveCommit(this.git, this.task.record, 'saved', commit);
    this.tell(`Saved ${what}. ${restoreHint(ref)}`);
    return ref;
  }

  /** Captures all files. Nested repositories become plain files, and their git folders are moved aside. */
  capture(worktree: Worktree, options: CaptureOptions): Promise<Capture> {
    this.relink(worktree);
    // A nested worktree of this repository is someone else's work, so it is left out.
    worktree.foreignFiles().add(
      worktreesInside(worktree).map((path) => `${relative(worktree.path, path)}/`),
      'setup',
    );
    return captureWorktree(worktree, { ...options, unnest: (gitFolder) => this.putAside(worktree, gitFolder) });
  }

  /**
   * Saves the worktree's files and commits, unless they are those of `known`, which is HEAD if it is left out.
   * Returns the paths that differed from HEAD.
   */
  async files(worktree: Worktree, known: CommitId | undefined, what: string): Promise<Set<string>> {
    const { head, tree, entries } = await this.capture(worktree, { byproducts: true });
    const parent = head ?? known;
    const parents = [...(parent ? [parent] : []), ...worktree.mergeHeads()];
    const isParentTree = tree === null || (parent && tree === (await treeOfCommit(this.git, parent)));
    const commit = isParentTree ? parent : await makeCommit(this.git, tree, parents, `${this.task.id}: ${what}`);
    if (commit && commit !== (known ?? head) && !(await this.isSaved(commit))) await this.commit(commit, what);
    return new Set(entries.map(({ path }) => path));
  }

  /** Saves everything in a worktree that `known` lacks, before a wipe. Files that git cannot store are moved aside. */
  async everything(worktree: Worktree, known: CommitId | undefined, ignored: IgnoredFiles): Promise<void> {
    await this.nestedWorktrees(worktree);
    const saved = await this.files(worktree, known, `what was left in ${basename(worktree.path)}`);
    await this.submodules(worktree);
    const loose: UnsavedFile[] = [];
    for (const file of await unsavedFiles(worktree, ignored.keep)) {
      if (!saved.has(file.path) && !(await isPlainClone(this.git, worktree, file))) loose.push(file);
    }
    for (const { path, worktree: submodule } of await listSubmodules(this.git, worktree)) {
      const inside = await unsavedFiles(submodule, ignored.keep, { onlyIgnored: true });
      loose.push(
        ...inside.map((file) => ({
          path: join(path, file.path),
          bytes: Buffer.concat([Buffer.from(`${path}/`), file.bytes]),
        })),
      );
    }
    this.ignoredFiles(worktree, loose, ignored.maxBytes);
  }

  /** Moves aside the ignored files that a change of tree would overwrite, because git overwrites them silently. */
  async inTheWay(worktree: Worktree, from: Treeish, to: Treeish): Promise<void> {
    const changes = await changesBetween(this.git, from, to);
    const deleted = changes.filter(({ status }) => status === 'D').map(({ path }) => path);
    const isTaken = (path: string): boolean =>
      tryLstat(join(worktree.path, path)) !== undefined &&
      !deleted.some((old) => `${old}/`.startsWith(`${path}/`) || path.startsWith(`${old}/`));
    const met = changes.filter(
      ({ status, path }) => status === 'A' && isTaken(path) && !worktree.foreignFiles().isUnmodified(path),
    );
    this.ignoredFiles(
      worktree,
      met.map(({ path }) => ({ path, bytes: Buffer.from(path) })),
      Number.POSITIVE_INFINITY,
    );
  }

  /** Saves commits that were made in the worktree and that only its reflog still names. */
  async strayCommits(worktree: Worktree, known: CommitId | undefined): Promise<void> {
    await worktree.detachIfUnborn(known);
    const made = await worktree.commitsMade();
    if (made.length === 0) return;
    for (const commit of await unreachableTips(this.git, made, '--glob=refs/*'))
      await this.commit(await this.withoutPrivateFiles(worktree, commit, known), 'a commit on no branch');
  }

  /**
   * Fetches work that exists only in a submodule into the main repository, because a submodule's repository is deleted
   * with its worktree. Returns the submodules whose HEAD or files contain such work.
   */
  async submodules(worktree: Worktree): Promise<{ path: string; isDirty: boolean }[]> {
    const withOwnWork = [];
    for (const { path, worktree: submodule } of await listSubmodules(this.git, worktree)) {
      const { head, tree } = await this.capture(submodule, {});
      const inside = submodule.git;
      const files = tree && head ? await makeCommit(inside, tree, [head], `${this.task.id}: changes in ${path}`) : head;
      const branches = [...(await readBranches(inside, '*')).values()].map((tip) => tip.commit);
      const hasStash = await findCommit(inside, 'refs/stash');
      const stashed = hasStash ? await listCommits(inside, '--walk-reflogs', 'refs/stash') : [];
      const tips = [...(files ? [files] : []), ...branches, ...stashed];
      for (const commit of await unreachableTips(inside, tips, '--remotes')) {
        if (commit === files) withOwnWork.push({ path, isDirty: tree !== null });
        const ref = savedRefName(this.task.record, 'submodule', commit);
        await inside.output(['update-ref', ref, commit]);
        const fetch = ['fetch', '--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
        await this.git
          .in(this.git.cwd, {}, ['protocol.file.allow=always'])
          .output([...fetch, submodule.gitDir, `${ref}:${ref}`]);
        this.tell(
          `Saved work in the submodule ${path}. Get it back there with \`git fetch ${shellQuote(this.git.cwd)} ${ref}\`.`,
        );
      }
    }
    return withOwnWork;
  }

  /** Moves a folder that git cannot store next to the task's logs. */
  folder(path: string, name: string): void {
    const kept = this.placeFor(name);
    moveAside(path, kept);
    this.tell(`Moved ${path}, which git cannot store, to ${kept}.`);
  }

  private ignoredFiles(worktree: Worktree, files: readonly UnsavedFile[], maxBytes: number): void {
    for (const text of moveFilesAside(worktree.path, files, this.placeFor('ignored'), maxBytes)) this.tell(text);
  }

  /** Moves nested worktrees aside, and repairs them so that they remain valid worktrees. */
  private async nestedWorktrees(worktree: Worktree): Promise<void> {
    for (const path of worktreesInside(worktree).sort((a, b) => b.length - a.length)) {
      const kept = this.placeFor(join('worktrees', relative(worktree.path, path)));
      moveAside(path, kept);
      await this.git.attempt(['worktree', 'repair', kept]);
      this.tell(`Moved the worktree ${path} to ${kept}. \`git worktree remove\` removes it from there.`);
    }
  }

  /** Avoids duplicates, since a folder is saved both when its lane ends and before it is wiped. */
  private async isSaved(commit: CommitId): Promise<boolean> {
    const [saved, content] = await Promise.all([
      this.git.line(['for-each-ref', '--format=%(tree) %(parent)', `refs/lanes/${this.task.record}/`]),
      this.git.line(['rev-list', '--max-count=1', '--no-commit-header', '--format=%T %P', commit, '--']),
    ]);
    return saved.split('\n').includes(content);
  }

  private placeFor(name: string): string {
    return join(this.dir, `${Date.now()}`, name);
  }

  /** Returns `commit`, unless its history has a `.worktreeinclude` file. Then returns a copy without it, on `known`. */
  private async withoutPrivateFiles(worktree: Worktree, commit: CommitId, known?: CommitId): Promise<CommitId> {
    const paths = worktree.foreignFiles().privatePaths();
    if (paths.length === 0) return commit;
    const search = ['rev-list', '--max-count=1', '--full-history', commit, '--not', '--glob=refs/*', '--'];
    if (!(await this.git.line([...search, ...paths.map((path) => `:(literal)${path}`)]))) return commit;
    // The worktree's own folder may be gone.
    const { gitDir } = worktree;
    const git = worktree.git.in(gitDir, { GIT_WORK_TREE: gitDir, GIT_INDEX_FILE: join(gitDir, 'index-rescue') });
    await git.output(['read-tree', commit]);
    await git.output(['update-index', '--force-remove', '--', ...paths]);
    return makeCommit(this.git, await writeTree(git), known ? [known] : [], `${this.task.id}: a commit on no branch`);
  }

  private putAside(worktree: Worktree, gitFolder: string): void {
    this.folder(gitFolder, `${relative(worktree.path, gitFolder)}-folder`);
  }

  /** Restores the `.git` file, which an agent may have deleted or replaced with a repository of its own. */
  private relink(worktree: Worktree): void {
    const link = join(worktree.path, '.git');
    if (linkedGitDir(worktree.path) === worktree.gitDir) return;
    if (lstatSync(link, { throwIfNoEntry: false })?.isDirectory() && !isPrivateRepository(link))
      this.putAside(worktree, link);
    rmSync(link, { force: true, recursive: true });
    writeFileSync(link, `gitdir: ${worktree.gitDir}\n`);
  }
}
