import { expect, test } from 'vitest';
import { adds, project, snapshot, succeeds } from './helpers.ts';

test("takes one task out, keeps the later ones, and runs only the project's checks", async () => {
  const box = project();
  await succeeds(box, 'run', '--merge', box.tasks([adds('a', { verify: 'test -e a.txt' }), adds('b', { after: 'a' })]));
  const { commit } = await box.task('a');
  box.program('check', `git rev-parse HEAD > ${box.dir}/checked`);

  const { json } = await succeeds(box, 'revert', 'a', '--json');
  expect(json.results).toMatchObject([{ outcome: 'landed', commit: box.read(`${box.dir}/checked`).trim() }]);
  expect([box.exists('a.txt'), box.exists('b.txt'), box.git('status', '--porcelain')]).toEqual([false, true, '']);
  expect(box.git('log', '-1', '--format=%B')).toMatch(new RegExp(`reverts commit ${commit}.*Reverts-Lane: a$`, 's'));
  expect(await box.lanes('revert', 'a')).toMatchObject({ code: 2, stderr: expect.stringContaining('a is reverted') });
});

test('is refused when it conflicts, breaks the checks, meets held paths or a file of the user', async () => {
  const box = project();
  const rewrites = { id: 'later', paths: 'a.txt', run: 'echo later > a.txt' };
  await succeeds(box, 'run', '--merge', box.tasks([adds('a'), rewrites]));
  const isRefused = async (id: string, code: number, cause: string) => {
    const before = snapshot(box);
    expect(await box.lanes('revert', id)).toMatchObject({ code, output: expect.stringContaining(cause) });
    expect(snapshot(box)).toEqual(before);
  };
  await isRefused('a', 1, 'a.txt (changed on the target by later)');

  box.program('check', 'grep later a.txt || { echo still needed; false; }');
  await isRefused('later', 1, 'still needed');
  box.program('check', 'true');

  box.write('a.txt', 'mine\n');
  await isRefused('later', 1, 'its own version of a.txt');
  box.git('checkout', 'a.txt');

  await succeeds(box, 'open', 'holder', '--paths', '*.txt');
  await isRefused('later', 5, 'a.txt is held by the lane holder');
  await succeeds(box, 'drop', 'holder');

  await succeeds(box, 'revert', 'later');
  await succeeds(box, 'revert', 'a');
  expect(box.exists('a.txt')).toBe(false);
});

test('holds its paths while it is verified, and frees them when interrupted', async () => {
  const box = project();
  await succeeds(box, 'run', '--merge', box.tasks([adds('a')]));
  const gate = box.gate();
  box.program('check', gate.wait);
  const revert = box.spawn('revert', 'a');
  await gate.reached();
  expect((await box.lanes('open', 'b', '--paths', 'a.txt')).code).toBe(5);

  revert.interrupt();
  expect((await revert.done).code).toBe(130);
  await succeeds(box, 'open', 'b', '--paths', 'a.txt');
  expect([(await box.task('a')).state, box.exists('a.txt')]).toEqual(['merged', true]);
});
