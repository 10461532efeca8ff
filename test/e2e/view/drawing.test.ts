import { expect, test } from 'vitest';
import { sandbox, until } from '../../support/sandbox.ts';
import { inTerminal } from './terminal.ts';

/** Makes control sequences readable, both for the patterns below and in a failure's message. */
const readable = (bytes: string) => bytes.replaceAll('\x1b', 'ESC');

/** Erasing the screen or a part of it, erasing a whole row, resetting the terminal, and switching screens. */
const CLEARING = /ESC\[\d?J|ESC\[2K|ESCc|ESC\[\?1049/;

async function idleBoard() {
  const box = sandbox({ settings: { verify: 'true' } });
  await box.lanes('add', 'job', '--paths', 'job.txt', '--prompt', 'Write it');
  return box;
}

test('the screen is never cleared between frames, and rows that did not change are not written again', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  const [start, hold] = [box.gate('start'), box.gate('hold')];
  const file = box.tasks([
    { id: 'noisy', paths: 'a.txt', run: `echo ready; ${start}; seq -f 'line %g.' 300; ${hold}` },
    { id: 'later', paths: 'a.txt', run: 'true' },
  ]);
  await box.lanes('run', file, '--detach');
  const view = inTerminal(box, ['watch']);
  await view.shows(/^│ ready/m, /later .*waits for/);
  await until(() => view.written().includes('waits for'));
  const firstFrames = view.written().length;
  const since = () => readable(view.written().slice(firstFrames));

  start.open();
  await view.shows('line 300.');
  await until(() => since().includes('line 300.'));
  expect(since()).not.toContain('waits for');

  for (const [key, shown] of [
    ['m', 'Only a ready lane'],
    ['Enter', /^ Laneway .*\n╭─ \[Log\]/],
    ['?', 'This help'],
    ['Escape', 'line 300.'],
    ['Enter', 'waits for'],
    ['7', '[Timeline]'],
  ] as const) {
    view.press(key);
    await view.shows(shown);
  }
  await until(() => since().includes('[Timeline]'));
  expect(since()).not.toMatch(CLEARING);
  // Every update has landed on its own row, so the frame is whole and has not drifted.
  await view.shows(/^ Laneway .*\n╭.*╮\n(│.*│\n){2}╰─+╯\n╭.*╮\n(│.*│\n){21}╰─+╯\n.*q quit\n\n$/);
});

test('Ctrl-L repairs a screen that another program wrote on, and the keys still work', async () => {
  const view = inTerminal(await idleBoard(), ['watch']);
  await view.shows('Write it');
  view.scribble('noise\r\n'.repeat(40));
  await until(() => !view.screen().includes('Laneway'));
  view.press('C-l');
  expect(await view.shows(/^ Laneway/, 'q quit')).not.toContain('noise');
  view.press('q');
  expect(await view.ended()).toMatchObject({ code: 0, isRestored: true });
});

test('CI does not turn colours off, NO_COLOR keeps the selection marked, and a shell gets both as they were', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  await box.lanes('run', box.tasks([{ id: 'job', paths: 'job.txt', run: 'echo done > job.txt' }]));
  const plain = inTerminal(box, ['watch'], { env: { NO_COLOR: '1' } });
  await until(() => plain.written().includes('quit'));
  expect(readable(plain.written())).toMatch(/ESC\[7m(ESC\[1m)? job /);
  expect(readable(plain.written())).not.toMatch(/ESC\[3\dm/);

  const view = inTerminal(box, ['watch'], { env: { CI: 'yes' } });
  await until(() => view.written().includes('\x1b[32m✓ ready'));
  view.press('o');
  await view.shows('A shell in the lane job');
  view.enter('echo "[$CI|$FORCE_COLOR]"');
  await view.shows('[yes|]');
});
