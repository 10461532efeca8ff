import { appendFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';

const settings = { verify: 'true' };
const states = async (box) => Object.fromEntries((await box.status()).tasks.map(({ id, state }) => [id, state]));

test('start launches a lane and returns, and a second start does not take on the flags of the first', async () => {
  const box = sandbox({ settings });
  const gate = box.gate();
  await box.lanes('add', 'idle', '--paths', 'idle.txt', '--run', 'touch idle.txt');
  expect((await box.lanes('start', 'a', '--paths', 'a.txt', '--run', `${gate}; touch a.txt`, '--merge')).code).toBe(0);
  await gate.reached();
  const { run } = await box.status();

  await box.lanes('start', 'b', '--paths', 'b.txt', '--run', 'touch b.txt');
  expect((await box.lanes('wait', 'b')).code).toBe(0);
  expect((await box.status()).run).toMatchObject({ id: run.id, pid: run.pid, status: 'running' });
  gate.open();
  expect((await box.lanes('wait')).code).toBe(0);
  expect(await states(box)).toEqual({ idle: 'todo', a: 'merged', b: 'ready' });
  await box.until(() => box.leftovers().length === 0);
});

test('a detached run outlives its terminal, stays for a person, and goes on when one merges', async () => {
  const box = sandbox({ settings });
  const file = box.tasks(['one', 'two'].map((id) => ({ id, paths: 'log.txt', run: `echo ${id} >> log.txt` })));
  const terminal = box.start('sh', '-c', `${box.lanesCommand} run --detach ${file}; sleep 300`);
  await terminal.printed('background');
  process.kill(-terminal.pid, 'SIGHUP');
  await terminal.done;

  expect((await box.lanes('wait')).code).toBe(5);
  expect(await box.status()).toMatchObject({
    run: { status: 'running' },
    tasks: [{ state: 'ready' }, { state: 'todo' }],
  });
  await box.lanes('merge', 'one');
  expect((await box.lanes('wait', 'two')).code).toBe(0);
  await box.lanes('merge');
  expect(box.read('log.txt')).toBe('one\ntwo\n');
  await box.until(() => box.leftovers().length === 0);
});

test('a run whose output goes to a file outlives a hang-up, as under nohup', async () => {
  const box = sandbox({ settings });
  const gate = box.gate();
  const run = box.spawn('run', '--merge', box.tasks([{ id: 'a', paths: 'a.txt', run: `${gate}; touch a.txt` }]));
  await gate.reached();
  run.kill('SIGHUP');
  gate.open();
  expect((await run.done).code).toBe(0);
});

test('a run picks up tasks that are added, edited, retried or saved to its file elsewhere', async () => {
  const box = sandbox({ settings });
  const gate = box.gate();
  const file = box.tasks([
    { id: 'long', paths: 'long.txt', run: `${gate}; touch long.txt` },
    { id: 'broken', paths: 'broken.txt', run: 'false' },
    { id: 'behind', paths: ['long.txt', 'behind.txt'], run: 'touch behind.txt' },
  ]);
  const run = box.spawn('run', '--merge', file);
  await run.printed('broken: failed');

  await box.lanes('add', 'added', '--paths', 'added.txt', '--run', 'touch added.txt');
  await box.lanes('edit', 'behind', '--paths', 'behind.txt');
  await box.lanes('edit', 'broken', '--run', 'touch broken.txt');
  await box.lanes('retry', 'broken');
  appendFileSync(file, '  - { id: saved, paths: saved.txt, run: touch saved.txt }\n');
  for (const id of ['added', 'behind', 'broken', 'saved']) await run.printed(`${id}: merged`);
  gate.open();
  expect((await run.done).code).toBe(0);
});

test('a second run hands its tasks over, and ends when they do', async () => {
  const box = sandbox({ settings });
  const gate = box.gate();
  const first = box.spawn('run', '--merge', box.tasks([{ id: 'a', paths: 'a.txt', run: `${gate}; touch a.txt` }]));
  await gate.reached();
  const second = await box.lanes('run', box.tasks([{ id: 'b', paths: 'b.txt', run: 'touch b.txt' }]), '--only', 'b');
  expect(second.code).toBe(0);
  expect(second.stdout).toContain('b: ready');
  gate.open();
  expect((await first.done).code).toBe(0);
  expect(await states(box)).toEqual({ a: 'merged', b: 'ready' });
});

test('stop cancels one lane, and stop --all ends the run, both with the work kept', async () => {
  const box = sandbox();
  const agent = box.agent('echo half > $LANES_TASK.txt; touch "$HOME/$LANES_TASK"; sleep 300');
  box.settings({ ...settings, agent: 'mine', agents: { mine: { command: agent } } });
  await box.lanes('run', '--detach', box.tasks(['a', 'b'].map((id) => ({ id, paths: `${id}.txt`, prompt: 'Work' }))));
  await box.until(() => box.exists(`${box.home}/a`) && box.exists(`${box.home}/b`));

  expect((await box.lanes('stop', 'a')).code).toBe(0);
  expect(await states(box)).toEqual({ a: 'cancelled', b: 'running' });
  expect((await box.lanes('wait', 'a')).code).toBe(130);

  const waiting = box.spawn('wait');
  box.write('lanes.yaml', `${box.read('lanes.yaml')}\n# saved`);
  expect((await box.lanes('stop', '--all')).code).toBe(0);
  expect((await waiting.done).code).toBe(130);
  expect(await states(box)).toEqual({ a: 'cancelled', b: 'todo' });
  expect([box.git('show', 'lanes/a:a.txt'), box.git('show', 'lanes/b:b.txt')]).toEqual(['half', 'half']);
  await box.until(() => box.leftovers().length === 0);

  box.write('lanes.yaml', 'paralel: [');
  expect(await box.lanes('stop', '--all')).toMatchObject({ code: 0, stdout: 'No run is under way.\n' });
});

test('open gives a person a lane under the same admission, and finish checks it', async () => {
  const box = sandbox({ files: { 'src/a.txt': 'a\n' }, settings: { verify: 'grep good src/a.txt' } });
  const opened = await box.lanes('open', 'hand', '--paths', 'src/');
  const lane = opened.stdout.trimEnd();
  expect(box.git('branch', '--show-current', { cwd: lane })).toBe('lanes/hand');

  expect((await box.lanes('open', 'HAND')).stdout).toBe(opened.stdout);

  const refused = await box.lanes('open', 'other', '--paths', 'src/a.txt');
  expect(refused).toMatchObject({
    code: 5,
    stdout: '',
    stderr: expect.stringContaining('src/a.txt is held by the lane hand'),
  });
  expect(await states(box)).toEqual({ hand: 'open' });

  box.write(`${lane}/src/a.txt`, 'bad\n');
  expect((await box.lanes('finish', 'hand', { cwd: lane })).code).toBe(1);
  expect(await states(box)).toEqual({ hand: 'open' });

  const inLane = await box.lanes('open', 'hand', '--', 'sh', '-c', 'echo good $LANES_TASK > src/a.txt; exit 7');
  expect(inLane.code).toBe(7);
  expect((await box.lanes('finish', 'hand', '--json')).json).toMatchObject({ state: 'ready' });
  expect((await box.lanes('merge')).code).toBe(0);
  expect(box.read('src/a.txt')).toBe('good hand\n');
});

test('of several terminals that open the same path at once, one wins', async () => {
  const box = sandbox();
  const tries = await Promise.all(['a', 'b', 'c', 'd'].map((id) => box.lanes('open', id, '--paths', 'new/file.txt')));
  expect(tries.map(({ code }) => code).sort()).toEqual([0, 5, 5, 5]);
  expect(Object.values(await states(box))).toEqual(['open']);
});
