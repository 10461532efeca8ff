import { join } from 'node:path';
import type { BranchName, CommitId, RefName } from '../domain/ids.ts';
import type { TargetTree } from '../domain/paths/tree.ts';
import { treeOf } from '../domain/paths/tree.ts';
import { fileFingerprint, readIfExists } from '../support/files.ts';
import { changesBetween } from './changes.ts';
import { readRefs, type Tip } from './commits.ts';
import type { Git } from './git.ts';
import { type Repository, resolveSync } from './repository.ts';

/** The last tip that git reported for each ref, with the ref's stamp from just before the call. */
const tips = new Map<string, { stamp: string; tip: Tip }>();

const refFile = ({ commonDir }: Repository, ref: RefName): string => join(commonDir, ref);

/** Returns a stamp that changes whenever the ref may have moved, because git replaces one of these files to move it. */
export function stampOfRef(repo: Repository, ref: RefName): string {
  const shared = ['packed-refs', 'reftable/tables.list'].map((name) => join(repo.commonDir, name));
  return String([refFile(repo, ref), ...shared].map(fileFingerprint));
}

/** Returns the tip that git last reported, unless the ref may have moved since. */
function knownTip(repo: Repository, ref: RefName): Tip | undefined {
  const known = tips.get(refFile(repo, ref));
  return known?.stamp === stampOfRef(repo, ref) ? known.tip : undefined;
}

export function commitAtSync(repo: Repository, ref: RefName): CommitId | undefined {
  return knownTip(repo, ref)?.commit ?? (resolveSync(repo.commonDir, ref) as CommitId | undefined);
}

/** Returns undefined if there is no such ref. Git is asked once for each move of the ref. */
export async function readTip(repo: Repository, git: Git, ref: RefName): Promise<Tip | undefined> {
  const known = knownTip(repo, ref);
  if (known) return known;
  const stamp = stampOfRef(repo, ref);
  const tip = (await readRefs(git, ref)).get(ref);
  // An alias of another branch moves with no change to its own file.
  const isAlias = tip && readIfExists(refFile(repo, ref))?.startsWith('ref:');
  if (tip && !isAlias) tips.set(refFile(repo, ref), { stamp, tip });
  return tip;
}

/** Reads the target branch. Its list of files is read once, and is then updated from diffs as the branch moves. */
export class TargetReader {
  private known: { commit: CommitId; tree: ReturnType<typeof treeOf> } | undefined;
  private reading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly git: Git,
    readonly tip: (branch: BranchName) => Promise<Tip>,
  ) {}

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
