import { join } from 'node:path';
import type { BranchName, CommitId } from '../domain/ids.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import { treeOf } from '../domain/paths/tree.ts';
import { fileFingerprint, readIfExists } from '../support/files.ts';
import { changesBetween } from './changes.ts';
import { readBranches, type Tip } from './commits.ts';
import type { Git } from './git.ts';
import type { Repository } from './repository.ts';
import { missingTarget } from './requirements.ts';

/** The last tip that git reported for each branch, with the branch's stamp from just before the call. */
const tips = new Map<string, { stamp: string; tip: Tip }>();

const refFile = ({ commonDir }: Repository, branch: BranchName): string => join(commonDir, 'refs/heads', branch);

/** Returns a stamp that changes whenever the branch may have moved, because git replaces one of these files to move it. */
export function stampOfBranch(repo: Repository, branch: BranchName): string {
  const shared = ['packed-refs', 'reftable/tables.list'].map((name) => join(repo.commonDir, name));
  return String([refFile(repo, branch), ...shared].map(fileFingerprint));
}

/** Returns the tip that git last reported, unless the branch may have moved since. */
export function knownTip(repo: Repository, branch: BranchName): Tip | undefined {
  const known = tips.get(refFile(repo, branch));
  return known?.stamp === stampOfBranch(repo, branch) ? known.tip : undefined;
}

/** Returns undefined if there is no such branch. Git is asked once for each move of the branch. */
export async function readTip(repo: Repository, git: Git, branch: BranchName): Promise<Tip | undefined> {
  const known = knownTip(repo, branch);
  if (known) return known;
  const stamp = stampOfBranch(repo, branch);
  const tip = (await readBranches(git, branch)).get(branch);
  // An alias of another branch moves with no change to its own file.
  const isAlias = tip && readIfExists(refFile(repo, branch))?.startsWith('ref:');
  if (tip && !isAlias) tips.set(refFile(repo, branch), { stamp, tip });
  return tip;
}

/** Reads the target branch. Its list of files is read once, and is then updated from diffs as the branch moves. */
export class TargetReader {
  private known: { commit: CommitId; tree: ReturnType<typeof treeOf> } | undefined;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly repo: Repository,
    private readonly git: Git,
  ) {}

  async tip(branch: BranchName): Promise<Tip> {
    const tip = await readTip(this.repo, this.git, branch);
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
