import { expect, test } from 'vitest';
import { project } from './project.ts';

const reply = (stopReason: string) =>
  JSON.stringify({
    type: 'message_end',
    message: { role: 'assistant', content: [], stopReason, usage: { cost: { total: 0.1 } } },
  });

/** Speaks as Pi does, at ten cents a reply. A task's script calls `think` for each reply but its last. */
function priced(tasks: Record<string, string>) {
  const box = project(Object.fromEntries(Object.entries(tasks).map(([id, does]) => [id, { agent: 'pi', does }])));
  box.program(
    'pi',
    `echo "$LANES_TASK \${LANES_SESSION:-new}" >> "$NOTES/calls"
    echo "{\\"type\\":\\"session\\",\\"id\\":\\"s-$LANES_TASK\\"}"
    think() { echo '${reply('toolUse')}'; }
    . "$NOTES/$LANES_TASK.execute.sh"
    mkdir -p "$LANES_TASK"; echo done > "$LANES_TASK/file"
    echo '${reply('stop')}'`,
  );
  return box;
}

test("lanes that run at once share the run's budget", async () => {
  // Each spends a little more than a third, and then works on until it is cut short.
  const allStarted = `until [ $(grep -c new "$NOTES/calls") = 3 ]; do sleep 0.03; done`;
  const endless = `${allStarted}; think; think; think; think; sleep 600`;
  const box = priced({ a: endless, b: endless, c: endless });
  expect(await box.run('--budget', '1.17')).toMatchObject({ code: 4 });
  const spent = { reason: 'budget', passes: 1, costUsd: 0.4 };
  expect(await box.status()).toMatchObject({ run: { costUsd: 1.2 }, tasks: [spent, spent, spent] });
});

test('a lane that outspends its share goes on in the same pass and conversation', async () => {
  // Its first call ends only when it is cut short.
  const box = priced({ a: '[ -n "$LANES_SESSION" ] || { think; think; think; sleep 600; }' });
  expect(await box.run('--budget', '0.5')).toMatchObject({ code: 0 });
  expect(box.calls('a')).toEqual(['new', 's-a']);
  expect(await box.task('a')).toMatchObject({ state: 'ready', passes: 1, costUsd: 0.4, history: [{ costUsd: 0.4 }] });
});

test('its shares together have one time limit', async () => {
  // No single call lasts as long as the limit.
  const box = priced({ a: 'sleep 0.6; think; think; think; sleep 600' });
  await box.lanes('add', '--file', box.file);
  await box.lanes('edit', 'a', '--timeout', '1s');
  await box.lanes('run', '--budget', '0.5');
  expect(await box.task('a')).toMatchObject({ reason: 'timeout', detail: expect.stringContaining('within 1s') });
});

test('what a call has spent survives kill -9', async () => {
  const box = priced({ a: '[ -n "$LANES_SESSION" ] || { think; think; sleep 600; }' });
  const run = box.spawn('run', box.file, '--budget', '9');
  await box.until(async () => (await box.task('a')).costUsd === 0.2);
  run.kill('SIGKILL');
  await run.done;
  expect(await box.lanes('run')).toMatchObject({ code: 0 });
  expect(await box.status()).toMatchObject({ run: { id: 1, costUsd: 0.3 }, tasks: [{ costUsd: 0.3 }] });
});
