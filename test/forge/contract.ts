// The cases that every forge must pass. Each covers several methods, since a push to a real forge is slow.
import { expect, test } from 'vitest';
import type { ForgeAddress } from '../../src/forge/address.ts';
import { openForge } from '../../src/forge/open.ts';
import { faultProxy } from '../support/fault-proxy.ts';
import type { GiteaRepository } from '../support/gitea.ts';
import type { GithubRepository } from '../support/github.ts';
import { sandbox } from '../support/sandbox.ts';

type Hosted = GiteaRepository | GithubRepository;

export const TEXT = { title: 'Add a file', body: 'It was missing.' };
export const MESSAGE = { subject: 'Land it', body: 'Because.' };

export function open(address: ForgeAddress, token: string, limits = {}) {
  return openForge(address, token, { signal: new AbortController().signal, timeoutMs: 60_000, ...limits });
}

export const refused = (status: number) => ({ code: 'forge-refused', facts: { status } });

/** Pushes `main`, and for each name the branch `lanes/<name>` with one commit. A file that is null is removed. */
export async function seed(hosted: Hosted, branches: Record<string, Record<string, string | null>>) {
  const box = sandbox();
  const heads: Record<string, string> = {};
  for (const [name, files] of Object.entries(branches)) {
    box.git('checkout', '--quiet', '-b', `lanes/${name}`, 'main');
    for (const [path, content] of Object.entries(files))
      content === null ? box.git('rm', path) : box.write(path, content);
    heads[name] = box.commit(`Change ${name}`);
  }
  box.git('push', '--all', hosted.dev.pushUrl);
  // Gitea notes a first push in the background, and has no pull requests until then.
  await box.until(async () => !(await hosted.dev.api('GET', '')).empty);
  return {
    box,
    heads,
    forge: open(hosted, hosted.dev.token),
    /** Opens a pull request without the client, which pauses between its writes to GitHub. */
    propose: async (name: string, base = 'main'): Promise<number> =>
      (await hosted.dev.api('POST', 'pulls', { ...TEXT, head: `lanes/${name}`, base })).number,
    /** Returns the commit at the tip of the forge's `main`. */
    landed() {
      box.git('fetch', hosted.cloneUrl, 'main');
      const [id, parents, ...message] = box.git('log', '-1', '--format=%H%n%P%n%B', 'FETCH_HEAD').split('\n');
      return { id, parents: parents.split(' '), message: message.join('\n') };
    },
  };
}

