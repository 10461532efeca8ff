import { join } from 'node:path';
import { readIfThere } from '../support/files.ts';
import type { Git } from './git.ts';
import { knownTree, rememberCommit } from './object-cache.ts';

export const short = (commit: string): string => commit.slice(0, 8);

/** Makes a commit for Laneway's own use, without hooks or a signature. */
export async function makeCommit(git: Git, tree: string, parents: readonly string[], message: string): Promise<string> {
  const distinct = [...new Set(parents)];
  const args = ['commit-tree', '--no-gpg-sign', tree, ...distinct.flatMap((parent) => ['-p', parent])];
  const commit = await git.line(args, { input: `${message}\n` });
  rememberCommit(commit, tree, distinct);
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

/**
 * Reads a branch's commit from its file, which takes precedence over `packed-refs` and which git replaces atomically.
 * Returns undefined when only git can tell: for a packed or symbolic ref, a missing branch, or under reftable.
 */
export function readLooseBranch(commonDir: string, branch: string): string | undefined {
  return readIfThere(join(commonDir, 'refs/heads', branch))?.match(/^([0-9a-f]{40,})\n$/)?.[1];
}

/** For each `Git`, the branches whose file in its folder has been seen to agree with git's own answer. */
const looseBranches = new WeakMap<Git, Set<string>>();

/** Returns the branches that have these names or lie under them. A branch that is asked for again seldom needs git. */
export async function readBranches(git: Git, ...patterns: string[]): Promise<Map<string, Tip>> {
  const loose = looseBranches.get(git) ?? new Set();
  looseBranches.set(git, loose);
  const only = patterns.length === 1 ? patterns[0] : undefined;
  if (only && loose.has(only)) {
    const commit = readLooseBranch(git.cwd, only);
    const tree = commit && knownTree(commit);
    if (commit && tree) return new Map([[only, { commit, tree }]]);
  }

  const format = '--format=%(refname:lstrip=2) %(objectname) %(tree)';
  const lines = await git.line(['for-each-ref', format, ...patterns.map((pattern) => `refs/heads/${pattern}`)]);
  const branches = new Map<string, Tip>();
  for (const [name, commit, tree] of lines.split('\n').map((line) => line.split(' '))) {
    if (!name || !commit || !tree) continue;
    branches.set(name, { commit, tree });
    rememberCommit(commit, tree);
    if (name === only && readLooseBranch(git.cwd, name) === commit) loose.add(name);
  }
  return branches;
}

/** Returns the fewest commits that keep all of `commits` reachable, apart from those that `known` already reaches. */
export async function tipsOnlyIn(git: Git, commits: readonly string[], known: string): Promise<string[]> {
  const args = ['rev-list', '--ignore-missing', '--parents', '--stdin', '--not', known];
  const lines = await git.line(args, { input: commits.map((commit) => `${commit}\n`).join('') });
  const rows = lines.split('\n').map((line) => line.split(' '));
  const parents = new Set(rows.flatMap((row) => row.slice(1)));
  return rows.flatMap(([commit]) => (commit && !parents.has(commit) ? [commit] : []));
}
