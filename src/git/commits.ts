import type { Git } from './git.ts';

export const short = (commit: string): string => commit.slice(0, 8);

/** A commit for Laneway's own use: no hooks and no signature. */
export function makeCommit(git: Git, tree: string, parents: readonly string[], message: string): Promise<string> {
  const parentFlags = [...new Set(parents)].flatMap((parent) => ['-p', parent]);
  return git.line(['commit-tree', '--no-gpg-sign', tree, ...parentFlags], { input: `${message}\n` });
}

export function treeOfCommit(git: Git, commit: string): Promise<string> {
  return git.line(['rev-parse', `${commit}^{tree}`]);
}

export async function isAncestor(git: Git, ancestor: string, commit: string): Promise<boolean> {
  if (ancestor === commit) return true;
  const args = ['merge-base', '--is-ancestor', ancestor, commit];
  const result = await git.attempt(args);
  if (result.code > 1) throw git.failure(args, result);
  return result.code === 0;
}

export interface Tip {
  commit: string;
  tree: string;
}

/** The branches that have these names or lie under them. */
export async function readBranches(git: Git, ...patterns: string[]): Promise<Map<string, Tip>> {
  const format = '--format=%(refname:lstrip=2) %(objectname) %(tree)';
  const lines = await git.line(['for-each-ref', format, ...patterns.map((pattern) => `refs/heads/${pattern}`)]);
  const rows = lines.split('\n').map((line) => line.split(' '));
  return new Map(rows.flatMap(([name, commit, tree]) => (name && commit && tree ? [[name, { commit, tree }]] : [])));
}

/** The fewest commits that keep all of `commits` reachable, leaving out what the `known` refs reach already. */
export async function tipsOnlyIn(git: Git, commits: readonly string[], known: string): Promise<string[]> {
  const args = ['rev-list', '--ignore-missing', '--parents', '--stdin', '--not', known];
  const lines = await git.line(args, { input: commits.map((commit) => `${commit}\n`).join('') });
  const rows = lines.split('\n').map((line) => line.split(' '));
  const parents = new Set(rows.flatMap((row) => row.slice(1)));
  return rows.flatMap(([commit]) => (commit && !parents.has(commit) ? [commit] : []));
}
