// A stand-in for GitHub on loopback, with the helpers of `giteaRepository()`. A request or a reply that does not fit
// GitHub's published description fails the test.
//
// Git reaches the repository by its path, so Laneway needs the setting `forge: { kind, url, repo }`.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { MergeMethod } from '../../src/domain/settings.ts';
import {
  type ForgeUser,
  forgeUser,
  type Protection,
  type ReviewComment,
  type ReviewEvent,
  type StatusState,
} from './forge-user.ts';
import { operation } from './github-description.ts';
import { bareRepository } from './github-git.ts';
import { type Answer, APP, type CheckRun, githubRoutes, type Hosted } from './github-routes.ts';
import { scratch } from './scratch.ts';

const REPO = 'owner/project';
const USERS = ['owner', 'dev', 'colleague', 'stranger', APP];
const EVENTS = { approve: 'APPROVE', 'request-changes': 'REQUEST_CHANGES', comment: 'COMMENT' };

const tokenOf = (user: string) => `ghp_dummy${Buffer.from(user).toString('hex')}`;

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function onePage([status, body, headers]: Answer, url: URL, maxPageSize: number): Answer {
  const runs = (body as { check_runs?: unknown[] } | undefined)?.check_runs;
  const items = runs ?? body;
  if (!Array.isArray(items)) return [status, body, headers];
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 30), maxPageSize);
  const page = Number(url.searchParams.get('page') ?? 1);
  const shown = items.slice((page - 1) * size, page * size);
  const next = new URL(url);
  next.searchParams.set('page', String(page + 1));
  const link = page * size < items.length ? { link: `<${next}>; rel="next"` } : undefined;
  return [status, runs ? { ...(body as object), check_runs: shown } : shown, link];
}

export type GithubRepository = Awaited<ReturnType<typeof githubRepository>>;

/** Makes an empty repository whose default branch is `main`. It lasts until the test ends. */
export async function githubRepository({ maxPageSize = 100 } = {}) {
  const git = bareRepository(scratch().dir);
  const mismatches: string[] = [];
  onTestFinished(() => expect(mismatches, "mismatches with GitHub's description").toEqual([]));

  async function answer(request: IncomingMessage): Promise<Answer> {
    const address = new URL(request.url as string, url);
    const line = `${request.method} ${address.pathname.replace(/^\/api\/v3/, '')}`;
    const route = Object.keys(routes).find((known) => patternOf(known).test(line));
    if (!route) throw new Error('The stand-in has no such route');
    const inPath = Object.entries(patternOf(route).exec(line)?.groups ?? {});
    const parameters = Object.fromEntries([
      ...inPath.map(([name, value]) => [name, decodeURIComponent(value)]),
      ...address.searchParams,
    ]);
    const sent = await text(request);
    const body = sent ? JSON.parse(sent) : undefined;
    const { checkRequest, checkReply } = operation(route);
    checkRequest(parameters, body);

    // The description leaves out the answers that any route can give.
    const user = USERS.find((name) => request.headers.authorization?.split(' ')[1] === tokenOf(name));
    if (!user) return [401, { message: 'Bad credentials' }];
    if (parameters.repo && `${parameters.owner}/${parameters.repo}` !== REPO) return [404, { message: 'Not Found' }];

    const [status, reply, headers] = onePage(routes[route]({ user, parameters, body }), address, maxPageSize);
    return [status, checkReply(status, reply), headers];
  }

  const url = await serve(async (request, response) => {
    const [status, body, headers] = await answer(request).catch((error): Answer => {
      mismatches.push(`${request.method} ${request.url}: ${error.message}`);
      return [500, { message: error.message }];
    });
    response.writeHead(status, { 'content-type': 'application/json; charset=utf-8', ...headers });
    response.end(JSON.stringify(body));
  });

  // GitHub keeps logs on another host.
  const logs = new Map<string | undefined, string | undefined>();
  const storageUrl = await serve((request, response) => {
    if (request.headers.authorization) mismatches.push('A token was sent to the host that stores logs');
    const log = logs.get(request.url);
    response.writeHead(log === undefined ? 404 : 200, { 'content-type': 'text/plain' }).end(log);
  });

  const hosted: Hosted = { page: `${url}/${REPO}`, git, protections: new Map(), checkRuns: [], logUrls: new Map() };
  const routes = githubRoutes(hosted);
  const [owner, dev, colleague, stranger, app] = USERS.map((name) =>
    forgeUser(name, tokenOf(name), { api: `${url}/api/v3`, repo: REPO, push: git.path }),
  );

  return {
    kind: 'github' as const,
    url,
    repo: REPO,
    cloneUrl: git.path,
    owner,
    dev,
    colleague,
    /** Can only read through the API. A push by path has no user, so nothing refuses theirs. */
    stranger,
    /** An installed app that can write. */
    app,
    async protect(branch: string, protection: Protection = {}) {
      hosted.protections.set(branch, protection);
      git.protect(branch);
    },
    setStatus: (commit: string, context: string, state: StatusState, description = '') =>
      owner.api('POST', `statuses/${commit}`, { context, state, description }),
    /** Adds a check run, by default a job of GitHub Actions. It is still running if `conclusion` is null. */
    addCheckRun(
      commit: string,
      name: string,
      conclusion: string | null,
      { log, output = {}, slug = 'github-actions' }: { log?: string; output?: CheckRun['output']; slug?: string } = {},
    ) {
      const id = hosted.checkRuns.length + 1;
      const status = conclusion ? 'completed' : 'in_progress';
      hosted.checkRuns.push({ id, head_sha: commit, name, status, conclusion, output, app: { slug } });
      hosted.logUrls.set(id, `${storageUrl}/${id}`);
      logs.set(`/${id}`, log);
    },
    review: (user: ForgeUser, number: number, event: ReviewEvent, body = '', comments: ReviewComment[] = []) =>
      user.api('POST', `pulls/${number}/reviews`, { event: EVENTS[event], body, comments }),
    /** Merges as `colleague`. */
    async mergePull(number: number, method: Exclude<MergeMethod, 'fast-forward'> = 'merge') {
      await colleague.api('PUT', `pulls/${number}/merge`, { merge_method: method });
    },
    /** The first page of pull requests in any state, oldest first, as the API gives them. */
    pulls: () => owner.api('GET', 'pulls?state=all&direction=asc&per_page=100'),
  };
}

const patternOf = (route: string) => new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);
