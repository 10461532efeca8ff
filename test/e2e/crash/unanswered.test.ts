import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusOf } from '../../../src/exec/platform.ts';
import { sandbox, until } from '../../support/sandbox.ts';
import { exits } from '../repos/helpers.ts';

/** Lets SIGUSR2 halt the supervisor as `$HALT` says: for good or until it is resumed, inside a write or not. */
const HALT = `
  process.on('SIGUSR2', () => {
    if (process.env.HALT.includes('writing')) {
      globalThis.held = new (require('node:module').createRequire(process.argv[1])('libsql'))('.git/lanes/board.db');
      held.exec('PRAGMA busy_timeout = 30000; BEGIN IMMEDIATE');
    }
    require('node:fs').writeFileSync('../halted', '');
    if (process.env.HALT.includes('wedged')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    process.kill(process.pid, 'SIGSTOP');
    globalThis.held?.exec('ROLLBACK');
  });`;

async function haltedRun(how: string) {
  const box = sandbox({ settings: { verify: 'ls ?.txt' } });
  const gates = { a: box.gate('a'), b: box.gate('b') };
  const tasks = Object.entries(gates).map(([id, gate]) => ({
    id,
    paths: `${id}.txt`,
    run: `echo $$ > ${box.dir}/${id}.pid; echo ${id} > ${id}.txt; ${gate}`,
  }));
  const env = { HALT: how, NODE_OPTIONS: `--require ${box.write(join(box.dir, 'halt.cjs'), HALT)}` };
  const run = box.spawn('run', box.tasks(tasks), { env });
  await Promise.all([gates.a.reached(), gates.b.reached()]);
  run.kill('SIGUSR2');
  await until(() => box.exists('../halted') && (how.includes('wedged') || statusOf(run.pid)?.suspended));
  const isRunning = (id: string) => statusOf(Number(box.read(`../${id}.pid`)))?.zombie === false;
  return { box, run, gates, isRunning };
}

test.each(['suspended', 'suspended while writing'])('stop --all resumes a supervisor that is %s', async (how) => {
  const { box, run } = await haltedRun(how);
  const stop = await exits(0, box, 'stop', '--all', '--json');
  expect(stop.json).toEqual({ stopped: true });
  expect(stop.stderr).toContain(`Process ${run.pid} was suspended`);
  expect(await run.done).toMatchObject({ code: 130 });
  expect(box.leftovers()).toEqual([]);
});

test.each([
  ['stop', 'cancelled'],
  ['drop', 'dropped'],
])('%s of one lane resumes the supervisor, and the other lane goes on', async (command, state) => {
  const { box, run, gates } = await haltedRun('suspended');
  await exits(0, box, command, 'a');
  gates.b.open();
  await run.done;
  expect((await box.status()).tasks).toMatchObject([{ state }, { state: 'ready' }]);
});

test('wait and a second run name the suspended supervisor, and leave it so', async () => {
  const { box, run } = await haltedRun('suspended');
  for (const waiting of [box.spawn('wait'), box.spawn('run')]) await waiting.printed(`kill -CONT ${run.pid}`);
  expect(statusOf(run.pid)?.suspended).toBe(true);
});

test('stop of one lane ends its agent when the supervisor is wedged, and its advice ends the rest', async () => {
  const { box, run, isRunning } = await haltedRun('wedged');
  const { stderr } = await exits(1, box, 'stop', 'a');
  expect(stderr).toMatch(new RegExp(`Waiting up to 20s for process ${run.pid}[^]*run \`lanes stop --all\``));
  expect([isRunning('a'), isRunning('b')]).toEqual([false, true]);

  expect((await exits(0, box, 'stop', '--all')).stderr).toContain('has been killed');
  expect(box.leftovers()).toEqual([]);
  expect((await box.status()).tasks).toMatchObject([{ state: 'cancelled' }, { state: 'todo' }]);
  expect(box.git('show', 'lanes/b:b.txt')).toBe('b');
});

test('stop --all kills a supervisor that is wedged while it holds the board', async () => {
  const { box } = await haltedRun('wedged while writing');
  expect((await exits(0, box, 'stop', '--all')).stderr).toContain('has been killed');
  expect(box.leftovers()).toEqual([]);
});
