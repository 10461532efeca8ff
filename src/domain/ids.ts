export type CommitId = string;
export type TreeId = string;
export type BranchName = string;

export const short = (commit: string): string => commit.slice(0, 8);
