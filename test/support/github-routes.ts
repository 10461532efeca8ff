// What the stand-in for GitHub does on each route. Fields have GitHub's names, since most are sent as they are.
import type { Protection, ReviewComment } from './forge-user.ts';
import type { BareRepository } from './github-git.ts';

export const APP = 'robot[bot]';
const PERMISSIONS = { owner: 'admin', dev: 'write', colleague: 'write', stranger: 'read' };
const REVIEW_STATES = { APPROVE: 'APPROVED', REQUEST_CHANGES: 'CHANGES_REQUESTED', COMMENT: 'COMMENTED' };
const REPO = '/repos/{owner}/{repo}';
const PULL = `${REPO}/pulls/{pull_number}`;

export interface Call {
  user: string;
  /** From the path and the query. */
  parameters: Record<string, string>;
  body: Record<string, string> & { comments?: ReviewComment[] };
}
export type Answer = [status: number, body?: unknown, headers?: Record<string, string>];

export interface CheckRun {
  id: number;
  head_sha: string;
  name: string;
  status: string;
  conclusion: string | null;
  output: { title?: string; summary?: string; text?: string };
  app: { slug: string };
}

interface Pull {
  number: number;
  html_url: string;
  title: string;
  body: string | null;
  user: { login: string };
  state: string;
  head: { ref: string; sha: string; repo: { id: number } };
  base: Pull['head'];
  merged_at: string | null;
  merge_commit_sha: string | null;
  updated_at: string;
}

export interface Hosted {
  /** The repository's page. */
  page: string;
  git: BareRepository;
  protections: Map<string, Protection>;
  checkRuns: CheckRun[];
  /** Where each job's log is, by the id of its check run. */
  logUrls: Map<number, string>;
}

/** GitHub's times are in whole seconds. */
const now = () => new Date().toISOString().replace(/\.\d+/, '');
const canWrite = (user: string) => user !== 'stranger';
const NOT_FOUND: Answer = [404, { message: 'Not Found' }];
const FORBIDDEN: Answer = [403, { message: 'Resource not accessible by personal access token' }];
const invalid = (message: string): Answer => [
  422,
  { message: 'Validation Failed', errors: [{ code: 'custom', message }] },
];

