import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../../support/sandbox.ts';
import { describeWithTemporal } from '../../support/temporal.ts';
import { landed, succeeds } from '../merge/helpers.ts';
import { asks, cluster, isGone } from './cluster.ts';

/** Three tests wait this long. With much less, a busy machine would lose healthy workers too. */
const TIMEOUT = '16s';

describeWithTemporal('when something dies', (server) => {
  test('when one of two workers is killed in a pass, its agent ends and every task lands exactly once', async () => {
    const { box, worker, lines, remoteRefs } = cluster(server().address, {
      timeout: TIMEOUT,
      settings: { parallel: 4 },
    });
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

  test('a suspended worker loses its agent and its lease, and what it sends later does not land', async () => {
    const { box, worker, lines, remoteRefs } = cluster(server().address, { timeout: TIMEOUT });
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
    await one.printed(/a: The worker \S+ (lost contact with the run|was told to stop)/);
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
    const { box, worker, lines, remoteRefs } = cluster(server().address, { timeout: TIMEOUT });
    const gate = box.gate();
    box.program(
      'script',
      `echo $$ >> $HOME/../agents; [ -e a.txt ] || { echo begun > a.txt; ${gate}; }; echo ended >> a.txt`,
    );
    const one = await worker('one');
    const run = box.spawn('run', '--merge', box.tasks([asks('a')]));
    await gate.reached();
    run.kill('SIGKILL');
    await one.printed(`a: The worker ${one.name} lost contact with the run.`);
    expect(isGone(lines('agents')[0])).toBe(true);

    await succeeds(box, 'run', '--merge');
    expect([landed(box), box.read('a.txt')]).toEqual([['a'], 'begun\nended\n']);
    expect(remoteRefs()).toEqual(['refs/heads/main']);
  });

  test('a pass that is lost three times fails its task, and keeps its work', async () => {
    const { box, worker, lines } = cluster(server().address);
    box.program('script', 'echo more >> a.txt; echo $MACHINE >> $HOME/../calls; sleep 100');
    const workers = await Promise.all(['one', 'two', 'three'].map((name) => worker(name)));
    const run = box.spawn('run', box.tasks([asks('a')]));
    for (const call of [0, 1, 2]) {
      const machine = await until(() => lines('calls')[call]);
      workers.find((each) => each.machine === machine).interrupt();
    }
    expect((await run.done).code).toBe(1);
    const { detail, worktree, passes } = await box.task('a');
    expect(detail).toMatch(/^No worker finished the job in 3 tries\. The worker \S+ was told to stop\./);
    expect([passes, box.read(join(worktree, 'a.txt'))]).toEqual([0, 'more\nmore\nmore\n']);
  });

  test('an outage of the remote costs no pass', async () => {
    const { box, worker, lines } = cluster(server().address);
    const gate = box.gate();
    box.program('script', `echo $LANES_TASK | tee -a $HOME/../calls > $LANES_TASK.txt; ${gate}`);
    await worker('one');
    const run = box.spawn('run', box.tasks([asks('a')]));
    await gate.reached();
    const [remote, away] = [join(box.dir, 'remote.git'), join(box.dir, 'away.git')];
    renameSync(remote, away);
    gate.open();
    await succeeds(box, 'add', '--file', box.tasks([asks('b')]));
    await run.printed(/The remote origin cannot be reached.*The run waits/);
    renameSync(away, remote);

    const { code, output } = await run.done;
    expect([code, lines('calls')], output).toEqual([0, ['a', 'b']]);
  });
});
