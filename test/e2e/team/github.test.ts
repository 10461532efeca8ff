import { expect, test } from 'vitest';
import { githubRepository } from '../../support/github.ts';
import { adds, makeReady, succeeds, tasksOf } from '../merge/helpers.ts';
import { teamOn, writes } from './helpers.ts';

test("run --merge gives the agent a failed job's log, and merges once the checks have passed", async () => {
  const forge = await githubRepository();
  const { box, colleague, prompts } = await teamOn(forge);
  await forge.protect('main', { checks: ['test'] });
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

test.each([
  ['a pass', 'during-pass'],
  ['the checks of its fix', 'in-stage'],
])('a pull request that is merged during %s lands as it was, and the later work is kept', async (_, program) => {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge);
  box.program('check', 'case $PWD in */stage-*) ! command -v in-stage || in-stage;; esac');
  await succeeds(box, 'run', '--submit', box.tasks([writes('a')]));
  const gate = box.gate();
  box.program(program, `${gate}`);
  await forge.review(forge.colleague, 1, 'request-changes', 'One more line.');
  const run = box.spawn('run', '--submit');
  await gate.reached();

  await forge.review(forge.colleague, 1, 'approve');
  await forge.mergePull(1, 'squash');
  // An agent is stopped, and the stage finds out when it goes to push.
  if (program === 'in-stage') gate.open();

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

test("a colleague's file is kept through a moving target and a fresh start, and is not the agent's to change", async () => {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge, { files: { 'flag.txt': 'off\n' } });
  await makeReady(box, writes('a'));
  colleague.push('main', { 'flag.txt': 'on\n' });
  await succeeds(box, 'submit');
  const [{ head }] = await forge.pulls();
  const onBranch = () => ['flag.txt', 'notes.txt', 'a.txt'].map((path) => colleague.read(head.ref, path));

  colleague.push('main', { 'flag.txt': 'off\n' });
  await succeeds(box, 'retry', 'a', '--note', 'More');
  const gate = box.gate();
  box.program('during-pass', `${gate}`);
  const run = box.spawn('run');
  await gate.reached();
  colleague.push(head.ref, { 'notes.txt': 'theirs\n' });
  gate.open();
  expect((await run.done).code, run.output).toBe(0);
  expect(onBranch()).toEqual(['off', 'theirs', 'call 1\ncall 2']);

  box.program('during-pass', 'echo mine > notes.txt');
  await succeeds(box, 'retry', 'a', '--note', 'More');
  expect((await box.lanes('run')).code).toBe(1);
  expect(await box.task('a')).toMatchObject({ reason: 'collision', collisions: [{ path: 'notes.txt' }] });

  box.program('during-pass', 'true');
  await succeeds(box, 'retry', 'a', '--fresh');
  await succeeds(box, 'run');
  expect(onBranch()).toEqual(['off', 'theirs', 'call 4']);
});

test('merge --all reads the reviews first, and updates a branch that the forge calls behind', async () => {
  const forge = await githubRepository();
  const { box } = await teamOn(forge);
  await forge.protect('main', { upToDate: true });
  await succeeds(box, 'run', '--submit', '--parallel', '1', box.tasks([adds('a'), adds('b'), adds('c')]));
  await forge.review(forge.colleague, 3, 'request-changes', 'Wait.');

  const all = await box.lanes('merge', '--all', '--json');

  expect([all.code, all.json.results]).toMatchObject([
    5,
    [{ outcome: 'landed' }, { outcome: 'submitted' }, { pullRequest: { review: 'changes-requested' } }],
  ]);
  expect((await succeeds(box, 'merge', 'b', '--json')).json.results).toMatchObject([{ outcome: 'landed' }]);
});

test('a run exits 1 when the forge has landed a tree that fails its checks', async () => {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge);
  await succeeds(box, 'run', '--submit', box.tasks([adds('a')]));
  colleague.push('main', { 'theirs.txt': '' });
  box.program('check', '[ ! -e theirs.txt ]');
  await forge.mergePull(1);

  const run = await box.lanes('run', '--submit');

  expect([run.code, run.output]).toEqual([1, expect.stringContaining('not the one that was checked')]);
  expect(await box.task('a')).toMatchObject({ state: 'merged', detail: expect.stringContaining('On it, `check`') });
});

test('a pull request that is pointed elsewhere is not merged, and one that is opened again is followed', async () => {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge);
  await succeeds(box, 'run', '--submit', box.tasks([adds('a')]));
  const release = colleague.push('release', { 'theirs.txt': '' }, 'main');
  await forge.colleague.api('PATCH', 'pulls/1', { base: 'release' });

  const merge = await box.lanes('merge', 'a');
  expect([merge.code, merge.output]).toEqual([1, expect.stringContaining('now goes into release')]);
  expect(box.git('rev-parse', 'release', { cwd: forge.cloneUrl })).toBe(release);

  await forge.colleague.api('PATCH', 'pulls/1', { base: 'main', state: 'closed' });
  await succeeds(box, 'sync');
  expect(await box.task('a')).toMatchObject({
    pullRequest: { closed: true },
    next: 'lanes finish a && lanes submit a',
  });
  await forge.colleague.api('PATCH', 'pulls/1', { state: 'open' });
  await forge.mergePull(1);
  expect((await succeeds(box, 'sync', '--json')).json.tasks).toMatchObject([{ state: 'merged' }]);
});

test("a colleague's merged pull request holds its files until a local target has it", async () => {
  const forge = await githubRepository();
  const { box, colleague } = await teamOn(forge, { settings: { land: 'local', holds: { pullRequests: '7d' } } });
  colleague.push('theirs', { 'a.txt': 'theirs\n' }, 'main');
  await forge.colleague.api('POST', 'pulls', { head: 'theirs', base: 'main', title: 'Theirs' });
  await succeeds(box, 'sync');
  await forge.mergePull(1, 'squash');

  const run = await box.lanes('run', box.tasks([adds('a')]));
  expect([run.code, run.output]).toEqual([5, expect.stringContaining('#1 (merged: pull it into the target)')]);

  box.git('pull', '--quiet', 'origin', 'main');
  await succeeds(box, 'run');
});
