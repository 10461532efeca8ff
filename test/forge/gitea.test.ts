import { expect, test } from 'vitest';
import { faultProxy } from '../support/fault-proxy.ts';
import { describeWithGitea, type GiteaRepository, giteaRepository } from '../support/gitea.ts';
import { until } from '../support/until.ts';
import { forgeContract, MESSAGE, open, seed } from './contract.ts';

const WORKFLOW = `name: CI
on: push
jobs:
  unit: { runs-on: test, steps: [{ run: 'true' }] }
  lint: { runs-on: test, steps: [{ run: 'true' }] }
`;

/** Registers a runner of Gitea Actions, and returns a function that ends the next job without running anything. */
async function scriptedRunner({ url, owner }: GiteaRepository) {
  const call = async (method: string, body: object, headers = {}) => {
    const reply = await fetch(`${url}/api/actions/runner.v1.RunnerService/${method}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    });
    return reply.json();
  };
  const { token } = await owner.api('POST', 'actions/runners/registration-token');
  const { runner } = await call('Register', { name: 'scripted', token, labels: ['test'] });
  const headers = { 'x-runner-uuid': runner.uuid, 'x-runner-token': runner.token };
  return async (result: string, content: string) => {
    const { id } = await until(async () => (await call('FetchTask', {}, headers)).task, 'a job');
    await call('UpdateLog', { taskId: id, rows: [{ time: new Date(), content }], noMore: true }, headers);
    await call('UpdateTask', { state: { id, result, stoppedAt: new Date() } }, headers);
  };
}

describeWithGitea('the client for Gitea', () => {
  forgeContract(giteaRepository, 50);

  test('fast-forwards after "try again later", and finds the pull request when its branch is gone', async () => {
    const hosted = await giteaRepository();
    const { heads, propose, landed } = await seed(hosted, { a: { 'a.txt': 'a\n' } });
    await propose('a');
    const proxy = await faultProxy(hosted.url);
    const forge = open({ ...hosted, url: proxy.url }, hosted.dev.token);
    const request = { ...MESSAGE, head: heads.a, method: 'fast-forward' as const };

    proxy.fail({ status: 500 }, { match: /merge$/, times: 1 });
    await expect(forge.merge(1, request)).rejects.toMatchObject({ code: 'forge-unavailable' });
    proxy.fail({ status: 405, body: { message: 'Please try again later' } }, { match: /merge$/, times: 1 });
    expect(await forge.merge(1, request)).toEqual({ is: 'merged' });
    expect(landed().id).toBe(heads.a);

    await hosted.dev.api('DELETE', 'branches/lanes/a');
    const merged = { state: 'merged', branch: 'lanes/a', head: heads.a, mergeCommit: heads.a };
    expect(await forge.findPullRequest('lanes/a', 'main')).toMatchObject(merged);
  });

  test('does not take the members of a team that only reads for writers', async () => {
    const hosted = await giteaRepository();
    const { owner, dev, colleague, stranger } = hosted;
    await owner.api('POST', '/orgs', { username: 'company' });
    await owner.api('POST', '/orgs/company/repos', { name: 'project' });
    const repo = 'company/project';
    const addTeam = async (permission: string, members: string[]) => {
      const units_map = { 'repo.code': permission, 'repo.pulls': permission };
      const { id } = await owner.api('POST', '/orgs/company/teams', { name: permission, permission, units_map });
      await owner.api('PUT', `/teams/${id}/repos/${repo}`);
      for (const name of members) await owner.api('PUT', `/teams/${id}/members/${name}`);
    };
    const writers = async (token: string) => {
      const forge = open({ ...hosted, repo }, token);
      const names = [owner, colleague, stranger].map(({ name }) => name);
      const answers = await Promise.all(names.map((name) => forge.canWrite(name)));
      return names.filter((_, n) => answers[n]);
    };

    await addTeam('write', [dev.name, colleague.name]);
    expect(await writers(dev.token)).toEqual(['owner', 'colleague']);
    await addTeam('read', [stranger.name]);
    // Only an admin can now tell the owner from a member of the team that reads.
    expect(await writers(dev.token)).toEqual(['colleague']);
    expect(await writers(owner.token)).toEqual(['owner', 'colleague']);
  });

  test("gives the log of a job to the repository's owner, and its description to others", async () => {
    const hosted = await giteaRepository();
    const { forge, heads } = await seed(hosted, { a: { '.gitea/workflows/ci.yml': WORKFLOW } });
    const endJob = await scriptedRunner(hosted);
    await endJob('RESULT_FAILURE', 'expected 1 to be 2');
    await endJob('RESULT_CANCELLED', 'stopped');

    const checks = await forge.checksOf(heads.a);
    expect(checks.map(({ state }) => state).sort()).toEqual(['failed', 'pending']);
    const [failed] = checks.filter(({ state }) => state === 'failed');
    expect(failed.url).toContain(`${hosted.url}/${hosted.repo}/actions/runs/`);
    expect(await open(hosted, hosted.owner.token).logOf(failed)).toBe('expected 1 to be 2\n');
    expect(await forge.logOf(failed)).toMatch(/^Failing after/);
  });
});
