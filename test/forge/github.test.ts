import { expect, test } from 'vitest';
import { apiUrlOf } from '../../src/forge/github.ts';
import { faultProxy } from '../support/fault-proxy.ts';
import { githubRepository } from '../support/github.ts';
import { operation } from '../support/github-description.ts';
import { forgeContract, MESSAGE, open, seed } from './contract.ts';

const COMMIT = 'a'.repeat(40);
const repository = () => githubRepository({ maxPageSize: 2 });

forgeContract(repository, 2);

test.each([
  ['https://github.com', 'https://api.github.com'],
  ['https://acme.ghe.com', 'https://api.acme.ghe.com'],
  ['https://github.acme.example', 'https://github.acme.example/api/v3'],
])('the API of %s is at %s', (url, api) => expect(apiUrlOf(url)).toBe(api));

test("an app's token has no user, and can write", async () => {
  const hosted = await repository();
  expect(await open(hosted, hosted.app.token).access()).toMatchObject({ user: null, canWrite: true });
});

test('reads the latest check run under each name, and hides no status of the same name', async () => {
  const hosted = await repository();
  const states = {
    success: 'passed',
    neutral: 'passed',
    skipped: 'passed',
    failure: 'failed',
    timed_out: 'failed',
    cancelled: 'pending',
    action_required: 'pending',
  };
  await hosted.setStatus(COMMIT, 'success', 'failure');
  for (const conclusion of Object.keys(states)) hosted.addCheckRun(COMMIT, conclusion, conclusion);
  hosted.addCheckRun(COMMIT, 'again', 'failure');
  hosted.addCheckRun(COMMIT, 'again', null);
  const checks = await open(hosted, hosted.dev.token).checksOf(COMMIT);
  const expected = [['success', 'failed'], ...Object.entries(states), ['again', 'pending']];
  expect(checks.map(({ name, state }) => [name, state])).toEqual(expected);
});

test("gives the end of a job's log from another host that gets no token, or else the check's output", async () => {
  const hosted = await repository();
  const output = { title: 'Two errors', summary: 'In a.ts', text: 'Line 3' };
  const log = `${'2026-01-02T03:04:05.6789012Z passed\n'.repeat(100_000)}2026-01-02T03:04:06.0000000Z FAILED\n`;
  hosted.addCheckRun(COMMIT, 'job', 'failure', { log });
  hosted.addCheckRun(COMMIT, 'expired', 'failure', { output });
  hosted.addCheckRun(COMMIT, 'app', 'failure', { output, log: 'Not its log', slug: 'linter' });
  const forge = open(hosted, hosted.dev.token);
  const [job, ...others] = await Promise.all((await forge.checksOf(COMMIT)).map((check) => forge.logOf(check)));
  expect(job).toMatch(/\npassed\nFAILED\n$/);
  expect(job.length).toBeLessThan(64 * 1024);
  expect(others).toEqual(Array(2).fill('Two errors\n\nIn a.ts\n\nLine 3'));
});

test('stops reading pages at the first pull request that is too old', async () => {
  const hosted = await repository();
  const { propose } = await seed(hosted, { a: { a: '' }, b: { b: '' }, c: { c: '' } });
  for (const name of 'abc') await propose(name);
  const proxy = await faultProxy(hosted.url);
  const forge = open({ ...hosted, url: proxy.url }, hosted.dev.token);
  expect(await forge.openPullRequests('main', Date.now() + 60_000)).toEqual([]);
  expect(proxy.requests).toHaveLength(1);
  expect((await forge.openPullRequests('main', 0)).map(({ number }) => number)).toEqual([3, 2, 1]);
});

test('tries again a merge that lost a race with another', async () => {
  const hosted = await repository();
  const { propose, heads } = await seed(hosted, { a: { a: '' } });
  const proxy = await faultProxy(hosted.url);
  const message = 'Base branch was modified. Review and try the merge again.';
  proxy.fail({ status: 405, body: { message } }, { times: 1 });
  const forge = open({ ...hosted, url: proxy.url }, hosted.dev.token);
  expect(await forge.merge(await propose('a'), { ...MESSAGE, head: heads.a, method: 'squash' })).toEqual({
    is: 'merged',
  });
});

test("the stand-in refuses a push to a protected branch, and what GitHub's description does not allow", async () => {
  const hosted = await repository();
  const { box } = await seed(hosted, { a: { a: '' } });
  await hosted.protect('main');
  expect(() => box.git('push', hosted.dev.pushUrl, 'lanes/a:main')).toThrow(/Protected branch/);

  const { checkRequest, checkReply } = operation('PUT /repos/{owner}/{repo}/pulls/{pull_number}/merge');
  expect(() => checkRequest({ pull_number: 'one' }, {})).toThrow(/integer/);
  expect(() => checkRequest({ limit: '1' }, {})).toThrow(/has no limit/);
  expect(() => checkRequest({}, { merge_method: 'fast-forward' })).toThrow(/allowed values/);
  expect(() => checkRequest({}, { head: COMMIT })).toThrow(/has no head/);
  expect(() => checkReply(200, { merged: 'yes' })).toThrow(/boolean/);
  expect(() => checkReply(200, { commit: COMMIT })).toThrow(/has no commit/);
  expect(() => checkReply(418, {})).toThrow(/never answers/);
});
