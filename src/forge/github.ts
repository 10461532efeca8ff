import * as z from 'zod';
import type { BranchName, CommitId } from '../domain/ids.ts';
import { MERGE_METHODS } from '../domain/settings.ts';
import { hasCode } from '../support/errors.ts';
import { type ForgeAddress, isGitHubCloud } from './address.ts';
import { Client, MAX_LOG_BYTES, type RequestLimits } from './client.ts';
import { ifRefused } from './failure.ts';
import type {
  Access,
  Forge,
  ForgeCheck,
  ForgeMerge,
  ForgeMergeResult,
  ForgePullRequest,
  ForgeReview,
  LineComment,
} from './forge.ts';
import { Branch, isFromOwnBranch, Login, latestOfEach, Pull, Text, toPullRequest } from './replies.ts';
import { RestForge } from './rest-forge.ts';

const PAGE = { per_page: 100 };
const MAX_MERGE_TRIES = 3;
const VERDICTS: Record<string, ForgeReview['verdict']> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes-requested',
  COMMENTED: 'commented',
};
/** The states of a commit status and the conclusions of a check run. Any other says nothing about the code. */
const STATES: Record<string, ForgeCheck['state']> = {
  success: 'passed',
  neutral: 'passed',
  skipped: 'passed',
  failure: 'failed',
  error: 'failed',
  timed_out: 'failed',
};

const Repository = z.object({
  default_branch: Branch,
  archived: z.boolean(),
  permissions: z.object({ push: z.boolean() }).optional(),
  // GitHub shows these only to a token that can write the repository's contents.
  allow_squash_merge: z.boolean().optional(),
  allow_merge_commit: z.boolean().optional(),
  allow_rebase_merge: z.boolean().optional(),
});
const Permission = z.object({ permission: z.string() });
const Status = z.object({
  id: z.number(),
  context: z.string(),
  state: z.string(),
  description: Text,
  target_url: Text,
});
const PullInFull = Pull.extend({ mergeable_state: z.string() });
const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: Text,
  html_url: z.string().nullable(),
  output: z.object({ title: Text, summary: Text, text: Text }),
  app: z.object({ slug: Text }).nullable(),
});
const Review = z.object({ id: z.number(), user: Login, state: z.string(), body: Text });
const Comment = z.object({
  pull_request_review_id: z.number().nullable(),
  user: Login,
  path: z.string(),
  subject_type: Text,
  line: z.number().nullish(),
  original_line: z.number().nullish(),
  diff_hunk: Text,
  body: Text,
});

export function apiUrlOf(url: string): string {
  return isGitHubCloud(url) ? `https://api.${new URL(url).hostname}` : `${url}/api/v3`;
}

/** GitHub.com, GitHub Enterprise Cloud and GitHub Enterprise Server. */
export class GitHub extends RestForge implements Forge {
  protected readonly page = PAGE;
  protected readonly pullReply = Pull;
  readonly #owner: string;

  constructor(address: ForgeAddress, token: string, limits: RequestLimits) {
    super(new Client(address, apiUrlOf(address.url), token, limits), address.repo);
    this.#owner = address.repo.slice(0, address.repo.indexOf('/'));
  }

  async access(): Promise<Access> {
    const repository = await this.api.request(Repository, ['show the repository', `GET ${this.repo}`]);
    const user = await this.api.request(Login, ["name the token's user", 'GET /user']).catch(ifRefused([403], null));
    // `permissions` are those of a user, and an app has none.
    const canPush = user ? repository.permissions?.push === true : repository.allow_merge_commit !== undefined;
    const allowed = {
      'fast-forward': false,
      squash: repository.allow_squash_merge,
      merge: repository.allow_merge_commit,
      rebase: repository.allow_rebase_merge,
    };
    return {
      user,
      canWrite: canPush && !repository.archived,
      defaultBranch: repository.default_branch,
      mergeMethods: MERGE_METHODS.filter((method) => allowed[method] !== false),
    };
  }

  async canWrite(user: string): Promise<boolean> {
    const route = `GET ${this.repo}/collaborators/{user}/permission`;
    const told = await this.api
      .request(Permission, [`say whether ${user} can write`, route, { user }])
      .catch(ifRefused([404], undefined));
    return told?.permission === 'write' || told?.permission === 'admin';
  }

  async pullRequest(number: number): Promise<ForgePullRequest> {
    return toPullRequest(await this.api.request(Pull, [`show #${number}`, `GET ${this.repo}/pulls/${number}`]));
  }

  async findPullRequest(branch: BranchName, base: BranchName): Promise<ForgePullRequest | undefined> {
    const query = { ...PAGE, state: 'all', head: `${this.#owner}:${branch}`, base, sort: 'created', direction: 'desc' };
    const matches = (pull: Pull): boolean => isFromOwnBranch(pull, branch);
    const action = `look for a pull request from ${branch}`;
    const pulls = await this.api.list(Pull, [action, `GET ${this.repo}/pulls`, query], matches);
    return pulls.filter(matches).map(toPullRequest)[0];
  }

