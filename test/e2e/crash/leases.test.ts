import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { Board } from '../../../src/store/board.ts';
import { LANES_BIN, sandbox } from '../../support/sandbox.ts';
import { exits, folder, writes } from '../repos/helpers.ts';

const UNSHARE = [
  findProgram('unshare') ?? 'unshare',
  '--map-root-user',
  '--pid',
  '--fork',
  '--kill-child',
  '--mount-proc',
];
const hasContainers = spawnSync(UNSHARE[0], [...UNSHARE.slice(1), 'true']).status === 0;

/** Starts the command with process ids of its own, as in a container that shares the repository. */
const inContainer = (box, ...words) => box.start(...UNSHARE, process.execPath, LANES_BIN, ...words);

async function heldRun(start = (box, ...words) => box.spawn(...words)) {
  const box = sandbox();
  const gate = box.gate();
  const task = writes('a', { run: `echo x >> ${box.dir}/starts; echo a > a.txt; ${gate}` });
  const run = start(box, 'run', '--merge', box.tasks([task]));
  await gate.reached();
  return { box, gate, run };
}

describe.runIf(hasContainers)('with a container that shares the repository', () => {
  test('a look from the container leaves a live run alone, and sees it as live', async () => {
    const { box, gate, run } = await heldRun();
    const { json } = await inContainer(box, 'status', '--json').done;
    expect(json).toMatchObject({ run: { status: 'running' }, tasks: [{ state: 'running' }] });
    gate.open();
    expect(await run.done).toMatchObject({ code: 0 });
    expect(box.read('../starts')).toBe('x\n');
  });

  test('a container that mounts it at another path does not move the live lanes there', async () => {
    const { box, gate, run } = await heldRun();
    const elsewhere = sandbox().dir;
    const script = `${findProgram('mount')} --bind "$0" "$1" && cd "$1/repo" && ${box.lanesCommand} status`;
    expect(await box.start(...UNSHARE, 'sh', '-c', script, box.dir, elsewhere).done).toMatchObject({ code: 0 });
    expect(await box.task('a')).toMatchObject({ state: 'running', worktree: folder(box, 'lane-1') });
    gate.open();
    expect(await run.done).toMatchObject({ code: 0 });
  });

  test('a run in the container is live outside it, and can be stopped from there', async () => {
    const { box, run } = await heldRun(inContainer);
    expect(await box.task('a')).toMatchObject({ state: 'running' });
    await exits(0, box, 'stop', '--all');
    expect(await run.done).toMatchObject({ code: 130 });
  });

  test('a run that died outside is recovered from the container, and the next command outside ends its processes', async () => {
    const { box, run } = await heldRun();
    run.kill('SIGKILL');
    await run.done;
    // A kill can come between the start of a child and its record.
    const { children } = new Board(join(box.root, '.git/lanes'));
    for (const { token, pid } of children.all()) children.delete(`${token}/${pid}`);
    const { output } = await inContainer(box, 'stop', 'a').done;
    expect(output).toContain('A run died in another container, or outside this one');
    expect(box.git('show', 'lanes/a:a.txt')).toBe('a');
    expect(box.leftovers()).not.toEqual([]);
    await exits(0, box, 'status');
    expect(box.leftovers()).toEqual([]);
  });
});

test('a process whose task was taken over changes nothing more, and says so', async () => {
  const { box, run } = await heldRun();
  const board = new Board(join(box.root, '.git/lanes'));
  run.kill('SIGSTOP');
  await box.until(() => {
    if (!board.database.isLockedFor(0)) return true;
    run.kill('SIGCONT');
    run.kill('SIGSTOP');
  });
  // With its lock gone, the supervisor passes for dead.
  rmSync(join(board.dir, 'locks'), { recursive: true });
  await exits(0, box, 'stop', 'a');
  const stopped = board.task(1);

  run.kill('SIGCONT');
  expect(await run.done).toMatchObject({ code: 1, stderr: expect.stringContaining('Another process has taken') });
  expect(board.task(1)).toEqual(stopped);
  expect(stopped.status.is).toBe('cancelled');
});
