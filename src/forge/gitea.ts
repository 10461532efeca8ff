import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { BranchName, CommitId } from '../domain/ids.ts';
import { MERGE_METHODS } from '../domain/settings.ts';
import { hasCode } from '../support/errors.ts';
import type { ForgeAddress } from './address.ts';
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
import { Branch, Commit, isFromOwnBranch, Login, latestOfEach, Pull, Side, Text, toPullRequest } from './replies.ts';
import { RestForge } from './rest-forge.ts';

/** The most that Gitea gives by default. */
const PAGE = { limit: 50 };
/** The pauses while Gitea works out whether a pull request can be merged. */
const MERGE_PAUSES_MS = [250, 500, 1000, 1000, 2000, 2000, 3000];
const VERDICTS: Record<string, ForgeReview['verdict']> = {
  APPROVED: 'approved',
  REQUEST_CHANGES: 'changes-requested',
  COMMENT: 'commented',
};
const STATES: Record<string, ForgeCheck['state']> = {
  success: 'passed',
  skipped: 'passed',
  warning: 'passed',
  failure: 'failed',
  error: 'failed',
};

const Repository = z.object({
  default_branch: Branch,
  archived: z.boolean(),
  permissions: z.object({ push: z.boolean() }),
  allow_fast_forward_only_merge: z.boolean(),
  allow_squash_merge: z.boolean(),
  allow_merge_commits: z.boolean(),
  allow_rebase: z.boolean(),
});
const GiteaPull = Pull.extend({
  // Once the branch is deleted, only the label has its name.
  head: Side.extend({ label: Branch }).transform(({ label, ...head }) => ({ ...head, ref: label })),
  merge_base: z.string(),
});
type GiteaPull = z.infer<typeof GiteaPull>;
const Ref = z.object({ object: z.object({ sha: Commit }) });
const Permission = z.object({ permission: z.string() });
const Team = z.object({ id: z.number(), units_map: z.record(z.string(), z.string()).nullable() });
const Status = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: Text,
  target_url: Text,
});
const RunOrJob = z.object({ id: z.number(), html_url: z.string() });
const Review = z.object({ id: z.number(), user: Login, state: z.string(), body: Text, dismissed: z.boolean() });
const Comment = z.object({
  id: z.number(),
  user: Login,
  path: z.string(),
  position: z.number(),
  original_position: z.number(),
  diff_hunk: Text,
  body: Text,
});

const allowsPush = (permission = ''): boolean => ['write', 'admin', 'owner'].includes(permission);

/** Gitea 1.22 or later, and Forgejo, which has the same API. */
export class Gitea extends RestForge implements Forge {
  protected readonly page = PAGE;
  protected readonly pullReply = GiteaPull;
  readonly #origin: string;
  readonly #signal: AbortSignal;

  constructor(address: ForgeAddress, token: string, limits: RequestLimits) {
    super(new Client(address, `${address.url}/api/v1`, token, limits), address.repo);
    this.#origin = new URL(address.url).origin;
    this.#signal = limits.signal;
  }

  async access(): Promise<Access> {
    const repository = await this.api.request(Repository, ['show the repository', `GET ${this.repo}`]);
    const allowed = {
      'fast-forward': repository.allow_fast_forward_only_merge,
      squash: repository.allow_squash_merge,
      merge: repository.allow_merge_commits,
      rebase: repository.allow_rebase,
    };
    return {
      user: await this.api.request(Login, ["name the token's user", 'GET /user']),
      canWrite: repository.permissions.push && !repository.archived,
      defaultBranch: repository.default_branch,
      mergeMethods: MERGE_METHODS.filter((method) => allowed[method]),
    };
  }

