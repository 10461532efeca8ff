import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import {
  fileName,
  inTurn,
  LANES,
  memoryRow,
  range,
  ratioRow,
  withPeakDisk,
  withRelease,
  withRepository,
} from './harness.js';

const PLAIN = fileURLToPath(new URL('plain.sh', import.meta.url));
const CHECKED = { verify: 'true' };

const appending = (file, index, before = '') => ({
  id: `t${index}`,
  paths: file,
  run: `${before}echo changed >> ${file}`,
});

function assertLanded(repo, count) {
  assert.equal(repo.git('grep', '-c', '^changed$', 'main').split('\n').length, count);
  assert.equal(repo.git('status', '--porcelain'), '');
}

/** Times one contender on a new repository, and checks that it landed everything. */
const landing = (files, settings, count, run) => () =>
  withRepository(files, settings, async (repo) => {
    const { ms } = await run(repo);
    assertLanded(repo, count);
    return ms;
  });

/** Picks 24 files evenly from a repository of this size. */
const spreadOver = (size) => range(24).map((index) => fileName(Math.floor((index * size) / 24)));

const SPARSE = { ...CHECKED, worktrees: { sparse: true } };

async function byLaneway(repo, files) {
  const tasks = files.map((file, index) => appending(file, index));
  const run = await repo.lanes(['run', repo.taskFile(tasks), '--merge', '--parallel', '3']);
  const clean = await repo.lanes(['clean']);
  return { ms: run.ms + clean.ms };
}

const byPlainGit = (repo, files) => repo.time('sh', [PLAIN, ...files]);

/** Lands 24 tasks in a new repository. Both contenders start with no worktree, and must leave none. */
const coldRun = (size, settings, contender) =>
  withRepository(size, settings, async (repo) => {
    const measured = await withPeakDisk(repo.dir, () => contender(repo, spreadOver(size)));
    assertLanded(repo, 24);
    assert.equal(repo.git('worktree', 'list').split('\n').length, 1);
    return measured;
  });

const nameOf = (size, { worktrees }) =>
  `24 tasks, width 3, ${size.toLocaleString('en')} files${worktrees?.sparse ? ', sparse' : ''}`;

async function againstPlainGit(size, settings, atMost, rounds) {
  const timeOf = (contender) => async () => (await coldRun(size, settings, contender)).ms;
  const [lanes, plain] = await inTurn(rounds, [timeOf(byLaneway), timeOf(byPlainGit)]);
  return [ratioRow(nameOf(size, settings), lanes, plain, 'plain git', atMost)];
}

export const large = (rounds) => againstPlainGit(20_000, CHECKED, 0.5, rounds);
export const sparse = (rounds) => againstPlainGit(20_000, SPARSE, 0.3, rounds);
export const small = (rounds) => againstPlainGit(200, CHECKED, 2.5, rounds);

export async function huge() {
  const [size, smaller] = [200_000, 20_000];
  const onSmaller = await coldRun(smaller, SPARSE, byLaneway);
  const lanes = await coldRun(size, SPARSE, byLaneway);
  const plain = await coldRun(size, SPARSE, byPlainGit);
  const name = nameOf(size, SPARSE);
  const megabytes = ({ peakDiskMb }) => `${peakDiskMb.toFixed(0)} MB`;
  return [
    ratioRow(name, lanes.ms, plain.ms, 'plain git'),
    {
      ...ratioRow(`${name}: peak disk`, lanes.peakDiskMb, plain.peakDiskMb, 'plain git'),
      measured: megabytes(lanes),
      against: `plain git, ${megabytes(plain)}`,
    },
    ratioRow(
      `${name}: each task`,
      lanes.ms / 24,
      onSmaller.ms / 24,
      `${smaller.toLocaleString('en')} files`,
      size / smaller,
    ),
  ];
}

export function release(rounds) {
  const tasks = spreadOver(200).map((file, index) => appending(file, index));
  const using = (command) =>
    landing(200, CHECKED, 24, (repo) =>
      repo.time(process.execPath, [command, 'run', repo.taskFile(tasks), '--merge', '--parallel', '3']),
    );
  return withRelease(async (released) => {
    const [now, before] = await inTurn(rounds, [using(LANES), using(released)]);
    return [ratioRow('24 tasks, width 3, 200 files', now, before, 'the last release', 1.25)];
  });
}

export async function schedule(rounds) {
  const durations = range(9).map((index) => (index % 3 === 0 ? 6 : 1));
  const tasks = durations.map((duration, index) => appending(fileName(index), index, `sleep ${duration}; `));
  // Each task in board order goes to the slot that is free first, with no overhead at all.
  const slots = [0, 0, 0];
  for (const duration of durations) slots[slots.indexOf(Math.min(...slots))] += duration;
  const [ms] = await inTurn(rounds, [
    landing(200, CHECKED, 9, (repo) => repo.lanes(['run', repo.taskFile(tasks), '--merge'])),
  ]);
  return [
    ratioRow(
      '9 tasks, width 3, every third 6 s and the rest 1 s',
      ms,
      Math.max(...slots) * 1000,
      'ideal schedule',
      1.25,
    ),
  ];
}

export async function train(rounds) {
  const tasks = range(8).map((index) => appending(fileName(index), index));
  const atDepth = (depth) =>
    landing(200, { verify: 'sleep 2', merge: { depth } }, 8, async (repo) => {
      await repo.lanes(['run', repo.taskFile(tasks), '--parallel', '8']);
      return repo.lanes(['merge', '--all']);
    });
  const [deep, single] = await inTurn(rounds, [atDepth(4), atDepth(1)]);
  return [ratioRow('Landing 8 lanes with a 2 s check at depth 4', deep, single, 'depth 1', 0.4)];
}

export function scale() {
  const tasks = range(1000).map((index) => appending(fileName(index), index));
  return withRepository(1000, CHECKED, async (repo) => {
    const args = ['run', repo.taskFile(tasks), '--merge', '--parallel', '32', '--json'];
    const { stdout, peakMb } = await repo.lanes(args, { watchMemory: true });
    assertLanded(repo, 1000);
    const events = stdout.trim().split('\n').map(JSON.parse);
    const landed = events.filter(({ state }) => state === 'merged').map(({ at }) => at);
    return [
      ratioRow(
        '1,000 tasks, width 32: the last hundred landings',
        landed[999] - landed[899],
        landed[100] - landed[0],
        'the first',
        1.2,
      ),
      memoryRow('1,000 tasks, width 32: the supervisor', peakMb),
    ];
  });
}

export function noisy() {
  const command = `yes 'a line that an agent prints' | head -c 950000000; head -c 50000000 /dev/zero | tr '\\0' x; echo changed >> ${fileName(0)}`;
  return withRepository(200, { ...CHECKED, agent: 'noisy', agents: { noisy: { command } } }, async (repo) => {
    const tasks = [{ id: 'noisy', paths: fileName(0), prompt: 'Be noisy' }];
    const { peakMb } = await repo.lanes(['run', repo.taskFile(tasks), '--merge'], { watchMemory: true });
    assertLanded(repo, 1);
    return [memoryRow('An agent that prints 1 GB: the supervisor', peakMb)];
  });
}
