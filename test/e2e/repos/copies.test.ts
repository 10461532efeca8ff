import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isAlive } from '../../../src/exec/platform.ts';
import { Board } from '../../../src/store/board.ts';
import { sandbox } from '../../support/sandbox.ts';
import { exits, folder, writes } from './helpers.ts';

/** A run that is held in a command, or in the check of a merge, which holds the merge lock. */
async function liveRun(held: 'run' | 'merge' = 'run', options = {}) {
  const box = sandbox(options);
  const gate = box.gate();
  const hold = `case $PWD in */repo.lanes/${held === 'run' ? 'lane' : 'stage'}-*) ${gate};; esac`;
  const task = writes('a', { run: `echo a > a.txt; ${hold}`, verify: `test -s a.txt && ${hold}` });
  // With a commit in between, the merge is a new tree and has to be checked.
  const moveOn = `git -C ${box.root} add -A; git -C ${box.root} commit -qm On || true`;
  box.write('later.txt', 'later\n');
  const run = box.spawn('run', '--merge', box.tasks([{ ...task, run: `${moveOn}; ${task.run}` }]));
  await gate.reached();
  const board = new Board(join(box.root, '.git/lanes'));
  let copies = 0;
  const copy = async () => {
    const cwd = join(box.dir, `copy-${++copies}`);
    await box.start('cp', '-a', box.root, cwd).done;
    return { cwd };
  };
  return { box, gate, run, board, copy, children: board.children.all() };
}

describe.each([
  {
    held: 'run' as const,
    exitCodes: { 'stop --all': 0, 'stop a': 0, 'drop a': 0, wait: 130, 'clean --all': 0, 'run --merge': 0 },
  },
  { held: 'merge' as const, exitCodes: { 'merge a': 0 } },
])('a copy made during a $held', ({ held, exitCodes }) => {
  let original: Awaited<ReturnType<typeof liveRun>>;
  beforeAll(async () => {
    original = await liveRun(held, { manual: true });
  });
  afterAll(() => original.box.dispose());

  test.each(Object.entries(exitCodes))('`%s` exits %i, and leaves the original alone', async (words, code) => {
    const { box, copy, children } = original;
    const inCopy = await copy();
    await exits(code, box, ...words.split(' '), inCopy);
    expect(box.exists(join(inCopy.cwd, 'a.txt'))).toBe(words.includes('merge'));

    expect(children.map(isAlive)).toEqual([true]);
    expect(box.read(folder(box, 'lane-1/a.txt'))).toBe('a\n');
  });

  test('the original then lands its task', async () => {
    const { box, gate, run } = original;
    gate.open();
    expect(await run.done).toMatchObject({ code: 0 });
    expect(box.read('a.txt')).toBe('a\n');
  });
});

test.runIf(process.platform === 'linux')('so does a copy of a run whose record does not name its board', async () => {
  const { box, run, board, copy, children } = await liveRun();
  for (const { token, pid, start } of board.owners.all()) board.owners.put(token, { token, pid, start });
  await exits(0, box, 'stop', '--all', await copy());
  expect(children.map(isAlive)).toEqual([true]);
  await exits(0, box, 'stop', '--all');
  expect(await run.done).toMatchObject({ code: 130 });
});

test("what the original's crash left is the original's to end", async () => {
  const { box, run, copy, children } = await liveRun();
  const inCopy = await copy();
  run.kill('SIGKILL');
  await run.done;
  await exits(0, box, 'status', inCopy);
  expect(children.map(isAlive)).toEqual([true]);
  await exits(0, box, 'status');
  expect(children.map(isAlive)).toEqual([false]);
});

test.each(['live', 'crashed'])('a repository that was moved still stops its %s run', async (state) => {
  const { box, run, children } = await liveRun();
  if (state === 'crashed') run.kill('SIGKILL');
  const cwd = join(box.dir, 'moved');
  renameSync(box.root, cwd);
  expect((await exits(0, box, 'stop', '--all', { cwd })).output).not.toContain('copy');
  await run.done;
  expect(children.map(isAlive)).toEqual([false]);
});