/** `pageSize` is the most that the forge puts on one page. */
export function forgeContract(repository: () => Promise<Hosted>, pageSize: number): void {
  test("tells a writer who is no admin about their own rights and other people's", async () => {
    const hosted = await repository();
    const forge = open(hosted, hosted.dev.token);
    expect(await forge.access()).toEqual({
      user: 'dev',
      canWrite: true,
      defaultBranch: 'main',
      mergeMethods: [...(hosted.kind === 'gitea' ? ['fast-forward'] : []), 'squash', 'merge', 'rebase'],
    });
    for (const asker of [forge, open(hosted, hosted.owner.token)]) {
      const users = ['owner', 'dev', 'colleague', 'stranger', 'ghost', 'a/b[bot]'];
      expect(await Promise.all(users.map((user) => asker.canWrite(user)))).toEqual([
        true,
        true,
        true,
        false,
        false,
        false,
      ]);
    }
    expect(await open(hosted, hosted.stranger.token).access()).toMatchObject({ user: 'stranger', canWrite: false });
    await expect(open(hosted, 'expired').access()).rejects.toMatchObject(refused(401));
    await expect(open({ ...hosted, repo: 'owner/absent' }, hosted.dev.token).access()).rejects.toMatchObject(
      refused(404),
    );
  });

  test('opens, finds, edits and closes a pull request, and does not repeat a write whose reply was lost', async () => {
    const hosted = await repository();
    const many = Object.fromEntries(Array.from({ length: pageSize }, (_, n) => [`new/${n}.txt`, `${n}\n`]));
    const { forge, heads, box } = await seed(hosted, {
      a: { ...many, 'README.md': null, 'naïve name.md': '# Project\n' },
    });
    expect(await forge.findPullRequest('lanes/a', 'main')).toBeUndefined();

    const pull = await forge.create('lanes/a', 'main', TEXT);
    expect(pull).toEqual({
      ...TEXT,
      number: 1,
      url: expect.stringContaining(`${hosted.url}/${hosted.repo}/pull`),
      author: 'dev',
      state: 'open',
      branch: 'lanes/a',
      head: heads.a,
      base: 'main',
      mergeCommit: null,
      updatedAt: expect.any(Number),
    });
    expect((await forge.filesOf(1)).sort()).toEqual([...Object.keys(many), 'README.md', 'naïve name.md'].sort());
    expect(await forge.openPullRequests('main', pull.updatedAt)).toMatchObject([{ number: 1 }]);
    expect(await forge.openPullRequests('main', Date.now() + 60_000)).toEqual([]);
    expect(await forge.openPullRequests('release/1', 0)).toEqual([]);
    expect(await forge.findPullRequest('lanes/a', 'release/1')).toBeUndefined();
    await expect(forge.pullRequest(9)).rejects.toMatchObject(refused(404));

    await forge.update(1, { title: 'Better', body: '' });
    await forge.close(1);
    const pushedLater = box.commit('More', { 'more.txt': '' });
    box.git('push', hosted.dev.pushUrl, 'lanes/a');
    const closed = { number: 1, title: 'Better', body: '', state: 'closed', head: heads.a };
    expect(await forge.pullRequest(1)).toMatchObject(closed);
    expect(await forge.findPullRequest('lanes/a', 'main')).toMatchObject(closed);
    expect(await forge.openPullRequests('main', 0)).toEqual([]);

    const proxy = await faultProxy(hosted.url);
    proxy.fail('drop-reply');
    const lost = open({ ...hosted, url: proxy.url }, hosted.dev.token).create('lanes/a', 'main', TEXT);
    await expect(lost).rejects.toMatchObject({ code: 'forge-unavailable' });
    expect(proxy.requests).toHaveLength(1);
    expect(await forge.findPullRequest('lanes/a', 'main')).toMatchObject({
      number: 2,
      state: 'open',
      head: pushedLater,
    });
    await expect(forge.create('lanes/a', 'main', TEXT)).rejects.toThrow(
      /refused to open a pull request.*already exists/,
    );
  });

  test('reads the latest status under each name, over several pages, and asks no other server', async () => {
    const hosted = await repository();
    const { forge, heads } = await seed(hosted, { a: { 'a.txt': 'a\n' } });
    expect(await forge.checksOf(heads.a)).toEqual([]);

    const elsewhere = await faultProxy(hosted.url);
    const target_url = `${elsewhere.url}/actions/runs/1/jobs/0`;
    await hosted.setStatus(heads.a, 'lint', 'success');
    await hosted.setStatus(heads.a, 'deploy', 'pending');
    await hosted.setStatus(heads.a, 'unit', 'failure');
    const first = (await forge.checksOf(heads.a)).find(({ name }) => name === 'unit');
    for (let n = 0; n < pageSize; n++) await hosted.setStatus(heads.a, 'unit', 'pending');
    await hosted.owner.api('POST', `statuses/${heads.a}`, {
      context: 'unit',
      state: 'error',
      description: 'Boom',
      target_url,
    });

    const checks = await forge.checksOf(heads.a);
    expect(checks).toMatchObject([
      { name: 'lint', state: 'passed', url: null },
      { name: 'deploy', state: 'pending' },
      { name: 'unit', state: 'failed', summary: 'Boom', url: target_url },
    ]);
    expect(checks[2].id).not.toBe(first?.id);
    expect(await forge.logOf(checks[2])).toBe('Boom');
    expect(elsewhere.requests).toEqual([]);

    // The forge's links to further pages name its own address, which is not the one that the token is meant for.
    expect(await open({ ...hosted, url: elsewhere.url }, hosted.dev.token).checksOf(heads.a)).toEqual(checks);
    expect(elsewhere.requests).toContainEqual(expect.stringMatching(/\bpage=2/));
  });

  test('reads reviews with their comments, and merges only once a protected branch allows it', async () => {
    const hosted = await repository();
    const { forge, heads, propose, landed } = await seed(hosted, { a: { 'a.txt': 'one\ntwo\n' } });
    await hosted.protect('main', { checks: ['unit'], approvals: 1 });
    await propose('a');
    await hosted.review(hosted.stranger, 1, 'comment', 'Hm', [{ path: 'a.txt', line: 1, body: 'Nice' }]);
    const { id } = await hosted.review(hosted.colleague, 1, 'request-changes', 'No', [
      { path: 'a.txt', line: 2, body: 'Why?' },
    ]);
    const reviews = await forge.reviewsOf(1);
    expect(reviews).toMatchObject([
      { author: 'stranger', verdict: 'commented', body: 'Hm' },
      { author: 'colleague', verdict: 'changes-requested', body: 'No' },
    ]);
    expect(await forge.commentsOf(1, reviews[1])).toEqual([
      { author: 'colleague', path: 'a.txt', line: 2, hunk: expect.stringContaining('+two'), body: 'Why?' },
    ]);

    const request = { ...MESSAGE, head: heads.a, method: 'squash' as const };
    expect(await forge.merge(1, request)).toEqual({ is: 'refused', why: expect.stringMatching(/status check/) });

    await hosted.owner.api(hosted.kind === 'gitea' ? 'POST' : 'PUT', `pulls/1/reviews/${id}/dismissals`, {
      message: 'Fine',
    });
    await hosted.review(hosted.owner, 1, 'approve');
    await hosted.colleague.api('POST', 'pulls/1/reviews', { body: 'Not submitted yet' });
    expect((await forge.reviewsOf(1)).map(({ verdict }) => verdict)).toEqual(['commented', 'approved']);
    await hosted.setStatus(heads.a, 'unit', 'success');
    expect(await forge.merge(1, request)).toEqual({ is: 'merged' });

    const { id: mergeCommit, ...commit } = landed();
    expect(commit).toEqual({ parents: [expect.any(String)], message: expect.stringMatching(/^Land it\n\nBecause\./) });
    expect(await forge.pullRequest(1)).toMatchObject({ state: 'merged', head: heads.a, mergeCommit });
  });

  test('merges only the expected head, also just after the base has moved, and knows what is merged already', async () => {
    const hosted = await repository();
    const { forge, heads, propose, landed, box } = await seed(hosted, { a: { 'a.txt': 'a\n' }, b: { 'b.txt': 'b\n' } });
    const [a, b] = [await propose('a'), await propose('b')];
    expect(await forge.merge(a, { ...MESSAGE, head: heads.b, method: 'merge' })).toEqual({ is: 'head-moved' });
    expect(await forge.merge(a, { ...MESSAGE, head: heads.a, method: 'merge' })).toEqual({ is: 'merged' });
    const first = landed();
    expect(first).toMatchObject({ parents: [expect.any(String), heads.a], message: 'Land it\n\nBecause.' });

    const behind = await forge.merge(b, { ...MESSAGE, head: heads.b, method: 'fast-forward' });
    expect(behind.is).toBe(hosted.kind === 'gitea' ? 'behind' : 'refused');
    for (const _ of ['once', 'again'])
      expect(await forge.merge(b, { ...MESSAGE, head: heads.b, method: 'rebase' })).toEqual({ is: 'merged' });
    const second = landed();
    expect(second).toMatchObject({ parents: [first.id], message: 'Change b' });
    expect(box.git('ls-tree', '--name-only', second.id)).toBe('README.md\na.txt\nb.txt');
    expect(await forge.findPullRequest('lanes/b', 'main')).toMatchObject({ state: 'merged', mergeCommit: second.id });
  });

  test('says when a branch must be brought up to date', async () => {
    const hosted = await repository();
    const { forge, heads, propose } = await seed(hosted, { a: { 'a.txt': 'a\n' }, b: { 'b.txt': 'b\n' } });
    await hosted.protect('lanes/b', { upToDate: true });
    const number = await propose('a', 'lanes/b');
    expect(await forge.merge(number, { ...MESSAGE, head: heads.a, method: 'squash' })).toEqual({ is: 'behind' });
  });

  test('does not merge a conflict, or a pull request that was closed', async () => {
    const hosted = await repository();
    const { forge, heads, propose } = await seed(hosted, { a: { 'a.txt': 'one\n' }, b: { 'a.txt': 'two\n' } });
    const number = await propose('a', 'lanes/b');
    const request = { ...MESSAGE, head: heads.a, method: 'squash' as const };
    expect(await forge.merge(number, request)).toEqual({ is: 'refused', why: expect.stringContaining('conflicts') });
    await hosted.dev.api('PATCH', `pulls/${number}`, { state: 'closed' });
    expect(await forge.merge(number, request)).toMatchObject({ is: 'refused' });
  });
}