  async canWrite(user: string): Promise<boolean> {
    const action = `say whether ${user} can write`;
    // Only an admin of the repository may ask this about somebody else, and the answer leaves out most teams.
    const told = await this.api
      .request(Permission, [action, `GET ${this.repo}/collaborators/{user}/permission`, { user }])
      .catch(ifRefused([403, 404], undefined));
    if (allowsPush(told?.permission)) return true;

    // The assignees are those who can write, and also the members of teams that can only read.
    const assignees = await this.api.list(Login, [action, `GET ${this.repo}/assignees`]);
    if (!assignees.some((name) => name.toLowerCase() === user.toLowerCase())) return false;
    // A repository that belongs to a person has no teams.
    const teams = await this.api.list(Team, [action, `GET ${this.repo}/teams`]).catch(ifRefused([405], []));
    const writers = teams.filter((team) => allowsPush(team.units_map?.['repo.code']));
    if (writers.length === teams.length) return true;
    // A team shows its members only to its members. Somebody who cannot be shown to write is not trusted.
    for (const { id } of writers) {
      const member = this.api.request(Login, [action, 'GET /teams/{id}/members/{user}', { id, user }]);
      if (await member.catch(ifRefused([403, 404], undefined))) return true;
    }
    return false;
  }

  async pullRequest(number: number): Promise<ForgePullRequest> {
    return toPullRequest(await this.#pull(number));
  }

  async findPullRequest(branch: BranchName, base: BranchName): Promise<ForgePullRequest | undefined> {
    const action = `look for a pull request from ${branch}`;
    // This gives the oldest. The list cannot be narrowed to a branch, so it is read only if there is one to find.
    const oldest = await this.api
      .request(GiteaPull, [action, `GET ${this.repo}/pulls/{base}/{branch}`, { base, branch }])
      .catch(ifRefused([404], undefined));
    if (!oldest) return undefined;
    const matches = (pull: Pull): boolean => isFromOwnBranch(pull, branch) && pull.base.ref === base;
    const query = { ...PAGE, state: 'all', base_branch: base };
    const pulls = await this.api.list(GiteaPull, [action, `GET ${this.repo}/pulls`, query], matches);
    const newest = pulls.find(matches);
    return newest && toPullRequest(await this.#withOwnHead(newest));
  }

  async openPullRequests(base: BranchName, since: number): Promise<ForgePullRequest[]> {
    const query = { ...PAGE, state: 'open', base_branch: base, sort: 'recentupdate' };
    const isOld = (pull: Pull): boolean => pull.updated_at < since;
    const pulls = await this.api.list(GiteaPull, ['list the pull requests', `GET ${this.repo}/pulls`, query], isOld);
    // Older releases ignore `base_branch`.
    return pulls.filter((pull) => !isOld(pull) && pull.base.ref === base).map(toPullRequest);
  }

  async merge(number: number, { head, method, subject, body }: ForgeMerge): Promise<ForgeMergeResult> {
    const form = {
      Do: method === 'fast-forward' ? 'fast-forward-only' : method,
      head_commit_id: head,
      MergeTitleField: subject,
      MergeMessageField: body,
    };
    for (let tries = 0; ; tries++) {
      try {
        await this.api.send([`merge #${number}`, `POST ${this.repo}/pulls/${number}/merge`, form]);
        return { is: 'merged' };
      } catch (error) {
        const refusal = hasCode(error, 'forge-refused') && [404, 405, 409].includes(error.facts.status) && error.facts;
        // A fast-forward that is not possible gets a bare 500.
        const mayBeBehind = method === 'fast-forward' && hasCode(error, 'forge-unavailable') && !error.facts.retryAt;
        if (!refusal && !mayBeBehind) throw error;

        // Each status has several meanings, so the pull request has to say which.
        const pull = await this.#pull(number);
        if (pull.head.sha !== head) return { is: 'head-moved' };
        if (pull.merged_at) return { is: 'merged' };
        if (pull.state === 'closed') return { is: 'refused', why: 'It is closed' };
        if (!refusal) {
          // If the base is at the head, the merge is still going on.
          if (pull.base.sha === pull.merge_base || pull.base.sha === head) throw error;
          return { is: 'behind' };
        }
        if (/branch is behind/i.test(refusal.cause)) return { is: 'behind' };
        if (!/try again later/i.test(refusal.cause)) return { is: 'refused', why: refusal.cause };

        // Gitea says the same of a conflict, and only time tells the two apart.
        const pause = MERGE_PAUSES_MS[tries];
        if (!pause) return { is: 'refused', why: `It conflicts with ${pull.base.ref}, or is still being checked` };
        await sleep(pause, undefined, { signal: this.#signal });
      }
    }
  }

  async checksOf(commit: CommitId): Promise<ForgeCheck[]> {
    const route = `GET ${this.repo}/commits/${commit}/statuses`;
    const statuses = await this.api.list(Status, ['list the checks', route, { ...PAGE, sort: 'leastindex' }]);
    return latestOfEach(statuses, ({ context }) => context).map(({ id, context, status, description, target_url }) => ({
      id: `${commit}/${id}`,
      name: context,
      // Gitea Actions reports a cancelled job as a failure with these words.
      state: description === 'Has been cancelled' ? 'pending' : (STATES[status] ?? 'pending'),
      summary: description,
      // Gitea Actions gives only a path.
      url: target_url.startsWith('/') ? `${this.#origin}${target_url}` : target_url || null,
    }));
  }

  async logOf(check: ForgeCheck): Promise<string> {
    const action = `show the log of ${check.name}`;
    // Gitea 1.25 lists runs only for the repository's owner. Older releases and Forgejo have no such API.
    const job = await this.#jobOf(check, action).catch(ifRefused([403, 404], undefined));
    const log = job && (await this.api.log([action, `GET ${this.repo}/actions/jobs/${job.id}/logs`]));
    return log || check.summary.slice(-MAX_LOG_BYTES);
  }

  async reviewsOf(number: number): Promise<ForgeReview[]> {
    // This list has no link to a next page, and is whole if no page is asked for.
    const route = `GET ${this.repo}/pulls/${number}/reviews`;
    const reviews = await this.api.list(Review, [`list the reviews of #${number}`, route]);
    return reviews.flatMap(({ id, user, state, body, dismissed }) => {
      const verdict = VERDICTS[state];
      return verdict && !dismissed ? { id: String(id), author: user, verdict, body } : [];
    });
  }

  async commentsOf(number: number, review: ForgeReview): Promise<LineComment[]> {
    const route = `GET ${this.repo}/pulls/${number}/reviews/${review.id}/comments`;
    const comments = await this.api.list(Comment, [`list the comments on #${number}`, route]);
    return comments
      .sort((a, b) => a.id - b.id)
      .map(({ user, path, position, original_position, diff_hunk, body }) => ({
        author: user,
        path,
        // These are lines of the new file and of the old one.
        line: position || original_position || null,
        hunk: diff_hunk,
        body,
      }));
  }

  /** Returns the job of Gitea Actions that set a status. Only the address of its page connects the two. */
  async #jobOf({ id, url }: ForgeCheck, action: string): Promise<{ id: number } | undefined> {
    const [jobPage, runPage] = /(\/actions\/runs\/\d+)\/jobs\/\d+$/.exec(url ?? '') ?? [];
    if (!jobPage || !runPage) return undefined;
    const query = { ...PAGE, head_sha: id.split('/')[0] };
    const runs = await this.api.list(RunOrJob, [action, `GET ${this.repo}/actions/runs`, query]);
    const run = runs.find(({ html_url }) => html_url.endsWith(runPage));
    const jobs = run && (await this.api.list(RunOrJob, [action, `GET ${this.repo}/actions/runs/${run.id}/jobs`]));
    return jobs?.find(({ html_url }) => html_url.endsWith(jobPage));
  }

  async #pull(number: number): Promise<GiteaPull> {
    return this.#withOwnHead(
      await this.api.request(GiteaPull, [`show #${number}`, `GET ${this.repo}/pulls/${number}`]),
    );
  }

  /** Gitea gives the branch's tip as the head, even of a pull request that ended before that commit was pushed. */
  async #withOwnHead(pull: GiteaPull): Promise<GiteaPull> {
    if (pull.state === 'open') return pull;
    const route = `GET ${this.repo}/git/refs/pull/${pull.number}/head`;
    const [ref] = await this.api.list(Ref, [`show #${pull.number}`, route]).catch(ifRefused([404], []));
    return ref ? { ...pull, head: { ...pull.head, sha: ref.object.sha } } : pull;
  }
}
