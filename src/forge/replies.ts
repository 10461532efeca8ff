// The parts of a reply that GitHub and Gitea spell alike.
import * as z from 'zod';
import type { BranchName, CommitId } from '../domain/ids.ts';
import type { ForgePullRequest } from './forge.ts';

export const Branch = z.string().transform((name) => name as BranchName);
/** It ends up among git's arguments, so nothing else may pass for one. */
export const Commit = z
  .string()
  .regex(/^[0-9a-f]{40,64}$/)
  .transform((id) => id as CommitId);
export const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');
/** A user's name. Both forges call a deleted user "ghost". */
export const Login = z
  .object({ login: z.string() })
  .nullable()
  .transform((user) => user?.login ?? 'ghost');

export const ChangedPaths = z
  .object({ filename: z.string(), previous_filename: Text })
  .transform((file) => [file.filename, file.previous_filename].filter(Boolean));

/** `repo` is null once a fork has been deleted. */
export const Side = z.object({ ref: Branch, sha: Commit, repo: z.object({ id: z.number() }).nullable() });

export const Pull = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: Text,
  user: Login,
  state: z.enum(['open', 'closed']),
  head: Side,
  base: Side,
  merged_at: z.string().nullable(),
  merge_commit_sha: Commit.nullable().catch(null),
  updated_at: z.iso.datetime({ offset: true }).transform(Date.parse),
});
export type Pull = z.infer<typeof Pull>;

/** A fork can have a branch of the same name. */
export function isFromOwnBranch({ head, base }: Pull, branch: BranchName): boolean {
  return head.ref === branch && head.repo?.id === base.repo?.id;
}

export function toPullRequest(pull: Pull): ForgePullRequest {
  return {
    number: pull.number,
    url: pull.html_url,
    title: pull.title,
    body: pull.body,
    author: pull.user,
    state: pull.merged_at ? 'merged' : pull.state,
    branch: pull.head.ref,
    head: pull.head.sha,
    base: pull.base.ref,
    // Until it is merged, GitHub names a trial merge here.
    mergeCommit: pull.merged_at ? pull.merge_commit_sha : null,
    updatedAt: pull.updated_at,
  };
}

/** Keeps the item with the highest id under each name. */
export function latestOfEach<T extends { id: number }>(items: T[], nameOf: (item: T) => string): T[] {
  return [...new Map(items.toSorted((a, b) => a.id - b.id).map((item) => [nameOf(item), item])).values()];
}
