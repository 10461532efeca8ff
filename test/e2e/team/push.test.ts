import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { adds, landed, makeReady, project, succeeds } from '../merge/helpers.ts';
import { colleagueOf } from './helpers.ts';

function pushing(settings = {}) {
  const box = project({ settings: { land: 'push', ...settings } });
  const remote = join(box.dir, 'remote.git');
  box.git('clone', '--quiet', '--bare', '--template=', box.root, remote);
  box.git('remote', 'add', 'origin', '../remote.git');
  const tip = () => box.git('rev-parse', 'main', { cwd: remote });
  const subjects = () => box.git('log', '--format=%s', '--reverse', 'main', { cwd: remote }).split('\n');
  const hook = (name: string, script: string) => box.write(join(remote, 'hooks', name), `#!/bin/sh\n${script}\n`);
  return { box, remote, tip, subjects, hook, colleague: colleagueOf(box, remote) };
}

test("a run starts from the remote's tip and lands there, and the user's branch follows", async () => {
  const { box, tip, colleague } = pushing();
  colleague.push('main', { 'theirs.txt': 'theirs\n' });

  const tasks = [adds('a', { run: 'cp theirs.txt a.txt' }), adds('b', { after: 'a', run: 'cp a.txt b.txt' })];
  const run = await succeeds(box, 'run', '--merge', box.tasks(tasks));

  expect(run.output).toContain('Landed on origin/main as');
  expect(run.output).not.toContain('warning');
  expect(colleague.read('main', 'b.txt')).toBe('theirs');
  expect([box.git('rev-parse', 'main'), box.git('status', '--porcelain')]).toEqual([tip(), '']);
  expect((await succeeds(box, 'why', 'b.txt:1', '--json')).json).toMatchObject({ task: 'b', rewritten: false });

  await succeeds(box, 'revert', 'b');
  expect(colleague.read('main', '')).not.toContain('b.txt');
});

test('a candidate is checked again when a colleague was first, and only so many times', async () => {
  const { box, subjects, tip } = pushing();
  await makeReady(box, adds('a'), adds('b'));
  const pushes = `git -C ${box.dir}/colleague pull -q --no-rebase origin main; git -C ${box.dir}/colleague commit -q --allow-empty -m Theirs; git -C ${box.dir}/colleague push -q origin main`;
  const seen = join(box.dir, 'seen');
  box.program('check', `git rev-parse HEAD >> ${seen}; [ $(wc -l < ${seen}) -gt 1 ] || { ${pushes}; }`);

  await succeeds(box, 'merge', 'a');
  expect(subjects()).toEqual(['Start', 'Theirs', 'echo a > a.txt']);
  expect(box.read(seen).trim().split('\n')[1]).toBe(tip());

  box.program('check', pushes);
  const busy = await box.lanes('merge', 'b');
  expect([busy.code, busy.output]).toEqual([1, expect.stringContaining('The target moved 6 times')]);
  expect(await box.task('b')).toMatchObject({ state: 'ready' });
});

test('a push that loses the race at the last moment is built again', async () => {
  const { box, subjects, hook, colleague } = pushing();
  await makeReady(box, adds('a'));
  const theirs = colleague.push('other', { 'theirs.txt': '' }, 'main');
  hook('pre-receive', `rm "$0"; unset GIT_QUARANTINE_PATH; git update-ref refs/heads/main ${theirs}`);

  await succeeds(box, 'merge', 'a');

  expect(subjects()).toEqual(['Start', 'Change theirs.txt', 'echo a > a.txt']);
});

test('a commit that was taken off the remote during the checks is not brought back', async () => {
  const { box, remote, subjects, colleague } = pushing();
  await makeReady(box, adds('a'));
  const start = box.git('rev-parse', 'main');
  colleague.push('main', { 'secret.txt': 'oops\n' });
  box.program('check', `git -C ${remote} update-ref refs/heads/main ${start}`);

  await succeeds(box, 'merge', 'a');

  expect(subjects()).toEqual(['Start', 'echo a > a.txt']);
});

test("the user's branch stays where it has an edit in the way, or commits of its own, which are not pushed", async () => {
  const { box, subjects } = pushing();
  await makeReady(box, adds('a'), adds('b'));
  const start = box.git('rev-parse', 'main');
  box.write('a.txt', 'mine\n');
  expect((await succeeds(box, 'merge', 'a')).output).toContain('Your own main stays at');
  expect([box.git('rev-parse', 'main'), box.read('a.txt')]).toEqual([start, 'mine\n']);

  const own = box.commit('Mine');
  expect((await succeeds(box, 'merge', 'b')).output).toContain('It has commits that the remote lacks.');
  expect(box.git('rev-parse', 'main')).toBe(own);
  expect(subjects()).toEqual(['Start', 'echo a > a.txt', 'echo b > b.txt']);
  expect((await box.status()).tasks.map(({ state }) => state)).toEqual(['merged', 'merged']);
});

