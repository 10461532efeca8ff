import type { BranchName, CommitId } from '../domain/ids.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import { treeOf } from '../domain/paths/tree.ts';
import { changesBetween } from './changes.ts';
import { readBranches, type Tip } from './commits.ts';
import type { Git } from './git.ts';
import type { Repository } from './repository.ts';
import { missingTarget } from './requirements.ts';

/** Reads the target branch. Its list of files is read once, and is then updated from diffs as the branch moves. */
export class TargetReader {
  private known: { commit: CommitId; tree: ReturnType<typeof treeOf> } | undefined;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly repo: Repository,
    private readonly git: Git,
  ) {}

  async tip(branch: BranchName): Promise<Tip> {
    const tip = (await readBranches(this.git, branch)).get(branch);
    if (!tip) throw missingTarget(this.repo, branch);
    return tip;
  }

  files(branch: BranchName): Promise<TargetTree> {
    const read = (): Promise<TargetTree> => this.read(branch);
    const reading = this.reading.then(read, read);
    this.reading = reading;
    return reading;
  }

  private async read(branch: BranchName): Promise<TargetTree> {
    const { commit } = await this.tip(branch);
    if (this.known) {
      const changes = await changesBetween(this.git, this.known.commit, commit);
      const named = (status: string): string[] => changes.filter((c) => c.status === status).map((c) => c.path);
      this.known.tree.apply(named('A'), named('D'));
      this.known.commit = commit;
    } else {
      const files = await this.git.fields(['ls-tree', '-r', '-z', '--name-only', '--full-tree', commit]);
      this.known = { commit, tree: treeOf(files) };
    }
    return this.known.tree;
  }
}
