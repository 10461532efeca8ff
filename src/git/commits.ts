import { type BranchName, type CommitId, type RefName, shortRef, type TreeId, type Treeish } from '../domain/ids.ts';
import type { Git, GitOptions } from './git.ts';
import { knownHistory, knownTree, rememberCommit } from './object-cache.ts';

/** Signing is quick, unless it is waiting for a passphrase that nobody will type. */
export const SIGNING_TIMEOUT_MS = 60_000;

/** Makes a commit without hooks, and by default without a signature. */
export async function makeCommit(
  git: Git,
  tree: TreeId,
  parents: readonly CommitId[],
  message: string,
  { signs = false } = {},
): Promise<CommitId> {
  const distinct = [...new Set(parents)];
  const args = [
    'commit-tree',
    signs ? '--gpg-sign' : '--no-gpg-sign',
    tree,
    ...distinct.flatMap((parent) => ['-p', parent]),
  ];
  const options = { input: `${message}\n`, timeoutMs: signs ? SIGNING_TIMEOUT_MS : undefined };
  const commit = (await git.line(args, options)) as CommitId;
  rememberCommit(commit, tree, distinct.length === 1 ? distinct[0] : undefined);
  return commit;
}

/** Stores the index that `git` uses as a tree. */
export async function writeTree(git: Git): Promise<TreeId> {
  return (await git.line(['write-tree'])) as TreeId;
}

export async function treeOfCommit(git: Git, commit: CommitId): Promise<TreeId> {
  return knownTree(commit) ?? ((await git.line(['rev-parse', `${commit}^{tree}`])) as TreeId);
}

/** Returns the commit that a revision names, or undefined when the repository has none by that name. */
export async function findCommit(git: Git, revision: string): Promise<CommitId | undefined> {
  return (await git.query(['rev-parse', '--verify', '--quiet', `${revision}^{commit}`])) as CommitId | undefined;
}

/** Returns the newest common ancestor, or undefined when the histories have none. */
export async function mergeBase(git: Git, ...revisions: string[]): Promise<CommitId | undefined> {
  return (await git.query(['merge-base', ...revisions])) as CommitId | undefined;
}

/** Returns the commits that `git rev-list` prints for these arguments. */
export async function listCommits(git: Git, ...args: string[]): Promise<CommitId[]> {
  return (await git.line(['rev-list', ...args, '--'])).split('\n').filter(Boolean) as CommitId[];
}

/** Returns the commits that `tip` has and `base` lacks, oldest first. */
export async function commitsBetween(git: Git, base: CommitId, tip: CommitId): Promise<CommitId[]> {
  return knownHistory(base, tip) ?? listCommits(git, '--reverse', `${base}..${tip}`);
}

/** Returns true if `base` is the only merge base of the two commits. */
export async function isMergeBase(git: Git, base: CommitId, one: CommitId, other: CommitId): Promise<boolean> {
  const [first, second] = [knownHistory(base, one), knownHistory(base, other)];
  if (first && second && first[0] !== second[0]) return true;
  return (await git.query(['merge-base', '--all', one, other])) === base;
}

/** Returns a file's content, or undefined when there is no file at that path, which must be inside the repository. */
export async function readFileAt(
  git: Git,
  at: Treeish,
  path: string,
  encoding?: GitOptions['encoding'],
): Promise<string | undefined> {
  const args = ['cat-file', 'blob', `${at}:${path}`];
  const result = await git.attempt(args, { encoding });
  if (result.code === 0) return result.stdout;
  // A missing file has the same exit code as any other failure, so the tree is asked whether it has one.
  const entries = await git.fields(['ls-tree', '-z', '--full-tree', at, '--', `:(literal)${path}`]);
  if (entries.some((entry) => /^\d+ blob /.test(entry) && entry.endsWith(`\t${path}`))) throw git.failure(args, result);
  return undefined;
}

export async function isAncestor(git: Git, ancestor: CommitId, commit: CommitId): Promise<boolean> {
  return ancestor === commit || (await git.query(['merge-base', '--is-ancestor', ancestor, commit])) !== undefined;
}

export interface Tip {
  commit: CommitId;
  tree: TreeId;
}

/** Returns the refs that have these full names or lie under them. */
export async function readRefs(git: Git, ...patterns: string[]): Promise<Map<RefName, Tip>> {
  const lines = await git.line(['for-each-ref', '--format=%(refname) %(objectname) %(tree)', ...patterns]);
  const refs = new Map<RefName, Tip>();
  for (const line of lines.split('\n')) {
    const [name, commit, tree] = line.split(' ') as [RefName?, CommitId?, TreeId?];
    if (!name || !commit || !tree) continue;
    refs.set(name, { commit, tree });
    rememberCommit(commit, tree);
  }
  return refs;
}

/** Returns the branches that have these names or lie under them. */
export async function readBranches(git: Git, ...patterns: string[]): Promise<Map<BranchName, Tip>> {
  const refs = await readRefs(git, ...patterns.map((pattern) => `refs/heads/${pattern}`));
  return new Map([...refs].map(([ref, tip]) => [shortRef(ref) as BranchName, tip]));
}

/** Returns the fewest commits that keep all of `commits` reachable, apart from those that `known` already reaches. */
export async function unreachableTips(git: Git, commits: readonly CommitId[], known: string): Promise<CommitId[]> {
  const args = ['rev-list', '--ignore-missing', '--parents', '--stdin', '--not', known];
  const lines = await git.line(args, { input: commits.map((commit) => `${commit}\n`).join('') });
  const rows = lines.split('\n').map((line) => line.split(' ') as CommitId[]);
  const parents = new Set(rows.flatMap((row) => row.slice(1)));
  return rows.flatMap(([commit]) => (commit && !parents.has(commit) ? [commit] : []));
}

export interface CommitTrailers {
  commit: CommitId;
  authoredAt: string;
  /** Each has the form `key: value`, with the key in lower case. */
  trailers: string[];
}

/** Returns the trailers of these revisions, as git parses them. A revision that the repository lacks is left out. */
export async function readTrailers(
  git: Git,
  revisions: readonly string[],
  ...flags: string[]
): Promise<CommitTrailers[]> {
  const format = '--format=%H%n%at%n%(trailers:only,unfold)%x00';
  const args = ['rev-list', '--no-commit-header', format, ...flags, '--ignore-missing', '--stdin'];
  const input = revisions.map((revision) => `${revision}\n`).join('');
  const records = await git.in(git.cwd, {}, ['trailer.separators=:']).fields(args, { input });
  return records.map((record) => {
    const [commit = '', authoredAt = '', ...lines] = record.trim().split('\n');
    const trailers = lines.map((line) => line.replace(/^[^:]*/, (key) => key.toLowerCase()));
    return { commit: commit as CommitId, authoredAt, trailers };
  });
}

export function hasTrailer({ trailers }: CommitTrailers, key: string, value: string): boolean {
  return trailers.includes(`${key.toLowerCase()}: ${value}`);
}
