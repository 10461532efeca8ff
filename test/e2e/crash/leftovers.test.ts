import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../../support/sandbox.ts';
import { agentTask, commandTask, scene } from './scene.ts';

/** A run whose one agent has written a file and started a grandchild, and now waits at a gate. */
async function runInProgress({ grandchild = 'sleep 600', afterGate = '', flags = [] as string[] } = {}) {
  const box = scene();
  const gate = box.gate();
  const agent = box.agent(`mkdir -p work/a; echo half > work/a/half-$$; echo work/a/half-$$ >> "$LEDGER"
    exec > /dev/null 2>&1
    [ -e ../started ] || { touch ../started; (${grandchild}) & }
    ${gate}
    ${afterGate.replace('lanes', box.lanesCommand)}
    touch work/a/done`);
  box.settings({ agent: 'slow', agents: { slow: { command: agent } }, verify: 'sh check.sh' });
  const tasks = [agentTask('a')];
  const run = box.spawn('run', '--merge', ...flags, box.tasks(tasks));
  await gate.reached();
  const crash = async () => {
    run.kill('SIGKILL');
    await run.done;
  };
  return { box, gate, tasks, crash };
}

test('status after a crash ends what was left, even if it ignores SIGTERM, and keeps the work', async () => {
  const { box, gate, tasks, crash } = await runInProgress({
    grandchild: 'trap "" TERM; exec sleep 600',
    flags: ['--max-passes', '1'],
  });
  await crash();
  expect(box.leftovers().length).toBeGreaterThan(1);

  expect((await box.status()).tasks).toMatchObject([{ state: 'todo', passes: 0 }]);
  box.assertSound();
  expect(box.git('show', `lanes/a:${box.ledger()[0]}`)).toBe('half');
  expect(JSON.parse(box.read('.git/lanes/runs/1/status.json'))).toMatchObject({ status: 'interrupted' });

  // It is the same run, and the pass that was cut off has not used up its limit.
  gate.open();
  expect(await box.lanes('run')).toMatchObject({ code: 0, stdout: expect.stringContaining('Run 1 ended') });
  box.assertLandedOnce(tasks);
});

test('a second run that follows the first takes over when it dies', async () => {
  const { box, gate, tasks, crash } = await runInProgress();
  const second = box.spawn('run', '--merge');
  await second.printed(/./);
  await crash();
  await until(() => box.ledger().length === 2);
  gate.open();
  expect(await second.done).toMatchObject({ code: 0 });
  box.assertLandedOnce(tasks);
  box.assertSound();
});

test('commands that recover at the same time do it once', async () => {
  const { box, crash } = await runInProgress({ grandchild: 'trap "" TERM; exec sleep 600' });
  await crash();
  const seen = await Promise.all([box.status(), box.status(), box.status()]);
  expect(seen.map(({ tasks }) => tasks[0].state)).toEqual(['todo', 'todo', 'todo']);
  expect(box.lines('log', '--format=%s', 'main..lanes/a')).toEqual(['a: interrupted']);
  box.assertSound();
});

test('a leftover agent that calls lanes itself is still ended by the next command', async () => {
  const { box, gate, crash } = await runInProgress({ afterGate: 'lanes status; touch ../asked; sleep 600' });
  await crash();
  gate.open();
  await until(() => box.exists(join(box.dir, 'repo.lanes/asked')));
  expect((await box.status()).tasks).toMatchObject([{ state: 'todo' }]);
  box.assertSound();
});

test('a command that was cut off starts clean, and what it had done is saved', async () => {
  const box = scene();
  const tasks = [commandTask('a')];
  const run = box.spawn('run', '--merge', box.tasks(tasks), { env: { PAUSE: '600' } });
  await until(() => box.read(join(box.dir, 'repo.lanes/lane-1/counter')));
  run.kill('SIGKILL');
  await run.done;
  expect(await box.lanes('run')).toMatchObject({ code: 0 });
  box.assertLandedOnce(tasks);
  const refs = box.lines('for-each-ref', '--format=%(refname)', 'refs/lanes/');
  expect(refs.map((ref) => box.git('show', `${ref}:counter`))).toContain('begin a');
});
