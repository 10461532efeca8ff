// Git names commits, trees and branches with strings that look alike. These types keep one from being passed as
// another. A string gets its type where it enters the program: from git's output, or from the settings.

export type CommitId = string & { readonly kind: 'commit' };
export type TreeId = string & { readonly kind: 'tree' };
/** The name without `refs/heads/`. */
export type BranchName = string & { readonly kind: 'branch' };

/** What git accepts wherever it compares or reads files. */
export type Treeish = CommitId | TreeId;

export const short = (commit: string): string => commit.slice(0, 8);