test('a remote that refuses or is gone leaves the lane ready, and a run calls nothing', async () => {
  const { box, remote, hook } = pushing();
  await makeReady(box, adds('a'));
  hook('pre-receive', 'echo "main is protected"; exit 1');
  const refused = await box.lanes('merge', 'a');
  expect([refused.code, refused.output]).toEqual([1, expect.stringMatching(/main is protected[\s\S]*`land: pr`/)]);

  renameSync(remote, `${remote}.away`);
  const gone = await box.lanes('merge', 'a');
  expect([gone.code, gone.output]).toEqual([1, expect.stringContaining('The remote origin cannot be reached')]);
  expect(await box.task('a')).toMatchObject({ state: 'ready', refusal: { outage: true } });
  const run = await box.lanes('run', '--merge', box.tasks([adds('b', { run: `touch ${box.dir}/called` })]));
  expect([run.code, box.exists('../called')]).toEqual([1, false]);

  // Work that is not to land needs no remote.
  expect((await succeeds(box, 'run', box.tasks([adds('c')]))).output).toContain('as it was last fetched');
});

test('after a crash in mid-push, the remote says whether it landed, once it can be asked', async () => {
  const { box, remote, hook, subjects } = pushing();
  await makeReady(box, adds('a'));
  const gate = box.gate();
  hook('post-receive', `${gate}`);
  const before = box.git('rev-parse', 'origin/main');
  const merge = box.spawn('merge', 'a');
  await gate.reached();
  merge.kill('SIGKILL');
  await merge.done;
  renameSync(remote, `${remote}.away`);
  gate.open();
  await box.until(() => box.leftovers().length === 0);
  // This is what a lost reply leaves behind.
  box.git('update-ref', 'refs/remotes/origin/main', before);

  expect(await box.task('a')).toMatchObject({
    state: 'ready',
    refusal: { message: expect.stringContaining('could not tell') },
  });

  renameSync(`${remote}.away`, remote);
  expect(await box.task('a')).toMatchObject({ state: 'merged' });
  expect([subjects(), landed(box)]).toEqual([['Start', 'echo a > a.txt'], ['a']]);
});

test('a lane can neither send the push elsewhere nor slip a commit in below it', async () => {
  const { box, subjects } = pushing();
  box.git('clone', '--quiet', '--bare', '--template=', box.root, '../other.git');
  const forge = 'git update-ref refs/remotes/origin/main $(git commit-tree -p HEAD -m Forged HEAD^{tree})';
  const run = `echo a > a.txt; git config remote.origin.pushurl ${box.dir}/other.git; ${forge}`;

  await succeeds(box, 'run', '--merge', box.tasks([adds('a', { title: 'A', run })]));

  expect(subjects()).toEqual(['Start', 'A']);
  expect(box.git('log', '--format=%s', 'main', { cwd: '../other.git' })).toBe('Start');
});

test.runIf(findProgram('git-lfs'))('large files reach the remote with their commit', async () => {
  const { box, remote } = pushing();
  box.program('git-lfs', `exec ${findProgram('git-lfs')} "$@"`);
  box.git('remote', 'set-url', 'origin', `file://${remote}`);
  box.git('lfs', 'install', '--skip-repo');
  box.commit('Track', { '.gitattributes': 'a.txt filter=lfs -text\n' });
  box.git('push', '--quiet', 'origin', 'main');

  await succeeds(box, 'run', '--merge', box.tasks([adds('a')]));

  const [, oid] = /sha256:(\w+)/.exec(box.git('show', 'main:a.txt', { cwd: remote })) ?? [];
  expect(box.read(join(remote, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid))).toBe('a\n');
});

test('a wrong remote, target or command is named, with its fix', async () => {
  const { box } = pushing({ target: 'trunk' });
  const errorOf = async (...words: string[]) => (await box.lanes(...words, '--json')).json.error;
  expect(await errorOf('add', 'a', '--run', 'true')).toMatchObject({ code: 'no-remote-branch' });
  expect(await errorOf('submit')).toMatchObject({ code: 'needs-pull-requests' });
  expect(await errorOf('submit', '--landed')).toMatchObject({ code: 'needs-local-target' });

  box.settings({ land: 'push', remote: 'upstream' });
  const doctor = await box.lanes('doctor');
  expect(doctor.output).toContain('git remote add upstream');
});
