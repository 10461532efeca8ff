import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { isAbortBy } from '../../src/support/errors.ts';
import { type Fault, faultProxy } from '../support/fault-proxy.ts';
import { githubRepository } from '../support/github.ts';
import { until } from '../support/until.ts';
import { open, refused } from './contract.ts';

const COMMIT = 'a'.repeat(40);
const SECONDARY = { message: 'You have exceeded a secondary rate limit.' };

async function behindProxy(kind: 'github' | 'gitea', limits = {}) {
  const hosted = await githubRepository();
  const proxy = await faultProxy(hosted.url);
  const { token } = hosted.dev;
  return { proxy, token, forge: open({ ...hosted, kind, url: proxy.url }, token, limits) };
}

// The proxy answers all of these itself, so it does not matter which forge is behind it.
describe.each(['github', 'gitea'] as const)('the client for %s', (kind) => {
  test.each<[string, Fault]>([
    ['a reset connection', 'refuse'],
    ['a bad gateway', { status: 502, body: '<html>Bad Gateway</html>' }],
    ['a rate limit with no time', { status: 429 }],
    ['a conflict in place of a list', { status: 409 }],
    ['a login page', { status: 200, body: '<html>Sign in</html>' }],
    ['an empty page', { status: 200 }],
    ['a reply of another shape', { status: 200, body: [{ id: 'one' }] }],
  ])('is unavailable on %s, after one request', async (_, fault) => {
    const { proxy, forge } = await behindProxy(kind);
    proxy.fail(fault);
    await expect(forge.checksOf(COMMIT)).rejects.toMatchObject({ code: 'forge-unavailable', facts: { retryAt: null } });
    expect(proxy.requests).toHaveLength(1);
  });

  test('gives up on a forge that hangs', async () => {
    const { proxy, forge } = await behindProxy(kind, { timeoutMs: 200 });
    proxy.fail('hang');
    await expect(forge.close(1)).rejects.toThrow(/is not answering: no reply within 0.2 s/);
  });

  test('stops when it is aborted', async () => {
    const stop = new AbortController();
    const { proxy, forge } = await behindProxy(kind, { signal: stop.signal });
    proxy.fail('hang');
    const outcome = forge.access().catch((error) => error);
    await until(() => proxy.requests.length > 0);
    stop.abort();
    expect(isAbortBy(stop.signal, await outcome)).toBe(true);
  });

  test('says when a long rate limit ends, and does not wait for it', async () => {
    const { proxy, forge } = await behindProxy(kind);
    const reset = Math.floor(Date.now() / 1000) + 3600;
    const retryAt = async (fault: Fault) => {
      proxy.fail(fault);
      const { code, facts } = await forge.access().catch((error) => error);
      expect(code).toBe('forge-unavailable');
      return facts.retryAt;
    };
    const spent = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(reset) };
    const date = new Date(reset * 1000).toUTCString();
    const start = Date.now();
    expect(await retryAt({ status: 403, headers: spent })).toBe(reset * 1000);
    expect(await retryAt({ status: 503, headers: { 'retry-after': date } })).toBe(reset * 1000);
    expect(await retryAt({ status: 429, headers: { 'retry-after': '600' } })).toBeGreaterThanOrEqual(start + 600_000);
    expect(await retryAt({ status: 403, body: SECONDARY })).toBeGreaterThanOrEqual(start + 60_000);
  });

  test('keeps the token out of its errors', async () => {
    const { proxy, forge, token } = await behindProxy(kind);
    proxy.fail({ status: 401, body: { message: `Unknown token ${token}` } });
    const malformed = open({ kind, url: proxy.url, repo: 'owner/project' }, `${token}\nsecond line`);
    for (const client of [forge, malformed]) {
      const error = await client.access().catch((thrown) => thrown);
      expect(error.code).toMatch(/^forge-/);
      expect(inspect(error, { depth: null })).not.toContain(token);
    }
  });
});

test('a reply that breaks off is not an empty list', async () => {
  const { proxy, forge } = await behindProxy('github');
  proxy.fail('cut-reply');
  await expect(forge.checksOf(COMMIT)).rejects.toMatchObject({ code: 'forge-unavailable' });
});

test("a short rate limit of GitHub's is waited out, once", async () => {
  const { proxy, forge } = await behindProxy('github');
  const limit = { status: 403, headers: { 'retry-after': '1' }, body: SECONDARY };
  proxy.fail(limit, { times: 1 });
  expect(await forge.canWrite('dev')).toBe(true);
  proxy.fail(limit);
  await expect(forge.canWrite('dev')).rejects.toMatchObject({ facts: { retryAt: expect.any(Number) } });
  expect(proxy.requests).toHaveLength(4);
});

test('a redirect to another host does not carry the token', async () => {
  const hosted = await githubRepository();
  const proxy = await faultProxy(hosted.url);
  proxy.fail({ status: 307, headers: { location: `${hosted.url}/api/v3/repos/${hosted.repo}` } });
  await expect(open({ ...hosted, url: proxy.url }, hosted.dev.token).access()).rejects.toMatchObject(refused(401));
});
