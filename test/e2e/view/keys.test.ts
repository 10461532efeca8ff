import { expect, test } from 'vitest';
import { sandbox, until } from '../../support/sandbox.ts';
import { inTerminal } from './terminal.ts';

test('a task is added, run, retried with a note and merged from the view', async () => {
  const box = sandbox();
  const command = box.agent('if grep -q "be tidy"; then echo tidy > out.txt; else echo messy > out.txt; fi');
  box.settings({ verify: 'grep tidy out.txt', passes: 1, notify: 'desktop', agent: 'a', agents: { a: { command } } });
  for (const notifier of ['notify-send', 'osascript']) box.program(notifier, 'echo "$@" >> "$HOME/notified"');
  const view = inTerminal(box, ['watch']);
  await view.shows('The board is empty');

  view.press('a');
  for (const [asked, answer] of [
    ['id:', 'job'],
    ['paths:', 'out.txt'],
    ['prompt:', 'Write it'],
    ['check:', ''],
  ] as const) {
    await view.shows(asked);
    view.enter(answer);
  }
  await view.shows('Run job now?');
  view.press('y');
  await view.shows(/job +✗ failed +verify/, '1 needs you');
  await until(() => box.read(`${box.home}/notified`).includes('job is failed'));

  view.press('r');
  await view.shows('Retry job with a note');
  view.enter('be tidy');
  await view.shows(/job +✓ ready/, /Merge queue +1 job/);
  view.press('2');
  await view.shows('[Diff]', '+tidy');
  view.press('m');
  await view.shows('Landed job.', '1/1 landed');
  expect(box.git('show', 'main:out.txt')).toBe('tidy');
  expect(view.written()).not.toContain('\x07');
});

test('width, pause, claim, shell, stop and drop act on a live run', async () => {
  const box = sandbox({ settings: { verify: 'true', parallel: 1, limits: { machine: 2 } } });
  const gate = box.gate();
  const tasks = ['one', 'two'].map((id) => ({ id, paths: `${id}.txt`, run: `echo x > ${id}.extra; ${gate}` }));
  await box.lanes('run', box.tasks(tasks), '--detach');
  const view = inTerminal(box, ['watch']);
  await view.shows('outside its paths: one.extra', /two .*waits for a free slot/);

  view.press('c');
  await view.shows('one may now touch one.extra');
  view.press('p', '+', '+');
  await view.shows('paused', 'width 2', 'limits.machine in lanes.yaml keeps the width at 2', /two +○ todo/);
  view.press('p');
  await view.shows(/two +● running/);

  view.press('o');
  await view.shows('A shell in the lane one');
  view.enter('echo "in $LANES_TASK:" *.extra');
  await view.shows('in one: one.extra');
  view.enter('exit');
  await view.shows('[Log]');

  view.press('s');
  await view.shows('Stop one?');
  view.press('n', 'j', 's');
  await view.shows('Stop two?');
  view.press('y');
  await view.shows(/two +■ cancelled/, /one +● running/);
  view.press('d');
  await view.shows('Drop two?');
  view.press('y');
  await view.shows(/two +- dropped/);
  expect((await box.status()).tasks).toMatchObject([
    { state: 'running', paths: ['one.txt', 'one.extra'] },
    { state: 'dropped' },
  ]);
});

test('navigation runs no check; q waits for a merge, and Ctrl-C stops it and leaves the lane ready', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  await box.lanes('run', box.tasks([{ id: 'job', paths: 'job.txt', run: 'echo done > job.txt' }]));
  const gate = box.gate();
  box.settings({ verify: `${gate}` });

  const stopped = inTerminal(box, ['watch']);
  await stopped.shows(/job +✓ ready/);
  stopped.press('2', '3', '4', '5', '6', '7');
  await stopped.shows('[Timeline]');
  expect(gate.wasReached()).toBe(false);
  stopped.press('m');
  await gate.reached();
  await stopped.shows('1 job (verifying');
  stopped.press('C-c');
  expect(await stopped.ended()).toMatchObject({ code: 0, isRestored: true });
  expect(await box.task('job')).toMatchObject({ state: 'ready', phase: null });

  const left = inTerminal(box, ['watch']);
  await left.shows(/job +✓ ready/);
  left.press('m', 'q');
  await left.shows('Merging job… Ctrl-C stops that');
  gate.open();
  expect((await left.ended()).text).toContain('Landed job.');
  expect(box.git('show', 'main:job.txt')).toBe('done');
});

test('a lane whose merge was killed elsewhere is offered again', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  await box.lanes('run', box.tasks([{ id: 'job', paths: 'job.txt', run: 'echo done > job.txt' }]));
  box.settings({ verify: `${box.gate()}` });
  const merge = box.spawn('merge', 'job');
  const view = inTerminal(box, ['watch']);
  await view.shows('1 job (verifying');
  merge.kill('SIGKILL');
  await view.shows('1 needs you', 'm merge');
  expect(view.screen()).not.toContain('verifying');
});
