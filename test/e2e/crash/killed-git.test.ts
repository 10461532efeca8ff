// A power cut takes git too. Each script leaves what git has on disk at one point of its work, and kills `lanes`.
import { expect, test } from 'vitest';
import { KILL_BEFORE, shimGit } from './git-shim.ts';
import { agentTask, commandTask, scene } from './scene.ts';

const BIG = 'seq 20000';

async function readyLane() {
  const box = scene({ files: { old: 'old\n', gone: 'gone\n' } });
  const run = `echo new > added; ${BIG} > big; ln -s added link; rm gone; echo changed > old`;
  const tasks = box.tasks([{ id: 'a', paths: ['added', 'big', 'link', 'gone', 'old'], run }]);
  expect(await box.lanes('run', tasks)).toMatchObject({ code: 0 });
  const crashInLanding = async (script: string) => {
    const crashed = await shimGit(box).lanes(['merge', 'a'], 'merge 1', `${script}; ${KILL_BEFORE}`);
    expect(crashed).toMatchObject({ code: 137 });
  };
  return { box, crashInLanding };
}

test.each([
  [
    'among the files',
    `: > .git/index.lock; rm gone old; echo new > added; ln -s added link; ${BIG} | head -c 8192 > big`,
  ],
  ['before the ref', 'real read-tree -mu HEAD lanes/a; : > .git/HEAD.lock; : > .git/refs/heads/main.lock'],
])('a landing that was cut off %s is finished', async (_, script) => {
  const { box, crashInLanding } = await readyLane();
  await crashInLanding(script);
  expect((await box.status()).tasks).toMatchObject([{ state: 'merged' }]);
  expect(box.landings()).toEqual(['Lane: a']);
  box.assertSound();
});

test('what the user did to the checkout after the crash is left alone', async () => {
  const { box, crashInLanding } = await readyLane();
  await crashInLanding('echo new > added');
  box.write('old', 'chan');
  // As while `git commit` waits for its editor.
  box.write('.git/index.lock', 'an index');
  expect((await box.status()).tasks).toMatchObject([{ state: 'ready' }]);
  expect(['added', 'old', '.git/index.lock'].map(box.read)).toEqual(['new\n', 'chan', 'an index']);
  expect(box.landings()).toEqual([]);
});

test('a file that the user has deleted is not taken for a sign that the landing began', async () => {
  const { box, crashInLanding } = await readyLane();
  await crashInLanding('rm old');
  expect((await box.status()).tasks).toMatchObject([{ state: 'ready' }]);
  expect(box.exists('old')).toBe(false);
});

test('a landing that a full disk cut off is finished once there is room', async () => {
  const { box } = await readyLane();
  const script = 'echo new > added; : > big; echo "error: No space left on device" >&2; exit 128';
  const { output } = await shimGit(box).lanes(['merge', 'a'], 'merge 1', script);
  expect(output).toContain('Make room on the disk');
  expect((await box.status()).tasks).toMatchObject([{ state: 'merged' }]);
  box.assertSound();
});

test('a half-added worktree, and locks on branches and packed refs, do not stop the next run', async () => {
  const box = scene();
  const shim = shimGit(box);
  const tasks = [agentTask('a')];
  const command = ['run', '--merge', box.tasks(tasks)];
  const git = `${box.root}/.git`;
  const lockBranch = `mkdir -p ${git}/refs/heads/lanes; : > ${git}/refs/heads/lanes/a.lock`;
  const crashes = [
    ['worktree.add 1', `real "$@"; : > ${git}/worktrees/lane-1/commondir; : > ${git}/worktrees/lane-1/locked`],
    ['checkout 1', lockBranch],
    ['update-ref 2', `${lockBranch}; touch -t 202001010000 ${git}/packed-refs.lock`],
  ];
  for (const [effect, script] of crashes) {
    expect(await shim.lanes(command, effect, `${script}; ${KILL_BEFORE}`)).toMatchObject({ code: 137 });
  }
  expect(await box.lanes(...command)).toMatchObject({ code: 0 });
  box.assertLandedOnce(tasks);
  box.assertSound();
});

test('a step of recovery that cannot succeed does not shut every command out', async () => {
  const box = scene();
  const shim = shimGit(box);
  await box.lanes('run', box.tasks([agentTask('a')]));
  expect(await shim.lanes(['drop', 'a'], 'update-ref 1', KILL_BEFORE)).toMatchObject({ code: 137 });
  // No ref can be made under refs/lanes/ now.
  box.git('update-ref', 'refs/lanes', 'main');
  expect((await box.status()).tasks).toMatchObject([{ state: 'dropped', branch: 'lanes/a' }]);
  expect(box.git('show', 'lanes/a:work/a/done')).toBe('');
});

test("a file that a catch-up had half written does not pass for the lane's work", async () => {
  const box = scene();
  const tasks = [agentTask('a', { verify: 'test -s counter', passes: 1 }), commandTask('b')];
  await box.lanes('run', '--merge', '--parallel', '1', box.tasks(tasks));
  await box.lanes('retry', 'a');
  const crashed = await shimGit(box).lanes(['run', '--merge'], 'reset 1', `printf beg > counter; ${KILL_BEFORE}`);
  expect(crashed).toMatchObject({ code: 137 });
  const { code, output } = await box.lanes('run', '--merge');
  expect(code, output).toBe(0);
  box.assertLandedOnce(tasks);
});
