import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { project } from './project.ts';

const STUBBORN = `(trap '' TERM INT HUP; exec sleep 600) &
(setsid sh -c "trap '' TERM; sleep 600" > /dev/null 2>&1 &)
touch "$NOTES/$LANES_TASK.started"; sleep 600`;

test('stop, a time-out and Ctrl-C leave no process of a lane', async () => {
  const box = project({
    stopped: { does: STUBBORN },
    late: { does: STUBBORN, timeout: '1s' },
    check: { verify: STUBBORN },
  });
  const run = box.spawn('run', box.file);
  await box.until(() => box.hasNote('stopped.started') && box.hasNote('check.started'), 'the lanes to start');
  expect(await box.lanes('stop', 'stopped')).toMatchObject({ code: 0 });
  await run.printed('late: failed');
  run.interrupt();

  expect(await run.done).toMatchObject({ code: 130 });
  expect(box.leftovers()).toEqual([]);
  expect(await box.byId()).toMatchObject({
    stopped: { state: 'cancelled' },
    late: { reason: 'timeout' },
    check: { state: 'todo' },
  });
});

test('a flood of output with a 50 MB line fits a small heap, a capped log and a small prompt', async () => {
  const flood = `echo first; head -c 50000000 /dev/zero | tr '\\0' x; echo; yes $(seq 300) | head -c 150000000; echo last; exit 1`;
  const box = project({ a: { does: `if [ $CALL = 1 ]; then ${flood}; fi; work` } });
  expect(await box.lanes('run', box.file, { env: { NODE_OPTIONS: '--max-old-space-size=96' } })).toMatchObject({
    code: 0,
  });
  const [{ log }] = (await box.task('a')).history;
  expect(statSync(log).size).toBeLessThan(9_000_000);
  expect(box.read(log).startsWith('first\n') && box.read(log).endsWith('last\n')).toBe(true);
  expect(box.prompt('a', 2).length).toBeLessThan(10_000);
});

test('escapes and shell syntax stay text', async () => {
  const escapes = `printf '\\033]0;title\\007\\033[2Jplain\\n'`;
  const prompt = '/clear -x $(touch "$NOTES/ran") `touch "$NOTES/ran"`';
  const does = `${escapes}; work; echo x > "$(printf 'stray\\033[31m')"`;
  const box = project({
    a: { title: 'A \u001b[2Jtitle', prompt, does, passes: 1 },
    b: { verify: `${escapes}; false`, passes: 1 },
  });
  const views = [['show', 'a'], ['show', 'b'], ['logs', 'a'], ['report'], ['report', '--markdown']];
  const outputs = [await box.run(), ...(await Promise.all(views.map((words) => box.lanes(...words))))];
  for (const { output } of outputs) {
    expect(output).toContain('plain');
    expect(output).not.toMatch(/(?!\n)\p{Cc}/u);
  }
  expect(box.prompt('a', 1)).toMatch(/^\w/);
  expect(box.prompt('a', 1)).toContain(prompt);
  expect(box.hasNote('ran')).toBe(false);
});

test('lanes that run at once get ports of their own', async () => {
  const verify = 'echo $LANES_PORT >> "$NOTES/ports"; until [ $(wc -l < "$NOTES/ports") = 3 ]; do sleep 0.05; done';
  const box = project({ a: {}, b: {}, c: {} }, { settings: { verify } });
  expect(await box.run()).toMatchObject({ code: 0 });
  const ports = box
    .lines('ports')
    .flatMap((first) => Array.from({ length: 10 }, (_, offset) => Number(first) + offset));
  expect(new Set(ports).size).toBe(30);
});

test('the machine is kept awake while lanes run, and not while the run waits for a person or after a kill', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  const awake = `${box.dir}/awake`;
  for (const name of ['systemd-inhibit', 'caffeinate']) box.program(name, `: > ${awake}; cat; rm ${awake}`);
  const [first, second] = [box.gate('first'), box.gate('second')];
  const tasks = box.tasks([
    { id: 'a', paths: 'a.txt', run: `${first}; echo a > a.txt` },
    { id: 'b', paths: 'a.txt', run: `${second}` },
  ]);
  expect(await box.lanes('run', tasks, '--detach')).toMatchObject({ code: 0 });
  await box.until(() => first.wasReached() && box.exists(awake));
  first.open();
  await box.until(() => !box.exists(awake));

  expect(await box.lanes('merge', 'a')).toMatchObject({ code: 0 });
  await box.until(() => second.wasReached() && box.exists(awake));
  process.kill((await box.status()).run.pid, 'SIGKILL');
  await box.until(() => !box.exists(awake));
});
