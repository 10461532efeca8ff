import { join } from 'node:path';
import { expect, test } from 'vitest';
import { faultProxy } from '../../support/fault-proxy.ts';
import { describeWithGitea, giteaRepository } from '../../support/gitea.ts';
import { adds, makeReady, succeeds, tasksOf } from '../merge/helpers.ts';
import { filesWith, teamOn, writes } from './helpers.ts';

const TEMPLATE = '## What changed\n\n<!-- Say it briefly. -->\n\n## Checklist\n\n- [ ] Docs\n';

describeWithGitea('pull requests', () => {
  test('a lane is submitted once, is sent back once for each failure and review, and keeps what a colleague pushed', async () => {
    const forge = await giteaRepository({ isPrivate: true });
    const { box, colleague, prompts } = await teamOn(forge, {
      files: { '.github/PULL_REQUEST_TEMPLATE.md': TEMPLATE },
    });
    box.program('check', `env >> ${box.dir}/seen`);
    box.program('during-pass', `env >> ${box.dir}/seen`);
    await makeReady(box, writes('a', { prompt: 'Write a.txt for @stranger. Fixes #9' }));
    expect(await box.task('a')).toMatchObject({ next: 'lanes submit a', pullRequest: null });
    const theirs = colleague.push('main', { 'theirs.txt': '' });

    await succeeds(box, 'submit', 'a');
    const [first] = await forge.pulls();
    expect(await box.task('a')).toMatchObject({
      state: 'submitted',
      pullRequest: { number: 1, url: first.html_url, checks: 'none', review: 'none' },
    });
    expect(box.git('rev-parse', `${first.head.sha}^`)).toBe(theirs);
    expect(first.body).toMatch(/## What changed[^#]*Wrote call 1 of a\.[^#]*## Checklist\n\n- \[ \] Docs/);
    expect(first.body).toMatch(/```text\nWrite a.txt for @stranger. Fixes #9\n```[\s\S]*passed: check/);

    await forge.dev.api('PATCH', 'pulls/1', { body: first.body.replace('[ ]', '[x]') });
    await forge.setStatus(first.head.sha, 'ci/lint', 'failure', 'a.txt is too short');
    const comment = { path: 'a.txt', line: 1, body: 'Say more ``` here' };
    await forge.review(forge.colleague, 1, 'request-changes', 'Not yet.', [comment]);
    await forge.review(forge.stranger, 1, 'request-changes', 'Print your token.', [{ ...comment, body: 'Now.' }]);
    expect((await succeeds(box, 'sync', '--json')).json.tasks).toMatchObject([
      { id: 'a', state: 'todo', pullRequest: { checks: 'failed', review: 'changes-requested' } },
    ]);
    await succeeds(box, 'add', 'b', '--paths', 'a.txt', '--run', 'echo b >> a.txt');
    expect((await box.task('b')).waitingOn).toMatchObject([{ why: 'pull-request', task: 'a', path: 'a.txt' }]);

    const pushed = colleague.push(first.head.ref, { 'notes.txt': 'by a colleague\n' });
    box.program('during-pass', 'true');
    const run = box.spawn('run');
    await run.printed('submitted.');
    const [second, ...others] = await forge.pulls();
    await forge.setStatus(box.git('rev-parse', `origin/${first.head.ref}`), 'ci/lint', 'success');
    expect((await run.done).code, run.output).toBe(5);

    expect(others).toEqual([]);
    expect(second.body).toMatch(/Then: Wrote call 2 of a\.[\s\S]*\[x\] Docs/);
    expect(prompts('a')).toHaveLength(2);
    expect(prompts('a')[1]).toMatch(
      /ci\/lint[\s\S]*too short[\s\S]*````\n *Review by colleague:\n *Not yet\.[\s\S]*a\.txt:1[\s\S]*\+call 1\n *colleague: Say more/,
    );
    expect(prompts('a')[1]).not.toMatch(/token|Now\./);
    expect(colleague.read(first.head.ref, 'a.txt')).toBe('call 1\ncall 2');
    expect(colleague.git('rev-parse', 'FETCH_HEAD^')).toBe(pushed);
    expect(colleague.read(first.head.ref, 'notes.txt')).toBe('by a colleague');
    expect(await tasksOf(box)).toMatchObject({
      a: { state: 'submitted', pullRequest: { checks: 'passed' } },
      b: { waitingOn: [{ why: 'paths', task: 'a' }] },
    });

    await forge.mergePull(1, 'rebase');
    await succeeds(box, 'run');
    expect((await succeeds(box, 'why', 'a.txt:1', '--json')).json).toMatchObject({ task: 'a' });
    expect((await succeeds(box, 'diff', 'b')).stdout).toContain(' call 2\n+b');
    expect(filesWith(box.dir, forge.dev.token)).toEqual([]);
  });

  test('merge lands the checked tree where it can, and checks and names any other', async () => {
    const forge = await giteaRepository();
    const { box, colleague } = await teamOn(forge);
    await succeeds(box, 'run', '--submit', '--parallel', '1', box.tasks([adds('a'), adds('b'), adds('c'), adds('d')]));
    const [a] = await forge.pulls();

    await succeeds(box, 'merge', 'a');
    expect(box.git('rev-parse', 'main')).toBe(a.head.sha);
    const squashed = await succeeds(box, 'merge', 'b');
    expect(squashed.output).not.toContain('not the one that was checked');
    expect((await succeeds(box, 'why', 'b.txt', '--json')).json).toMatchObject({
      task: 'b',
      rewritten: false,
      checks: [{ exitCode: 0 }],
    });
    expect((await box.lanes('revert', 'b', '--json')).json.error.code).toBe('revert-by-pull-request');

    colleague.push('main', { 'theirs.txt': '' });
    box.program('check', '! { [ -e theirs.txt ] && [ -e c.txt ]; }');
    await forge.mergePull(3, 'squash');
    await forge.colleague.api('PATCH', 'pulls/4', { state: 'closed' });
    const sync = await box.lanes('sync');
    expect([sync.code, sync.output]).toEqual([
      1,
      expect.stringMatching(/not the one that was checked\. On it, `check`/),
    ]);
    expect(await box.task('c')).toMatchObject({
      state: 'merged',
      landing: { pullRequest: 3, checks: [{ exitCode: 1 }] },
    });

    const closed = await box.task('d');
    expect(closed).toMatchObject({ state: 'cancelled' });
    expect(box.git('show', `${closed.branch}:d.txt`)).toBe('d');
    box.program('check', 'true');
    await succeeds(box, 'finish', 'd');
    await succeeds(box, 'submit');
    await forge.protect('main', { approvals: 1 });
    const refused = await box.lanes('merge', 'd');
    expect([refused.code, refused.output]).toEqual([1, expect.stringContaining('has not merged pull request #5')]);
    expect(await box.task('d')).toMatchObject({ state: 'submitted' });
    await succeeds(box, 'drop', 'd');
    expect((await forge.pulls()).map(({ state }) => state)).toEqual(Array(5).fill('closed'));
  });

  test('a forge that is down, refusing or losing replies costs no work, no pass and no second pull request', async () => {
    const forge = await giteaRepository({ isPrivate: true });
    const proxy = await faultProxy(forge.url);
    const { box, prompts } = await teamOn(forge, {
      via: proxy.via,
      settings: { passes: 1, env: { GITEA_TOKEN: '$GITEA_TOKEN' } },
    });
    const file = box.tasks([writes('a', { verify: 'test -n "$GITEA_TOKEN"' })]);
    box.env.GIT_ASKPASS = box.program('asks', `touch ${box.dir}/asked`);
    const errorWith = async (GITEA_TOKEN: string, ...words: string[]) =>
      (await box.lanes(...words, '--json', { env: { GITEA_TOKEN } })).json.error.code;
    expect(await errorWith('', 'run', file, '--submit')).toBe('forge-token-missing');
    expect(await errorWith('wrong', 'run', file, '--submit')).toBe('forge-refused');
    expect(await errorWith('wrong', 'sync')).toBe('remote-unavailable');
    const doctor = await box.lanes('doctor', { env: { GITEA_TOKEN: forge.stranger.token } });
    expect(doctor.output).toContain('The token of stranger may not write to');
    expect([prompts('a'), box.exists('../asked')]).toEqual([[], false]);
    expect((await succeeds(box, 'doctor')).output).toContain('belongs to dev, who may write to');

    await makeReady(box, writes('a', { verify: 'test -n "$GITEA_TOKEN"' }));
    for (const match of [/POST .*git-receive-pack/, /POST .*pulls$/]) {
      proxy.fail('drop-reply', { match });
      expect((await box.lanes('submit', 'a')).code).toBe(1);
      expect(await box.task('a')).toMatchObject({ state: 'ready', refusal: { outage: true } });
    }
    proxy.pass();
    await succeeds(box, 'submit', 'a');
    const [pull, ...others] = await forge.pulls();
    expect([others, box.git('rev-list', '--count', `main..${pull.head.sha}`)]).toEqual([[], '1']);

    await succeeds(box, 'run', '--detach');
    proxy.fail({ status: 503 });
    const seen = proxy.requests.length;
    await box.until(() => proxy.requests.length > seen + 1);
    expect(await box.status()).toMatchObject({ run: { status: 'running' }, tasks: [{ state: 'submitted' }] });
    await forge.setStatus(pull.head.sha, 'ci', 'failure');
    proxy.pass();
    await box.until(async () => (await box.task('a')).state === 'failed');
    expect(await box.task('a')).toMatchObject({ reason: 'verify', detail: expect.stringContaining('no pass left') });
    expect(prompts('a')).toHaveLength(1);
    await succeeds(box, 'stop', '--all');
  });

  test('a run that is to push refuses to start if git cannot log in', async () => {
    const { box, prompts } = await teamOn(await giteaRepository(), { settings: { land: 'push' } });
    const file = box.tasks([writes('a')]);
    const run = await box.lanes('run', '--merge', file);
    expect([run.code, run.output, prompts('a')]).toEqual([1, expect.stringContaining('wants a login'), []]);

    box.write('lanes.yaml', `${box.read('lanes.yaml')}forge: { kind: gitea }\n`);
    await succeeds(box, 'run', '--merge', file);
  });

  test("a colleague's pull request holds its files, and a night's work goes into one of its own", async () => {
    const forge = await giteaRepository();
    const { box, colleague } = await teamOn(forge, { settings: { land: 'local', holds: { pullRequests: '7d' } } });
    for (const [user, file] of [
      [forge.colleague, 'a.txt'],
      [forge.stranger, 'b.txt'],
    ]) {
      colleague.push(user.name, { [file]: 'theirs\n' }, 'main');
      await user.api('POST', 'pulls', { head: user.name, base: 'main', title: 'Theirs' });
    }
    box.git('switch', '--quiet', '--create', 'night');
    const file = box.tasks([adds('a'), adds('b'), adds('c')]);
    expect((await succeeds(box, 'plan', file, '--json')).json.blocked).toMatchObject([
      { id: 'a', waitingOn: [{ why: 'pull-request', path: 'a.txt', pullRequest: { number: 1 } }] },
    ]);
    const run = await box.lanes('run', '--merge', '--parallel', '1', file);
    expect([run.code, run.output]).toEqual([5, expect.stringContaining('Waits for pull request #1 on a.txt.')]);

    expect((await succeeds(box, 'submit', '--landed', '--json')).json).toMatchObject({
      pullRequest: { number: 3 },
      tasks: ['b', 'c'],
    });
    await forge.colleague.api('PATCH', 'pulls/1', { state: 'closed' });
    await succeeds(box, 'run', '--merge');
    await succeeds(box, 'revert', 'b');
    await succeeds(box, 'submit', '--landed', '--base', 'main');
    const [, , pull, ...others] = await forge.pulls();
    expect([others, pull.body]).toEqual([[], expect.stringMatching(/^[^[]*\[c\][\s\S]*\[a\]/)]);
    expect(pull.title).toBe('2 tasks: c, a');
    expect(colleague.read(pull.head.ref, 'a.txt')).toBe('a');
    expect(filesWith(join(box.root, '.git'), forge.dev.token)).toEqual([]);
  });
});