  async openPullRequests(base: BranchName, since: number): Promise<ForgePullRequest[]> {
    const query = { ...PAGE, state: 'open', base, sort: 'updated', direction: 'desc' };
    const isOld = (pull: Pull): boolean => pull.updated_at < since;
    const pulls = await this.api.list(Pull, ['list the pull requests', `GET ${this.repo}/pulls`, query], isOld);
    return pulls.filter((pull) => !isOld(pull)).map(toPullRequest);
  }

  async merge(number: number, { head, method, subject, body }: ForgeMerge): Promise<ForgeMergeResult> {
    if (method === 'fast-forward') return { is: 'refused', why: 'GitHub cannot merge by fast-forward' };
    const form = { sha: head, merge_method: method, commit_title: subject, commit_message: body };
    for (let tries = 1; ; tries++) {
      try {
        await this.api.send([`merge #${number}`, `PUT ${this.repo}/pulls/${number}/merge`, form]);
        return { is: 'merged' };
      } catch (error) {
        if (!hasCode(error, 'forge-refused') || ![405, 409, 422].includes(error.facts.status)) throw error;
        const { status, cause } = error.facts;
        if (status === 409) return { is: 'head-moved' };
        const pull = await this.api.request(PullInFull, [`show #${number}`, `GET ${this.repo}/pulls/${number}`]);
        if (pull.head.sha !== head) return { is: 'head-moved' };
        if (pull.merged_at) return { is: 'merged' };
        if (pull.mergeable_state === 'behind') return { is: 'behind' };
        // It lost a race with another merge. The client leaves a pause before the next try.
        if (!/base branch was modified/i.test(cause) || tries === MAX_MERGE_TRIES) return { is: 'refused', why: cause };
      }
    }
  }

  async checksOf(commit: CommitId): Promise<ForgeCheck[]> {
    const action = 'list the checks';
    const statuses = await this.api.list(Status, [action, `GET ${this.repo}/commits/${commit}/statuses`, PAGE]);
    const runs = await this.api.list(CheckRun, [action, `GET ${this.repo}/commits/${commit}/check-runs`, PAGE]);
    // A status and a check run may share a name. GitHub then requires both, so both are returned.
    return [
      ...latestOfEach(statuses, ({ context }) => context).map((status) => ({
        id: `status/${status.id}`,
        name: status.context,
        state: STATES[status.state] ?? 'pending',
        summary: status.description,
        url: status.target_url || null,
      })),
      ...latestOfEach(runs, ({ name }) => name).map((run) => ({
        id: `run/${run.id}`,
        name: run.name,
        state: STATES[run.conclusion] ?? 'pending',
        summary: run.output.title,
        url: run.html_url,
      })),
    ];
  }

  async logOf(check: ForgeCheck): Promise<string> {
    const [kind, id] = check.id.split('/');
    if (kind !== 'run') return check.summary;
    const action = `show the log of ${check.name}`;
    const { app, output } = await this.api.request(CheckRun, [action, `GET ${this.repo}/check-runs/${id}`]);
    if (app?.slug === 'github-actions') {
      // A job has the id of its check run.
      const log = await this.api.log([action, `GET ${this.repo}/actions/jobs/${id}/logs`]);
      if (log) return log;
    }
    return [output.title, output.summary, output.text].filter(Boolean).join('\n\n').slice(-MAX_LOG_BYTES);
  }

  async reviewsOf(number: number): Promise<ForgeReview[]> {
    const route = `GET ${this.repo}/pulls/${number}/reviews`;
    const reviews = await this.api.list(Review, [`list the reviews of #${number}`, route, PAGE]);
    return reviews.flatMap(({ id, user, state, body }) => {
      const verdict = VERDICTS[state];
      return verdict ? { id: String(id), author: user, verdict, body } : [];
    });
  }

  async commentsOf(number: number, review: ForgeReview): Promise<LineComment[]> {
    // The list of one review's comments has the older form, with places in the diff rather than lines.
    const route = `GET ${this.repo}/pulls/${number}/comments`;
    const comments = await this.api.list(Comment, [`list the comments on #${number}`, route, PAGE]);
    return comments
      .filter((comment) => String(comment.pull_request_review_id) === review.id)
      .map(({ user, path, subject_type, line, original_line, diff_hunk, body }) => ({
        author: user,
        path,
        // A comment loses its `line` when a later commit changes that line.
        line: subject_type === 'file' ? null : (line ?? original_line ?? null),
        hunk: diff_hunk,
        body,
      }));
  }
}
