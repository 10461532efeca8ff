import { cpSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Board } from '../board/board.ts';
import { evidenceFile } from '../board/evidence.ts';
import type { Task } from '../board/types.ts';
import { codeOf } from '../support/errors.ts';
import { shellQuote } from '../support/text.ts';
import { type Capture, type CaptureOptions, captureWorktree } from './capture.ts';
import { makeCommit, readBranches, tipsOnlyIn, treeOfCommit } from './commits.ts';
import type { Git } from './git.ts';
import { linkedGitDir } from './repository.ts';
import { howToRestore, saveCommit, savedRefName } from './saved-refs.ts';
import { listSubmodules } from './submodules.ts';
import type { Worktree } from './worktree.ts';

/** Saves what one task has in a worktree, before anything is done that could lose it, and says where it went. */
export class Rescue {
  constructor(
    private readonly board: Board,
    private readonly git: Git,
    private readonly task: Pick<Task, 'id' | 'record'>,
  ) {}

  async commit(commit: string, what: string): Promise<string> {
    const ref = await saveCommit(this.git, this.task.record, 'saved', commit);
    this.tell(`Saved ${what}. ${howToRestore(ref)}`);
    return ref;
  }

  /** Captures the files with nothing left out: nested repositories become plain files, and their history is put aside. */
  capture(worktree: Worktree, options: CaptureOptions): Promise<Capture> {
    this.relink(worktree);
    return captureWorktree(worktree, { ...options, unnest: (gitFolder) => this.putAside(worktree, gitFolder) });
  }

  /** Saves the worktree's files and commits, unless they are those of `known`. Gives the commit that has them. */
  async files(worktree: Worktree, known: string, what: string): Promise<string> {
    const { head, tree } = await this.capture(worktree, { byproducts: true });
    const parents = [head ?? known, ...worktree.mergeHeads()];
    const isHeadTree = tree === null || tree === (await treeOfCommit(this.git, head ?? known));
    const commit = isHeadTree ? (head ?? known) : await makeCommit(this.git, tree, parents, `${this.task.id}: ${what}`);
    if (commit !== known) await this.commit(commit, what);
    return commit;
  }

  /** All that a worktree which is about to be wiped has beyond `known`. */
  async everything(worktree: Worktree, known: string): Promise<void> {
    await this.files(worktree, known, `what was left in ${basename(worktree.path)}`);
    await this.submodules(worktree);
  }

  /** Saves commits that were made in the worktree and that only its reflog still names. */
  async strayCommits(worktree: Worktree, known: string): Promise<void> {
    const made = await worktree.commitsMade();
    if (made.length === 0) return;
    for (const commit of await tipsOnlyIn(this.git, made, '--glob=refs/*'))
      await this.commit(await this.withoutPrivateFiles(worktree, commit, known), 'a commit on no branch');
  }

  /** A submodule's repository goes with its worktree, so what exists only there is fetched into the main one. Gives those whose HEAD or files are such work. */
  async submodules(worktree: Worktree): Promise<{ path: string; isDirty: boolean }[]> {
    const withOwnWork = [];
    for (const { path, worktree: submodule } of await listSubmodules(this.git, worktree)) {
      const { head, tree } = await this.capture(submodule, {});
      const inside = submodule.git;
      const files = tree && head ? await makeCommit(inside, tree, [head], `${this.task.id}: changes in ${path}`) : head;
      const branches = [...(await readBranches(inside, '*')).values()].map((tip) => tip.commit);
      for (const commit of await tipsOnlyIn(inside, files ? [files, ...branches] : branches, '--remotes')) {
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

  /** Keeps a folder that git cannot read whole, beside the task's logs. */
  folder(path: string, name: string): void {
    const kept = evidenceFile(this.board, this.task, 'rescued', `${Date.now()}`, name);
    mkdirSync(dirname(kept), { recursive: true, mode: 0o700 });
    try {
      renameSync(path, kept);
    } catch (error) {
      if (codeOf(error) !== 'EXDEV') throw error;
      cpSync(path, kept, { recursive: true, verbatimSymlinks: true });
      rmSync(path, { recursive: true });
    }
    this.tell(`Moved ${path}, which git cannot store, to ${kept}.`);
  }

  /** `commit` itself, unless its history has a file from `.worktreeinclude`: then its other files, on top of `known`. */
  private async withoutPrivateFiles(worktree: Worktree, commit: string, known: string): Promise<string> {
    const paths = worktree.foreignFiles().privatePaths();
    if (paths.length === 0) return commit;
    const search = ['rev-list', '--max-count=1', '--full-history', commit, '--not', '--glob=refs/*', '--'];
    if (!(await this.git.line([...search, ...paths.map((path) => `:(literal)${path}`)]))) return commit;
    // The worktree's own folder may be gone.
    const { gitDir } = worktree;
    const git = worktree.git.in(gitDir, { GIT_WORK_TREE: gitDir, GIT_INDEX_FILE: join(gitDir, 'index-rescue') });
    await git.output(['read-tree', commit]);
    await git.output(['update-index', '--force-remove', '--', ...paths]);
    return makeCommit(this.git, await git.line(['write-tree']), [known], `${this.task.id}: a commit on no branch`);
  }

  private putAside(worktree: Worktree, gitFolder: string): void {
    this.folder(gitFolder, `${relative(worktree.path, gitFolder)}-folder`);
  }

  /** Restores the `.git` file, which an agent may have deleted or replaced with a repository of its own. */
  private relink(worktree: Worktree): void {
    const link = join(worktree.path, '.git');
    if (linkedGitDir(worktree.path) === worktree.gitDir) return;
    if (lstatSync(link, { throwIfNoEntry: false })?.isDirectory()) this.putAside(worktree, link);
    rmSync(link, { force: true });
    writeFileSync(link, `gitdir: ${worktree.gitDir}\n`);
  }

  private tell(text: string): void {
    this.board.emit({ type: 'note', task: this.task.id, text });
  }
}
