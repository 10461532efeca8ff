import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, writes } from './helpers.ts';

/** `a` is ready, and the lane `b` runs `script`. */
async function besideReadyLane(script: string, { settings = {}, exitCode = 0 } = {}) {
  const box = sandbox({ settings });
  await exits(0, box, 'run', box.tasks([writes('a')]));
  await exits(exitCode, box, 'run', box.tasks([writes('b', { run: `(${script}) > ~/said 2>&1; echo b > b.txt` })]));
  return { box, said: box.read(join(box.home, 'said')) };
}

test("a lane cannot do what is the user's to do", async () => {
  const commands = [
    'merge a',
    'stop --all',
    'drop a',
    'retry a --fresh',
    'edit a --verify true',
    'finish a',
    'tell b more',
    'open a',
    'revert a',
    'clean --all',
    'run --merge --detach',
    'start a --merge',
    'claim a other',
    'git-changes --accept',
  ];
  const { box, said } = await besideReadyLane(commands.map((command) => `lanes ${command}`).join('; '));
  expect(said.match(/a lane cannot/g)).toHaveLength(commands.length);
  expect(await box.task('a')).toMatchObject({ state: 'ready' });
});

test('not from the checkout with an environment of its own either', async () => {
  const { box, said } = await besideReadyLane('cd "$HOME/../repo"; env -i PATH="$PATH" HOME="$HOME" lanes merge a');
  expect(said).toContain('a lane cannot land');
  expect(await box.task('a')).toMatchObject({ state: 'ready' });
});

test('a lane can look and claim, and is not advised to land or stop', async () => {
  const { said } = await besideReadyLane(
    'lanes claim b free.txt; lanes claim b a.txt; lanes status; lanes status --json; lanes show a; lanes report',
    { exitCode: 5 },
  );
  expect(said).toContain('b may now touch free.txt');
  expect(said).toContain('held by the lane a');
  expect(said).not.toMatch(/lanes (merge|stop|drop)/);
});

test("the user's hooks can", async () => {
  const { box } = await besideReadyLane('true', {
    settings: { hooks: { laneEnd: 'test $LANES_TASK = a || lanes merge a' } },
  });
  expect(await box.task('a')).toMatchObject({ state: 'merged' });
});
