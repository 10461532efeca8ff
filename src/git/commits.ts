import type { Git } from './git.ts';
import { knownTree, rememberCommit } from './object-cache.ts';

/** Makes a commit for Laneway's own use, without hooks or a signature. */
export async function makeCommit(git: Git, tree: string, parents: readonly string[], message: string): Promise<string> {
  const distinct = [...new Set(parents)];
  const args = ['commit-tree', '--no-gpg-sign', tree, ...distinct.flatMap((parent) => ['-p', parent])];
  const commit = await git.line(args, { input: `${message}\n` });
  rememberCommit(commit, tree);
  return commit;
}

export async function treeOfCommit(git: Git, commit: string): Promise<string> {
  return knownTree(commit) ?? git.line(['rev-parse', `${commit}^{tree}`]);
}

export async function isAncestor(git: Git, ancestor: string, commit: string): Promise<boolean> {
  return ancestor === commit || (await git.query(['merge-base', '--is-ancestor', ancestor, commit])) !== undefined;
}

export interface Tip {
  commit: string;
  tree: string;
}

/** Returns the branches that have these names or lie under them. */
export async function readBranches(git: Git, ...patterns: string[]): Promise<Map<string, Tip>> {
  const format = '--format=%(refname:lstrip=2) %(objectname) %(tree)';
  const lines = await git.line(['for-each-ref', format, ...patterns.map((pattern) => `refs/heads/${pattern}`)]);
  const branches = new Map<string, Tip>();
  for (const [name, commit, tree] of lines.split('\n').map((line) => line.split(' '))) {
    if (!name || !commit || !tree) continue;
    branches.set(name, { commit, tree });
    rememberCommit(commit, tree);
  }
  return branches;
}

/** Returns the fewest commits that keep all of `commits` reachable, apart from those that `known` already reaches. */
export async function unreachableTips(git: Git, commits: readonly string[], known: string): Promise<string[]> {
  const args = ['rev-list', '--ignore-missing', '--parents', '--stdin', '--not', known];
  const lines = await git.line(args, { input: commits.map((commit) => `${commit}\n`).join('') });
  const rows = lines.split('\n').map((line) => line.split(' '));
  const parents = new Set(rows.flatMap((row) => row.slice(1)));
  return rows.flatMap(([commit]) => (commit && !parents.has(commit) ? [commit] : []));
}

export interface CommitTrailers {
  commit: string;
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
    return { commit, authoredAt, trailers: lines.map((line) => line.replace(/^[^:]*/, (key) => key.toLowerCase())) };
  });
}

export function hasTrailer({ trailers }: CommitTrailers, key: string, value: string): boolean {
  return trailers.includes(`${key.toLowerCase()}: ${value}`);
}
