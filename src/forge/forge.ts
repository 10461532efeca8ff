import type { BranchName, CommitId } from '../domain/ids.ts';
import type { MergeMethod } from '../domain/settings.ts';

/**
 * One repository on GitHub or Gitea. Every method either answers or throws `forge-unavailable` (it is down, slow or
 * limiting the rate) or `forge-refused`. A write that throws may still have happened.
 */
export interface Forge {
  access(): Promise<Access>;
  /** Returns true if this user may push to the repository. */
  canWrite(user: string): Promise<boolean>;

  pullRequest(number: number): Promise<ForgePullRequest>;
  /** Returns the newest pull request, in any state, from this branch of the repository itself into `base`. */
  findPullRequest(branch: BranchName, base: BranchName): Promise<ForgePullRequest | undefined>;
  /** Returns the open pull requests into `base` that were updated at or after `since`, drafts included. */
  openPullRequests(base: BranchName, since: number): Promise<ForgePullRequest[]>;
  /** Returns the paths that a pull request changes. A renamed file counts under both of its names. */
  filesOf(number: number): Promise<string[]>;

  create(branch: BranchName, base: BranchName, text: PullRequestText): Promise<ForgePullRequest>;
  update(number: number, text: PullRequestText): Promise<void>;
  /** Closes a pull request without merging it. */
  close(number: number): Promise<void>;
  merge(number: number, request: ForgeMerge): Promise<ForgeMergeResult>;

  /** Returns the latest commit status and the latest check run under each name. */
  checksOf(commit: CommitId): Promise<ForgeCheck[]>;
  /** Returns the end of a check's log, or else whatever the forge itself holds about it. No other server is asked. */
  logOf(check: ForgeCheck): Promise<string>;
  /** Returns the submitted reviews that have not been dismissed, oldest first. */
  reviewsOf(number: number): Promise<ForgeReview[]>;
  commentsOf(number: number, review: ForgeReview): Promise<LineComment[]>;
}

export interface Access {
  /** Whom the token belongs to. Null for a token of an app, which has no user. */
  user: string | null;
  canWrite: boolean;
  defaultBranch: BranchName;
  /** The methods that the repository allows. */
  mergeMethods: MergeMethod[];
}

export interface PullRequestText {
  title: string;
  body: string;
}

export interface ForgePullRequest extends PullRequestText {
  number: number;
  url: string;
  author: string;
  state: 'open' | 'closed' | 'merged';
  branch: BranchName;
  head: CommitId;
  base: BranchName;
  /** Once it is merged, the commit of the base that completed it, whatever the method was. */
  mergeCommit: CommitId | null;
  updatedAt: number;
}

export interface ForgeMerge {
  /** The forge refuses unless the pull request is at this commit. */
  head: CommitId;
  method: MergeMethod;
  /** The message of a squash or merge commit. */
  subject: string;
  body: string;
}

/** `behind` means that the forge will merge it only once its branch has the base's tip. */
export type ForgeMergeResult = { is: 'merged' | 'head-moved' | 'behind' } | { is: 'refused'; why: string };

export interface ForgeCheck {
  /** Differs for each run of a check, and is the same each time that run is read. */
  id: string;
  name: string;
  /** A skipped or neutral check has passed. One that was cancelled says nothing about the code, so it is pending. */
  state: 'pending' | 'passed' | 'failed';
  summary: string;
  url: string | null;
}

export interface ForgeReview {
  id: string;
  author: string;
  verdict: 'approved' | 'changes-requested' | 'commented';
  body: string;
}

export interface LineComment {
  author: string;
  path: string;
  /** Null for a comment on a whole file. */
  line: number | null;
  /** The part of the diff that the comment is on. */
  hunk: string;
  body: string;
}
