import { expect, test } from 'vitest';
import { githubRepository } from '../../support/github.ts';
import { adds, makeReady, succeeds, tasksOf } from '../merge/helpers.ts';
import { teamOn, writes } from './helpers.ts';

test("run --merge gives the agent a failed job's log, and merges once the checks have passed", async () => {
  const forge = await githubRepository();
  const { box, colleague, prompts } = await teamOn(forge);
  await forge.protect('main', { checks: ['test'] });
  forge.addCheckRun(box.git('rev-parse', 'main'), 'test', 'success');
  const headAfter = (old?: string) =>
    box.until(async () => {
      const head = (await forge.pulls())[0]?.head.sha;
      return head !== old && head;
    });

  const run = box.spawn(
    'run',
    '--merge',
    box.tasks([writes('a'), adds('b', { after: 'a', readOnly: true, paths: [], run: 'cat a.txt' })]),
  );
  const first = await headAfter();
  forge.addCheckRun(first, 'test', 'failure', { log: '\u001b[31mError: a.txt needs two lines\u001b[0m' });
  forge.addCheckRun(await headAfter(first), 'test', 'success');

  expect((await run.done).code, run.output).toBe(0);
  expect(prompts('a')).toEqual([expect.any(String), expect.stringContaining('Error: a.txt needs two lines')]);
  expect(colleague.read('main', 'a.txt')).toBe('call 1\ncall 2');
  expect(await box.task('b')).toMatchObject({ state: 'done', response: expect.stringContaining('call 2') });
  expect(await forge.pulls()).toHaveLength(1);
});

test('a conflict in a shared file is caught up with no agent, and one with a colleague on the branch by the agent', async () => {
  const forge = await githubRepository();
  const { box, colleague, prompts } = await teamOn(forge, {
    files: { 'NEWS.md': '# News\n' },
    settings: { shared: { 'NEWS.md': 'union' } },
  });
  box.program('during-pass', 'grep -q ours NEWS.md || echo ours >> NEWS.md');
  await succeeds(box, 'run', '--submit', box.tasks([writes('a')]));
  const [{ head }] = await forge.pulls();

  colleague.push('main', { 'NEWS.md': '# News\ntheirs\n' });
  await succeeds(box, 'run', '--submit');
  expect([colleague.read(head.ref, 'NEWS.md'), prompts('a').length]).toEqual(['# News\ntheirs\nours', 1]);

  const gate = box.gate();
  box.program('during-pass', `${gate}`);
  await forge.review(forge.colleague, 1, 'request-changes', 'One more line.');
  const run = box.spawn('run', '--submit');
  await gate.reached();
  const theirs = colleague.push(head.ref, { 'a.txt': 'call 1\nby a colleague\n' });
  box.program('during-pass', 'true');
  gate.open();

  expect((await run.done).code, run.output).toBe(0);
  expect(colleague.read(head.ref, 'a.txt').split('\n').sort()).toEqual([
    'by a colleague',
    'call 1',
    'call 2',
    'call 3',
  ]);
  expect(colleague.git('merge-base', 'FETCH_HEAD', theirs)).toBe(theirs);
});

test('a pull request that is merged during a pass stops the agent, whose later work is kept', async () => {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge);
  await succeeds(box, 'run', '--submit', box.tasks([writes('a')]));
  const gate = box.gate();
  box.program('during-pass', `${gate}`);
  await forge.review(forge.colleague, 1, 'request-changes', 'One more line.');
  const run = box.spawn('run', '--submit');
  await gate.reached();

  await forge.review(forge.colleague, 1, 'approve');
  await forge.mergePull(1, 'squash');

  expect((await run.done).code, run.output).toBe(0);
  expect([(await box.task('a')).state, colleague.read('main', 'a.txt')]).toEqual(['merged', 'call 1']);
  const [, ...words] = /`git (diff) (\w+) (\w+)`/.exec(run.output) ?? [];
  expect(box.git(...words)).toContain('+call 2');
});

test('a commit hook applies to what is pushed, and a lane that fails on the tip gets no pull request', async () => {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge);
  await makeReady(box, adds('a'), adds('b'));
  box.write('.git/hooks/commit-msg', '#!/bin/sh\necho "Hooked: yes" >> "$1"\n');
  box.program('check', '! { [ -e theirs.txt ] && [ -e b.txt ]; }');
  colleague.push('main', { 'theirs.txt': '' });

  expect((await box.lanes('submit', '--all')).code).toBe(1);

  expect(await tasksOf(box)).toMatchObject({
    a: { state: 'submitted' },
    b: { state: 'failed', reason: 'integration' },
  });
  const [pull, ...others] = await forge.pulls();
  expect([others, box.git('log', '-1', '--format=%B', pull.head.sha)]).toEqual([
    [],
    expect.stringContaining('Hooked: yes'),
  ]);
});
