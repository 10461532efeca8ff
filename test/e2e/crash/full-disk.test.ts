import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { statusOf } from '../../../src/exec/platform.ts';
import { Board, evidenceFile } from '../../../src/store/board.ts';
import { agentTask, commandTask, type Scene, scene } from './scene.ts';

const [unshare = '', mount = ''] = ['unshare', 'mount'].map((name) => findProgram(name) ?? '');
const canMount = unshare !== '' && spawnSync(unshare, ['-rm', mount, '-t', 'tmpfs', 'none', '/tmp']).status === 0;

const FILL = 'cat /dev/zero > "$DISK/filler" 2> /dev/null';

function expectCleanStop({ code, output }: { code: number; output: string }) {
  expect(output).toMatch(/A write failed: .*(No space left|no space left|disk is full|disk I\/O)/s);
  expect(output).toContain('Make room on the disk');
  expect(output).not.toMatch(/^\s+at /m);
  expect(code).toBe(1);
}

/** Moves the repository and its lanes onto a small file system, which only commands run through the result can see. */
async function onSmallDisk(box: Scene) {
  const disk = dirname(box.root);
  const mounted = box.gate('mounted');
  const script = `cp -a ${disk} ${disk}.copy && ${mount} -t tmpfs -o size=8m none ${disk} && cp -a ${disk}.copy/. ${disk}
    ${mounted} && rm -rf ${disk}.copy && cp -a ${disk} ${disk}.copy`;
  const holder = box.start(unshare, '-rm', 'sh', '-c', script, { cwd: box.dir });
  await mounted.reached();
  const enter = [
    findProgram('nsenter') ?? 'nsenter',
    `--target=${holder.pid}`,
    '--user',
    '--mount',
    '--preserve-credentials',
  ];
  const sh = (command: string) =>
    box.start(...enter, 'sh', '-c', `cd ${box.root}; ${command}`, { env: { DISK: disk } }).done;
  return {
    sh,
    lanes: (words: string) => sh(`exec ${box.lanesCommand} ${words}`),
    /** Without the shell that holds the disk and its passing `sleep`, which share a session. */
    leftovers: () => box.leftovers().filter(({ pid }) => statusOf(pid)?.leaders.includes(holder.pid) === false),
    /** Brings all back to where the test can check it. */
    async leave() {
      mounted.open();
      await holder.done;
      rmSync(disk, { recursive: true });
      spawnSync('mv', [`${disk}.copy`, disk]);
    },
  };
}

test.runIf(canMount).each(['while agents work', 'while the checkout is moved'])(
  'a disk that fills %s stops the run, which goes on once there is room',
  async (when) => {
    const box = scene({ folder: 'disk/repo' });
    const once = (script: string) => `[ -e ${box.dir}/filled ] || { touch ${box.dir}/filled; ${script}; }`;
    const isEarly = when === 'while agents work';
    const tasks = [agentTask('a'), commandTask('b', isEarly ? { verify: `${once(FILL)}; true` } : { after: 'a' })];
    if (!isEarly) {
      // Room for one of the landing's files.
      const almostFill = `echo > $DISK/spare; ${FILL}; rm $DISK/spare`;
      box.program(
        'git',
        `case "$*" in *" merge --ff-only "*) ${once(almostFill)} ;; esac; exec ${findProgram('git')} "$@"`,
      );
    }
    const file = box.tasks(tasks);
    const disk = await onSmallDisk(box);

    expectCleanStop(await disk.lanes(`run --merge ${file}`));
    await box.until(() => disk.leftovers().length === 0, 'the processes of the run to end');
    expectCleanStop(await disk.lanes('run --merge'));

    await disk.sh('rm "$DISK/filler"');
    expect(await disk.lanes('run --merge')).toMatchObject({ code: 0 });
    await disk.leave();
    box.assertLandedOnce(tasks);
    box.assertSound();
  },
);

test.runIf(canMount)('clean makes room on a disk that is quite full', async () => {
  const box = scene({ folder: 'disk/repo', files: { large: 'x'.repeat(500_000) } });
  const tasks = [agentTask('a'), commandTask('b')];
  const disk = await onSmallDisk(box);
  expect(await disk.lanes(`run --merge ${box.tasks(tasks.slice(0, 1))}`)).toMatchObject({ code: 0 });
  await disk.sh(FILL);
  expectCleanStop(await disk.lanes(`run --merge ${box.tasks(tasks.slice(1))}`));

  const cleaned = await disk.lanes('clean --json');
  expect(cleaned).toMatchObject({ code: 0 });
  expect(cleaned.json.folders).toMatchObject([{ kind: 'lane' }, { kind: 'stage' }]);
  expect(await disk.lanes(`add --file ${box.tasks(tasks.slice(1))}`)).toMatchObject({ code: 0 });
});

test.runIf(existsSync('/dev/full'))('a log that cannot be written stops the run and its children', async () => {
  const box = scene({ settings: { setup: 'echo Setting up' } });
  const tasks = [agentTask('a'), commandTask('b')];
  await box.lanes('add', '--file', box.tasks(tasks));
  const board = new Board(join(box.root, '.git/lanes'));
  const log = evidenceFile(board, board.task(2), 'setup.log');
  mkdirSync(dirname(log), { recursive: true });
  symlinkSync('/dev/full', log);

  expectCleanStop(await box.lanes('run', '--merge'));
  box.assertSound();
  rmSync(log);
  expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
  box.assertLandedOnce(tasks);
});
