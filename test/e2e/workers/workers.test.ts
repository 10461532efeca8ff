import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { expect, test } from 'vitest';
import { freePort } from '../../support/free-port.js';
import { LANES_BIN, until } from '../../support/sandbox.ts';
import { describeWithTemporal } from '../../support/temporal.ts';
import { adds, landed, succeeds, tasksOf } from '../merge/helpers.ts';
import { asks, cluster, isGone } from './cluster.ts';

describeWithTemporal('workers', (server) => {
  test('progress, logs, claims, cost, tell and stop work, and no secret reaches the server', async () => {
    const [token, password] = ['token-of-the-coordinator', 'password-in-the-settings'];
    const key = 'key-of-the-"worker"-itself';
    const settings = { env: { DATABASE: `postgres://app:${password}@localhost` }, hooks: { runEnd: `: ${token}` } };
    const { box, worker, lines, queue } = cluster(server().address, { settings });
    const [held, stopped] = [box.gate('held'), box.gate('stopped')];
    box.program(
      'script',
      `if [ $LANES_TASK = slow ]; then echo kept > slow.txt; echo $$ > $HOME/../slow; ${stopped}; fi
      echo "$MACHINE|$LANES_SESSION|$SHELL_TOKEN|\${DATABASE%%:*}" >> $HOME/../calls
      if grep -q 'Say goodbye'; then
        echo goodbye >> a.txt; echo '{ "session": "s1", "costUsd": 0.5 }' > $LANES_RESULT_FILE; exit
      fi
      lanes claim a extra.txt && echo extra > extra.txt
      lanes claim a lanes.yaml; echo "refused with $?"
      echo hello > a.txt; echo "my key is $AGENT_KEY"; echo $DATABASE
      echo '{ "session": "s1", "costUsd": 0.25 }' > $LANES_RESULT_FILE
      ${held}`,
    );
    const workers = await Promise.all(['one', 'two'].map((name) => worker(name, { env: { AGENT_KEY: key } })));
    const run = box.spawn('run', '--merge', box.tasks([asks('a'), asks('slow')]), { env: { SHELL_TOKEN: token } });
    await Promise.all([held.reached(), stopped.reached()]);
    await until(async () => (await box.lanes('logs', 'a')).stdout.includes('refused with 2\nmy key is ***\n'));
    await until(async () => (await box.task('a')).session === 's1');

    await succeeds(box, 'stop', 'slow');
    expect(isGone(lines('slow')[0])).toBe(true);
    const slow = await box.task('slow');
    expect([slow.state, box.read(join(slow.worktree, 'slow.txt'))]).toEqual(['cancelled', 'kept\n']);

    await succeeds(box, 'tell', 'a', 'Say goodbye');
    const { output } = await run.done;
    expect(landed(box), output).toEqual(['a']);
    expect([box.read('a.txt'), box.read('extra.txt')]).toEqual(['hello\ngoodbye\n', 'extra\n']);
    const [machine] = lines('calls')[0].split('|');
    expect(lines('calls')).toEqual([`${machine}|||postgres`, `${machine}|s1||postgres`]);
    const task = await box.task('a');
    expect(task).toMatchObject({
      costUsd: 0.75,
      history: [{ worker: workers.find((w) => w.machine === machine).name }],
    });
    expect(JSON.parse(box.read(join(task.evidence, 'pass-1/pass.json'))).log).toBe(task.history[0].log);
    expect(box.read(task.history[0].prompt)).toContain('Say goodbye');
    expect(box.read(task.landing.checks[0].log)).toBe('$ check\n');

    const payloads = await payloadsOf(server().address, queue);
    expect(payloads).toContain('Write a');
    expect(payloads).toContain('my key is ***');
    expect([token, password, 'key-of-the'].filter((secret) => payloads.includes(secret))).toEqual([]);
  });

  test('a failed check goes back to the agent, a claim widens a sparse lane, and the stage is a clean checkout', async () => {
    const files = { '.gitignore': 'ignored\n', 'lib/x': 'x\n' };
    const settings = { setup: 'echo "setup $MACHINE" >> $HOME/../setups', worktrees: { sparse: true } };
    const { box, worker, lines } = cluster(server().address, { files, settings });
    box.program('script', "if grep -q 'says wrong'; then echo right; else echo wrong; fi > a.txt");
    await worker('one');
    const a = asks('a', { verify: 'grep -q right a.txt || { echo "says $(cat a.txt)"; false; }' });
    const b = adds('b', { run: 'touch b.txt ignored', verify: 'cat ignored' });
    const c = adds('c', { run: 'test ! -e lib && lanes claim c lib/x && cat lib/x > c.txt' });
    const { output } = await box.lanes('run', '--merge', box.tasks([a, b, c]));

    expect(await tasksOf(box), output).toMatchObject({
      a: { state: 'merged', passes: 2 },
      b: { state: 'failed', reason: 'integration', detail: expect.stringContaining('ignored: No such file') },
      c: { state: 'merged' },
    });
    expect(new Set(lines('setups'))).toEqual(new Set(['setup one']));
  });

  test('a worker that cannot start a job leaves it to another, and fails it only if there is none', async () => {
    const { box, worker } = cluster(server().address, { timeout: '3s' });
    const stale = await worker('stale');
    box.write('lanes.yaml', `${box.read('lanes.yaml')}env: { DATABASE: test }\n`);
    const why = `The worker ${stale.name} failed: The run's \`env\` sets DATABASE, and ${stale.cwd}/lanes.yaml does not.`;
    expect((await box.lanes('run', box.tasks([adds('a')]))).code).toBe(1);
    expect((await box.task('a')).detail).toContain(`No worker could start the job. ${why}`);
    expect((await box.lanes('worker', { cwd: stale.cwd })).stderr).toContain('A worker is already running');
    expect((await box.lanes('worker')).stderr).toContain('a worker needs a clone of its own');

    box.commit('Wait longer', { 'lanes.yaml': box.read('lanes.yaml').replace('3s', '20s') });
    box.git('push', '--quiet', 'origin', 'main');
    const good = await worker('good', { parallel: 1 });
    await succeeds(box, 'retry', 'a');
    await succeeds(box, 'run', box.tasks([adds('b'), adds('c')]));
    expect((await box.task('c')).history).toMatchObject([{ worker: good.name }]);
  });

  test('with no worker, a run says how to start one and leaves its tasks as they were', async () => {
    const { box, queue } = cluster(server().address);
    await succeeds(box, 'add', '--file', box.tasks([adds('a')]));
    const { code, stderr } = await box.lanes('run');
    expect(code).toBe(1);
    expect(stderr).toContain(`No worker listens to the queue ${queue}`);
    expect(stderr).toContain(`lanes worker --temporal ${server().address} --queue ${queue}`);
    expect(await tasksOf(box)).toMatchObject({ a: { state: 'todo' } });
  });
});

