import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { expect, test } from 'vitest';
import { identify } from '../../../src/exec/platform.ts';
import { freePort } from '../../support/free-port.js';
import { LANES_BIN, until } from '../../support/sandbox.ts';
import { describeWithTemporal } from '../../support/temporal.ts';
import { adds, landed, succeeds, tasksOf } from '../merge/helpers.ts';
import { cluster } from './cluster.ts';

const asks = (id: string, more = {}) => ({ id, paths: `${id}.txt`, prompt: `Write ${id}`, ...more });
const isGone = (pid: string) => identify(Number(pid)) === null;

describeWithTemporal('workers', (server) => {
  test('when one of two workers is killed in a pass, its agent ends and every task lands exactly once', async () => {
    const { box, worker, lines, remoteRefs } = cluster(server().address, { timeout: '8s', settings: { parallel: 4 } });
    const gate = box.gate();
    box.program('check', 'echo "$LANES_TASK $MACHINE" >> $HOME/../checks');
    box.program(
      'script',
      `echo "$LANES_TASK $MACHINE $$" >> $HOME/../calls
      if [ $LANES_TASK = a ] && [ ! -e a.txt ]; then echo begun > a.txt; ${gate}; fi
      echo "$LANES_TASK on $MACHINE" | tee -a $LANES_TASK.txt`,
    );
    const workers = await Promise.all([worker('one'), worker('two')]);
    const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
    const run = box.spawn('run', '--merge', box.tasks(ids.map((id) => asks(id))));
    await gate.reached();
    const [, machine, agent] = lines('calls')
      .find((line) => line.startsWith('a '))
      .split(' ');
    const [victim, survivor] = machine === 'one' ? workers : workers.toReversed();
    victim.kill('SIGKILL');
    await until(() => isGone(agent), 'the agent of the dead worker to end');

    const { code, output } = await run.done;
    expect(code, output).toBe(0);
    expect(landed(box).sort()).toEqual(ids);
    expect(output).toContain(`a: warning: The worker ${victim.name} stopped answering. The job is sent out again.`);
    expect(box.read('a.txt')).toBe(`begun\na on ${survivor.machine}\n`);
    expect((await box.task('a')).history).toMatchObject([
      { pass: 1, worker: survivor.name, checks: [{ exitCode: 0 }] },
    ]);
    expect((await box.lanes('logs', 'a')).stdout).toContain(`a on ${survivor.machine}`);
    expect(lines('checks').filter((line) => line.startsWith('a '))).toEqual(Array(2).fill(`a ${survivor.machine}`));
    expect(lines('checks').filter((line) => !/ (one|two)$/.test(line))).toEqual([]);
    expect(remoteRefs()).toEqual(['refs/heads/main']);

    survivor.interrupt();
    expect((await survivor.done).code).toBe(0);
    await until(() => box.leftovers().length === 0, 'every process to end');
  });

  test('progress, logs, claims, cost, tell and stop work, and no secret reaches the server', async () => {
    const [token, password] = ['token-of-the-coordinator', 'password-in-the-settings'];
    const key = 'key-of-the-"worker"-itself';
    const settings = { env: { DATABASE: `postgres://app:${password}@localhost` } };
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
      echo hello > a.txt; echo "my key is $AGENT_KEY"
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

  test('a suspended worker loses its agent and its lease, and what it sends later does not land', async () => {
    const { box, worker, lines, remoteRefs } = cluster(server().address, { timeout: '6s' });
    const [first, second] = [box.gate('one'), box.gate('two')];
    box.program(
      'script',
      `echo $$ >> $HOME/../agents; echo $MACHINE > a.txt; if [ $MACHINE = one ]; then ${first}; else ${second}; fi`,
    );
    const one = await worker('one');
    const run = box.spawn('run', '--merge', box.tasks([asks('a')]));
    await first.reached();
    one.kill('SIGSTOP');
    const two = await worker('two');
    await until(() => isGone(lines('agents')[0]), 'the agent of the suspended worker to end');
    await second.reached();
    one.kill('SIGCONT');
    await one.printed(/a: The worker (lost contact with the run|was told to stop)/);
    second.open();

    const { code, output } = await run.done;
    expect(code, output).toBe(0);
    expect([landed(box), box.read('a.txt')]).toEqual([['a'], 'two\n']);
    expect((await box.task('a')).history).toMatchObject([{ worker: two.name, fault: null }]);
    const saved = /Saved what a worker sent too late\. See it with `git show (\S+)`/.exec(output)?.[1];
    expect(box.git('show', `${saved}:a.txt`)).toBe('one');
    expect(remoteRefs()).toEqual(['refs/heads/main']);
  });

  test('when the coordinator is killed, the agent ends, and the next run goes on from its work', async () => {
    const { box, worker, lines, remoteRefs } = cluster(server().address, { timeout: '6s' });
    const gate = box.gate();
    box.program(
      'script',
      `echo $$ >> $HOME/../agents; [ -e a.txt ] || { echo begun > a.txt; ${gate}; }; echo ended >> a.txt`,
    );
    const one = await worker('one');
    const run = box.spawn('run', '--merge', box.tasks([asks('a')]));
    await gate.reached();
    run.kill('SIGKILL');
    await one.printed('a: The worker lost contact with the run.');
    expect(isGone(lines('agents')[0])).toBe(true);

    await succeeds(box, 'run', '--merge');
    expect([landed(box), box.read('a.txt')]).toEqual([['a'], 'begun\nended\n']);
    expect(remoteRefs()).toEqual(['refs/heads/main']);
  });

  test('a failed check goes back to the agent, and the stage refuses what passes only in the lane', async () => {
    const files = { '.gitignore': 'ignored\n' };
    const settings = { setup: 'echo "setup $MACHINE" >> $HOME/../setups', retry: { integration: 0 } };
    const { box, worker, lines } = cluster(server().address, { files, settings });
    box.program('script', "if grep -q 'says wrong'; then echo right; else echo wrong; fi > a.txt");
    await worker('one');
    const a = asks('a', { verify: 'grep -q right a.txt || { echo "says $(cat a.txt)"; false; }' });
    const b = adds('b', { run: 'touch b.txt ignored', verify: 'cat ignored' });
    const { output } = await box.lanes('run', '--merge', box.tasks([a, b]));

    expect(await tasksOf(box), output).toMatchObject({
      a: { state: 'merged', passes: 2 },
      b: { state: 'failed', reason: 'integration', detail: expect.stringContaining('ignored: No such file') },
    });
    expect(new Set(lines('setups'))).toEqual(new Set(['setup one']));
  });

  test('a job that no worker can do is tried three times, and its task fails with the reason', async () => {
    const { box, worker } = cluster(server().address);
    const one = await worker('one');
    box.write('lanes.yaml', `${box.read('lanes.yaml')}env: { DATABASE: test }\n`);
    const { code, output } = await box.lanes('run', box.tasks([adds('a')]));

    expect(code, output).toBe(1);
    expect(output.match(/The job is sent out again/g)).toHaveLength(2);
    expect((await box.task('a')).detail).toContain(
      `No worker finished the job in 3 tries. The worker ${one.name} failed: The run's \`env\` sets DATABASE, and ${one.cwd}/lanes.yaml does not.`,
    );
    expect((await box.lanes('worker', { cwd: one.cwd })).stderr).toContain(
      'A worker is already running in this clone.',
    );
    expect((await box.lanes('worker')).stderr).toContain('a worker needs a clone of its own');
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
