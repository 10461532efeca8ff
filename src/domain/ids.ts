// Git names commits, trees and branches with strings that look alike. These types keep one from being passed as
// another. A string gets its type where it enters the program: from git's output, or from the settings.

export type CommitId = string & { readonly kind: 'commit' };
export type TreeId = string & { readonly kind: 'tree' };
/** The name without `refs/heads/`. */
export type BranchName = string & { readonly kind: 'branch' };

/** The full name, from `refs/`. */
export type RefName = string & { readonly kind: 'ref' };

/** What git accepts wherever it compares or reads files. */
export type Treeish = CommitId | TreeId;

export const short = (commit: string): string => commit.slice(0, 8);

/** Returns the ref of a local branch, or the one that tracks the branch of a remote. */
export const refOf = (branch: BranchName, remote?: string): RefName =>
  (remote ? `refs/remotes/${remote}/${branch}` : `refs/heads/${branch}`) as RefName;

export const shortRef = (ref: RefName): string => ref.replace(/^refs\/(heads|remotes)\//, '');