test('with no server, a run says so, and works here once `workers` is removed', async () => {
  const address = `127.0.0.1:${await freePort()}`;
  const { box } = cluster(address);
  await succeeds(box, 'add', '--file', box.tasks([adds('a')]));
  const { code, stderr } = await box.lanes('run');
  expect(code).toBe(1);
  expect(stderr).toContain(`The Temporal server at ${address} cannot be used: connect ECONNREFUSED`);

  box.settings({ verify: 'check' });
  await succeeds(box, 'run', '--merge');
  expect((await box.task('a')).history).toMatchObject([{ worker: null }]);
});

test('without the SDK, a worker says how to install it, and a bad address is refused', async () => {
  const { box } = cluster('127.0.0.1:1');
  const [root, copy] = [join(dirname(LANES_BIN), '..'), join(box.dir, 'laneway')];
  for (const part of ['bin', 'dist', 'package.json']) cpSync(join(root, part), join(copy, part), { recursive: true });
  mkdirSync(join(copy, 'node_modules'));
  symlinkSync(join(root, 'node_modules/libsql'), join(copy, 'node_modules/libsql'));

  const { code, stderr } = await box.start('node', join(copy, 'bin/lanes.js'), 'worker').done;
  expect(code).toBe(2);
  expect(stderr).toMatch(/Workers need Temporal's SDK.*`npm install --global @temporalio\/activity@/s);
  expect((await box.lanes('worker', '--temporal', 'https://x')).stderr).toContain('must be a host and a port');
});

/** Returns every input and result that the server has for a queue and those named after it. */
async function payloadsOf(address: string, queue: string): Promise<string> {
  const connection = await Connection.connect({ address });
  const { activity } = new Client({ connection });
  const texts = [];
  for await (const { activityId, activityRunId: runId, taskQueue } of activity.list('')) {
    if (!taskQueue.startsWith(queue)) continue;
    const request = { namespace: 'default', activityId, runId, includeInput: true, includeOutcome: true };
    const { input, outcome } = await connection.workflowService.describeActivityExecution(request);
    texts.push(...[...input.payloads, ...(outcome?.result?.payloads ?? [])].map(({ data }) => Buffer.from(data)));
  }
  await connection.close();
  return texts.join('\n');
}
