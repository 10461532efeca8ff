import { expect, test } from 'vitest';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';
import { exits, writes } from '../repos/helpers.ts';

const under = (box: Sandbox, limit: number, words: string) =>
  box.start('sh', '-c', `ulimit -n ${limit}; exec ${box.lanesCommand} ${words}`).done;

test('twelve lanes land under a limit of 64 open files', async () => {
  const box = sandbox({ settings: { parallel: 12 } });
  const file = box.tasks([...'abcdefghijkl'].map((id) => writes(id)));
  expect(await under(box, 64, `run --merge ${file}`)).toMatchObject({ code: 0, stderr: '' });
  for (const words of ['status', 'plan', 'diff a', 'doctor'])
    expect(await under(box, 64, words), words).toMatchObject({ code: 0, stderr: '' });
});

test.each([24, 32, 38, 44])('under a limit of %i a run works or names the limit, and fails no task', async (limit) => {
  const box = sandbox();
  const file = box.tasks([writes('a'), writes('b'), writes('c')]);
  for (const words of [`run --merge ${file}`, 'status', 'plan']) {
    const { code, stderr } = await under(box, limit, words);
    expect(stderr).toMatch(code === 0 ? /^$/ : /^error: Too many files are open.*\nRun `ulimit -n 4096`.*\n$/);
  }
  await exits(0, box, 'run', '--merge', file);
  expect(box.git('ls-files', '?.txt')).toBe('a.txt\nb.txt\nc.txt');
  expect(box.leftovers()).toEqual([]);
});
