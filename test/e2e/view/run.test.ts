import { expect, test } from 'vitest';
import { sandbox, until } from '../../support/sandbox.ts';
import { inTerminal } from './terminal.ts';

function gatedLane(settings = {}) {
  const box = sandbox({ settings: { verify: 'true', ...settings } });
  const gate = box.gate();
  const file = box.tasks([{ id: 'slow', paths: 'slow.txt', run: `echo begun > slow.txt; echo working hard; ${gate}` }]);
  return { box, gate, file };
}

test('q leaves the run going, Ctrl-C in watch only leaves, and Ctrl-C in run stops it', async () => {
  const { box, file } = gatedLane();
  const run = inTerminal(box, ['run', file], { env: { CI: 'true' } });
  await run.shows(/slow +● running +agent/, /^│ working hard/m);
  run.press('q');
  const left = await run.ended();
  expect(left).toMatchObject({ code: 0, isRestored: true });
  expect(left.text).toMatch(/Pre-flight[\s\S]*The run goes on/);

  const watch = inTerminal(box, ['watch']);
  await watch.shows('working hard');
  watch.press('C-c');
  expect(await watch.ended()).toMatchObject({ code: 0, isRestored: true });
  expect((await box.status()).run.status).toBe('running');

  const again = inTerminal(box, ['run']);
  await again.shows('working hard');
  again.press('C-c');
  expect(await again.ended()).toMatchObject({ code: 130, isRestored: true });
  expect(await box.task('slow')).toMatchObject({ state: 'todo' });
});

test('the run outlives its terminal, and a signal to watch restores the terminal', async () => {
  const { box, gate, file } = gatedLane();
  const run = inTerminal(box, ['run', file, '--merge']);
  await run.shows('working hard');
  const pid = run.pid();
  run.close();
  await until(() => box.leftovers().every((left) => left.pid !== pid));

  const watch = inTerminal(box, ['watch']);
  await watch.shows(/slow +● running/);
  gate.open();
  await watch.shows('1/1 landed', 'run ended');
  process.kill(watch.pid(), 'SIGTERM');
  expect(await watch.ended()).toMatchObject({ isRestored: true });
});

test("run replaces a supervisor that dies, and closes with the report and the run's exit code", async () => {
  const { box, gate, file } = gatedLane({ verify: 'false' });
  const run = inTerminal(box, ['run', file]);
  await run.shows('working hard');
  process.kill((await box.status()).run.pid, 'SIGKILL');
  await run.shows('The supervisor died', 'Another has taken over', /slow +● running/);
  gate.open();
  const { code, text, isRestored } = await run.ended();
  expect({ code, isRestored }).toEqual({ code: 1, isRestored: true });
  expect(text).toMatch(/lanes retry slow[\s\S]*1 failed/);
  await until(() => run.written().includes('\x07'), 'the bell');
});

test('a trespass shows while the agent runs, escapes never reach the terminal, and resizes are followed', async () => {
  const box = sandbox({ settings: { verify: 'true', notify: 'off' } });
  const [stray, hold] = [box.gate('stray'), box.gate('hold')];
  const noise = String.raw`printf '\033]0;owned\007\033[2J\033[41mloud\033[0m 漢字\n'`;
  const run = inTerminal(box, [
    'run',
    box.tasks([
      { id: 'wild', paths: 'wild.txt', run: `${noise}; ${stray}; echo x > held.txt; ${hold}` },
      { id: 'owner', paths: 'held.txt', run: `${hold}` },
      { id: 'later', paths: '*.txt', run: 'true' },
    ]),
  ]);
  await run.shows(/^│ loud 漢字/m, /later .*waits for .*wild on wild.txt/);
  stray.open();
  await run.shows(/wild +● running +agent.*outside its paths: held.txt \(held by owner\)/);
  run.press('c');
  await run.shows(/^! .*owner/m);
  for (const sequence of ['\x1b]', '\x1b[2J', '\x1b[41m', '\x07']) expect(run.written()).not.toContain(sequence);

  run.press('Escape');
  for (const [columns, rows] of [
    [50, 12],
    [250, 70],
    [80, 24],
  ] as const) {
    run.resize(columns, rows);
    await until(() => run.screen().split('\n')[rows - 2]?.length === columns - 1);
    await run.shows('held.txt (held by owner)', 'loud 漢字', /q quit\n\n$/);
  }
  // This sequence would erase the user's scrollback.
  expect(run.written()).not.toContain('\x1b[3J');
});

test('a lane commits 200 times under the open view with no lock error', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  const gate = box.gate();
  const commits = 'for n in $(seq 200); do echo $n > busy.txt; git add busy.txt && git commit -qm $n || exit 1; done';
  const file = box.tasks([{ id: 'busy', paths: 'busy.txt', run: `echo begun > busy.txt; ${gate}; ${commits}` }]);
  const run = inTerminal(box, ['run', file]);
  await run.shows(/busy +● running/);
  run.press('Tab');
  await run.shows('+begun');
  gate.open();
  expect(await box.lanes('wait')).toMatchObject({ code: 0 });
  expect(box.git('rev-list', '--count', 'main..lanes/busy')).toBe('200');
});