export function githubRoutes({ page, git, protections, checkRuns, logUrls }: Hosted) {
  const pulls: Pull[] = [];
  const statuses: { sha: string; id: number; context: string; state: string }[] = [];
  const reviews: { number: number; id: number; user: { login: string }; state: string; body: string }[] = [];
  const comments: { number: number; id: number }[] = [];

  /** Pushes go straight to the bare repository, so a pull request learns of them when it is read. */
  function refresh(pull: Pull): Pull {
    const sha = pull.state === 'open' && git.tip(pull.head.ref);
    if (sha && sha !== pull.head.sha) {
      pull.head.sha = sha;
      pull.updated_at = now();
      git.setPullHead(pull.number, sha);
    }
    return pull;
  }

  const onPull = (handle: (pull: Pull, call: Call) => Answer) => (call: Call) => {
    const pull = pulls[Number(call.parameters.pull_number) - 1];
    return pull ? handle(refresh(pull), call) : NOT_FOUND;
  };
  const ofPull = <T extends { number: number }>(items: T[], pull: Pull) =>
    items.filter(({ number }) => number === pull.number).map(({ number: _, ...item }) => item);
  const statusesOf = (commit: string) =>
    statuses.filter(({ sha }) => sha === commit).map(({ sha: _, ...status }) => status);
  const baseOf = (pull: Pull) => (pull.merged_at ? pull.base.sha : (git.tip(pull.base.ref) as string));

  const isBehind = (pull: Pull) =>
    protections.get(pull.base.ref)?.upToDate && !git.contains(pull.head.sha, baseOf(pull));

  function obstacle(pull: Pull): string | undefined {
    if (pull.state !== 'open') return 'Pull Request is not mergeable';
    const protection = protections.get(pull.base.ref);
    if (!protection) return undefined;
    const { checks = [], approvals = 0 } = protection;
    const hasPassed = (name: string) =>
      statusesOf(pull.head.sha).findLast(({ context }) => context === name)?.state === 'success' ||
      checkRuns.findLast((run) => run.head_sha === pull.head.sha && run.name === name)?.conclusion === 'success';
    const missing = checks.find((name) => !hasPassed(name));
    if (missing) return `Required status check "${missing}" is expected.`;
    const counted = ofPull(reviews, pull).filter(({ user, state }) => canWrite(user.login) && state !== 'COMMENTED');
    const verdicts = [...new Map(counted.map(({ user, state }) => [user.login, state])).values()];
    if (verdicts.includes('CHANGES_REQUESTED')) return 'Changes were requested by a reviewer with write access.';
    if (verdicts.filter((state) => state === 'APPROVED').length < approvals)
      return `At least ${approvals} approving review is required by reviewers with write access.`;
    return isBehind(pull) ? 'Head branch is out of date.' : undefined;
  }

  const routes: Record<string, (call: Call) => Answer> = {
    'GET /user': ({ user }) =>
      user === APP ? [403, { message: 'Resource not accessible by integration' }] : [200, { login: user }],

    [`GET ${REPO}`]: ({ user }) => [
      200,
      {
        default_branch: 'main',
        permissions: { push: canWrite(user) && user !== APP, admin: user === 'owner', pull: user !== APP },
        ...(canWrite(user) && { allow_squash_merge: true, allow_merge_commit: true, allow_rebase_merge: true }),
      },
    ],

    [`GET ${REPO}/collaborators/{username}/permission`]: ({ parameters: { username } }) =>
      username in PERMISSIONS ? [200, { permission: PERMISSIONS[username] }] : NOT_FOUND,

    [`GET ${REPO}/pulls`]: ({ parameters: { state = 'open', head, base, sort = 'created', direction } }) => {
      const found = pulls
        .filter((pull) => [pull.state, 'all'].includes(state) && [pull.base.ref, undefined].includes(base))
        .filter((pull) => [`owner:${pull.head.ref}`, undefined].includes(head))
        .map(refresh);
      if (sort === 'updated') found.sort((a, b) => a.updated_at.localeCompare(b.updated_at));
      return [200, (direction ?? (sort === 'created' ? 'desc' : 'asc')) === 'desc' ? found.reverse() : found];
    },

    [`POST ${REPO}/pulls`]: ({ user, body: { title, body, head, base } }) => {
      if (!canWrite(user)) return FORBIDDEN;
      const [from, into] = [head, base].map((ref) => ({ ref, sha: git.tip(ref) as string, repo: { id: 1 } }));
      if (!from.sha || !into.sha) return invalid('A branch does not exist');
      if (git.contains(into.sha, from.sha)) return invalid(`No commits between ${base} and ${head}`);
      if (pulls.some((pull) => pull.state === 'open' && pull.head.ref === head && pull.base.ref === base))
        return invalid(`A pull request already exists for owner:${head}.`);
      const number = pulls.length + 1;
      pulls.push({
        number,
        html_url: `${page}/pull/${number}`,
        title,
        body: body || null,
        user: { login: user },
        state: 'open',
        head: from,
        base: into,
        merged_at: null,
        // It stands for GitHub's trial merge, which is on no branch.
        merge_commit_sha: 'f'.repeat(40),
        updated_at: now(),
      });
      git.setPullHead(number, from.sha);
      return [201, pulls.at(-1)];
    },

    [`GET ${PULL}`]: onPull((pull) => [200, { ...pull, mergeable_state: isBehind(pull) ? 'behind' : 'unknown' }]),

    [`PATCH ${PULL}`]: onPull((pull, { user, body: { base, ...changes } }) => {
      if (!canWrite(user)) return FORBIDDEN;
      if (pull.merged_at && changes.state) return invalid('The state of a merged pull request cannot be changed');
      if (base) pull.base.ref = base;
      return [200, Object.assign(pull, changes, { updated_at: now() })];
    }),

    [`GET ${PULL}/files`]: onPull((pull) => [200, git.changes(baseOf(pull), pull.head.sha)]),

    [`PUT ${PULL}/merge`]: onPull((pull, { user, body }) => {
      const { sha = pull.head.sha, merge_method = 'merge', commit_title = pull.title, commit_message = '' } = body;
      if (!canWrite(user)) return FORBIDDEN;
      if (sha !== pull.head.sha) return [409, { message: 'Head branch was modified. Review and try the merge again.' }];
      const message = obstacle(pull);
      if (message) return [405, { message }];
      pull.base.sha = baseOf(pull);
      const merged = git.merge(pull.base.ref, sha, merge_method, `${commit_title}\n\n${commit_message}`.trim());
      if (!merged) return [405, { message: 'Pull Request has merge conflicts' }];
      Object.assign(pull, { state: 'closed', merged_at: now(), updated_at: now(), merge_commit_sha: merged });
      return [200, { sha: merged, merged: true, message: 'Pull Request successfully merged' }];
    }),

    [`GET ${PULL}/reviews`]: onPull((pull) => [200, ofPull(reviews, pull)]),

    [`POST ${PULL}/reviews`]: onPull((pull, { user: login, body: { event, body = '', comments: given = [] } }) => {
      if (login === pull.user.login && event !== 'COMMENT')
        return [422, { message: 'Cannot review your own pull request' }];
      const [{ number }, id, user] = [pull, reviews.length + 1, { login }];
      reviews.push({ number, id, user, state: REVIEW_STATES[event] ?? 'PENDING', body });
      for (const comment of given) {
        const diff_hunk = git.hunks(baseOf(pull), pull.head.sha, comment.path);
        const fields = { ...comment, user, diff_hunk, pull_request_review_id: id };
        comments.push({ number, id: comments.length + 1, ...fields });
      }
      pull.updated_at = now();
      return [200, ofPull(reviews, pull).at(-1)];
    }),

    [`PUT ${PULL}/reviews/{review_id}/dismissals`]: ({ parameters }) => {
      const { id, state } = Object.assign(reviews[Number(parameters.review_id) - 1], { state: 'DISMISSED' });
      return [200, { id, state }];
    },

    [`GET ${PULL}/comments`]: onPull((pull) => [200, ofPull(comments, pull)]),

    [`POST ${REPO}/statuses/{sha}`]: ({ parameters: { sha }, body: { context = 'default', state, ...rest } }) => {
      statuses.push({ sha, id: statuses.length + 1, context, state, ...rest });
      return [201, statusesOf(sha).at(-1)];
    },

    [`GET ${REPO}/commits/{ref}/statuses`]: ({ parameters }) => [200, statusesOf(parameters.ref).reverse()],

    [`GET ${REPO}/commits/{ref}/check-runs`]: ({ parameters }) => {
      const found = checkRuns.filter((run) => run.head_sha === parameters.ref).reverse();
      return [200, { total_count: found.length, check_runs: found }];
    },

    [`GET ${REPO}/check-runs/{check_run_id}`]: ({ parameters }) => [
      200,
      checkRuns[Number(parameters.check_run_id) - 1],
    ],

    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ parameters }) => [
      302,
      undefined,
      { location: logUrls.get(Number(parameters.job_id)) as string },
    ],
  };
  return routes;
}
