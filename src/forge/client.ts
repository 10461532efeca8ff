import { Octokit } from '@octokit/core';
import { paginateRest } from '@octokit/plugin-paginate-rest';
import { throttling } from '@octokit/plugin-throttling';
import * as z from 'zod';
import { hasCode } from '../support/errors.ts';
import { setAwakeTimeout } from '../support/timer.ts';
import type { ForgeAddress } from './address.ts';
import { forgeError } from './failure.ts';

/** A longer wait for a rate limit is left to the caller, which has other work to do. */
const MAX_RATE_LIMIT_WAIT_S = 3;
export const MAX_LOG_BYTES = 64 * 1024;
const GITHUB_API_VERSION = '2022-11-28';

/** A job's log, without the time at the start of each line. */
const Log = z
  .union([z.string(), z.instanceof(ArrayBuffer).transform((bytes) => Buffer.from(bytes).toString())])
  .transform((log) => log.replace(/^\d{4}-\d\d-\d\dT[\d:.]+Z /gm, ''));

export interface RequestLimits {
  signal: AbortSignal;
  /** For each request, up to the end of its reply. */
  timeoutMs: number;
}

/** What a request is for, in words that follow "refused to", and then Octokit's route and parameters. */
export type Call = [action: string, route: string, parameters?: Record<string, unknown>];

/** A forge's REST API. Every method returns a validated reply, or throws `forge-unavailable` or `forge-refused`. */
export class Client {
  readonly #octokit;
  readonly #url: string;
  readonly #token: string;
  readonly #limits: RequestLimits;

  constructor({ kind, url, repo }: ForgeAddress, baseUrl: string, token: string, limits: RequestLimits) {
    this.#url = url;
    this.#token = token;
    this.#limits = limits;
    const retriesOnce = (seconds: number, _request: unknown, _octokit: unknown, retries: number): boolean =>
      seconds <= MAX_RATE_LIMIT_WAIT_S && retries === 0;
    this.#octokit = new (Octokit.plugin(paginateRest, throttling))({
      baseUrl,
      auth: token,
      userAgent: 'laneway',
      // Octokit would print notices of deprecation into the live view.
      request: { fetch: this.#fetch, log: { warn() {} } },
      throttle: {
        // It spaces writes out as GitHub asks. Gitea has no rate limits.
        enabled: kind === 'github',
        id: `${url}/${repo}`,
        onRateLimit: retriesOnce,
        onSecondaryRateLimit: retriesOnce,
      },
    });
    this.#octokit.hook.before('request', (request) => {
      // A link to the next page has the host that the forge calls itself. The token goes only to the one we were given.
      request.url = request.url.replace(/^https?:\/\/[^/]+/i, new URL(baseUrl).origin);
      if (kind === 'github') request.headers['x-github-api-version'] = GITHUB_API_VERSION;
    });
  }

  request<T>(reply: z.ZodType<T>, [action, route, parameters]: Call): Promise<T> {
    return this.#attempt(action, async () => reply.parse((await this.#octokit.request(route, parameters)).data));
  }

  /** For a write whose reply says nothing more than its status. */
  async send(call: Call): Promise<void> {
    await this.request(z.unknown(), call);
  }

  /** Reads every page, or stops after the one that has an item for which `isLast` is true. */
  list<T>(item: z.ZodType<T>, [action, route, parameters]: Call, isLast?: (item: T) => boolean): Promise<T[]> {
    return this.#attempt(action, async () => {
      const items: T[] = [];
      for await (const { data, headers } of this.#octokit.paginate.iterator(route, parameters)) {
        // Octokit makes up an empty list for a 409 and for a blank page.
        const page = z.array(item).parse(isJson(headers['content-type']) ? data : undefined);
        items.push(...page);
        if (isLast && page.some(isLast)) break;
      }
      return items;
    });
  }

  /** Returns the end of a job's log, or '' if it cannot be had. One that expired or was lost never comes back. */
  async log(call: Call): Promise<string> {
    try {
      return await this.request(Log, call);
    } catch (error) {
      if (hasCode(error, 'forge-refused') || (hasCode(error, 'forge-unavailable') && !error.facts.retryAt)) return '';
      throw error;
    }
  }

  async #attempt<T>(action: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.#limits.signal.throwIfAborted();
      throw forgeError(error, { url: this.#url, action, token: this.#token });
    }
  }

  /**
   * Reads the whole reply within the time limit. Octokit would take a reply that breaks off for an empty one, and an
   * empty list of checks looks like success. Of a reply that is not JSON, such as a log, only the end is kept.
   */
  readonly #fetch = async (url: string, init: RequestInit): Promise<Response> => {
    const { signal, timeoutMs } = this.#limits;
    const late = new AbortController();
    const timer = setAwakeTimeout(timeoutMs, () => late.abort(new Error(`no reply within ${timeoutMs / 1000} s`)));
    try {
      const reply = await fetch(url, { ...init, signal: AbortSignal.any([signal, late.signal]) });
      const isWhole = isJson(reply.headers.get('content-type'));
      const body = reply.body && (isWhole ? await reply.arrayBuffer() : await readEnd(reply.body));
      return Object.defineProperty(new Response(body, reply), 'url', { value: reply.url });
    } finally {
      clearTimeout(timer);
    }
  };
}

const isJson = (contentType: string | null | undefined): boolean => contentType?.includes('json') ?? false;

async function readEnd(body: AsyncIterable<Uint8Array>): Promise<Buffer> {
  let end = Buffer.alloc(0);
  for await (const chunk of body) end = Buffer.concat([end, chunk]).subarray(-MAX_LOG_BYTES);
  return end;
}
