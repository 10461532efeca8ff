import { expect, test } from 'vitest';
import { until } from '../support/until.ts';
import { mounted, numbered } from './board.tsx';

const [ESCAPE, PAGE_UP, LEFT, RIGHT, BACKSPACE] = ['\x1b', '\x1b[5~', '\x1b[D', '\x1b[C', '\x7f'];

const lastRow = (screen: string) => screen.split('\n').at(-1);
const logOf = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}.\n`).join('');

test('the footer offers the keys that apply, and another says why it does not', async () => {
  const { move, press } = await mounted(numbered(3));
  move('t0', 'running');
  move('t1', 'failed', { reason: 'verify' });
  move('t2', 'ready');

  expect(lastRow(await press())).toMatch(
    /^! next for you {2}D review {2}t tell {2}s stop {2}d drop {2}o shell {2}M merge all/,
  );
  expect(await press('m')).toContain('Only a ready lane can be merged.');
  expect(lastRow(await press('!'))).toMatch(/^r retry {2}v verify .* d drop/);
  expect(lastRow(await press('!'))).toMatch(/^m merge/);
});

test('stop and drop ask first, and any answer but y leaves the task alone', async () => {
  const { press, task, endings } = await mounted(numbered(1));
  expect(lastRow(await press('s'))).toBe('Stop t0? Its work is kept. y/n');
  expect(lastRow(await press('\r', 'd'))).toMatch(/^Drop t0\?/);
  await press('q');
  expect([task('t0').status.is, endings]).toEqual(['todo', []]);
  await press('s', 'y');
  await until(() => task('t0').status.is === 'cancelled');
});

test('a question is shown as one, and the same key answers it or tells a running agent', async () => {
  const { move, press, task } = await mounted(numbered(2));
  move('t0', 'running');
  move('t1', 'failed', { reason: 'agent', question: 'Which database?' });
  await press('t', 'Use tabs', '\r');
  await until(() => task('t0').conversation.notes.includes('Use tabs'));
  const screen = await press('!', 't');
  expect(screen).toMatch(/\? asks.*Which database\?/);
  expect(lastRow(screen)).toMatch(/^Answer t1/);
});

test('the selection leaves a task that it has dropped', async () => {
  const { press, task, cockpit } = await mounted(numbered(3));
  await press('j', 'd', 'y');
  await until(() => task('t1').status.is === 'dropped');
  cockpit.refresh();
  expect(cockpit.list.selected?.id).toBe('t0');
  expect(cockpit.list.rows.at(-1)).toMatchObject({ id: 't1', state: 'dropped' });
});

test('the log is followed, stands still while scrolled, and can be searched', async () => {
  const { move, log, press } = await mounted(numbered(1));
  move('t0', 'running', log(logOf(100)));
  expect(await press()).toMatch(/line 100\.[\s\S]*following/);

  const scrolled = await press(PAGE_UP);
  expect(scrolled).not.toContain('line 100.');
  move('t0', 'running', log(logOf(200)));
  expect((await press()).match(/line \d+/g)).toEqual(scrolled.match(/line \d+/g));
  expect(await press('F')).toContain('line 200.');

  expect(await press('/', 'LINE 7', '\r')).toMatch(/line 79\.[\s\S]*match 11 of 11/);
  expect(await press('n')).toMatch(/line 7\.[\s\S]*match 1 of 11/);
  expect(await press('/', '(nothing', '\r')).toContain('no match');
  expect(await press(ESCAPE)).toMatch(/line 200\.[\s\S]*following/);
});

test('a huge log shows its end, and says where the rest is', async () => {
  const { move, log, press } = await mounted(numbered(1));
  move('t0', 'running', log(`${logOf(200_000)}10%\r100%\n`));
  expect(await press()).toMatch(/line 200000\..*\n│ 100% /);
  expect(await press('\r', 'g')).toContain('`lanes logs` prints what came before');
});

test('the filter narrows the list as it is typed, and Esc clears it', async () => {
  const { press } = await mounted(numbered(30));
  expect(await press('f', 'src/2')).toMatch(/1 of 11.*\n.* t2 .*\n.* t20 /);
  expect(await press('9', '\r')).toMatch(/filter: src\/29[\s\S]*▸ t29/);
  expect(await press('f', 'x', '\r')).toContain('No task matches');
  expect(await press(ESCAPE)).toContain('30 of 30');
});

test('the selection stays with its task when rows move, and tabs go round', async () => {
  const { move, press } = await mounted(numbered(4));
  expect(await press('jj')).toContain('▸ t2');
  move('t3', 'running');
  expect(await press(LEFT)).toMatch(/▸ t2[\s\S]*\[Timeline\]/);
  expect(await press(RIGHT)).toContain('[Log]');
});

test('on a small screen the merge queue gets a row of its own, and gives it back', async () => {
  const { move, press } = await mounted(numbered(1), 50, 12);
  move('t0', 'ready');
  expect(await press()).toMatch(/▸ t0 +✓ ready.*\n── Merge queue +1 t0 ─+\n── \[Log\]/);
  move('t0', 'cancelled');
  expect(await press()).toMatch(/▸ t0 +■ cancelled.*\n── \[Log\]/);
});

test('the help lists the keys, hides the lanes from them, and q closes it first', async () => {
  const { cockpit, press, endings } = await mounted(numbered(1));
  expect(await press('?')).toContain('Claim the paths');
  await press('d');
  expect(cockpit.prompt).toBeUndefined();
  await press('?', 'q');
  expect(endings).toEqual([]);
  await press('q', '\x03');
  expect(endings).toEqual(['left', 'interrupted']);
});

test('a refused task is asked for again with what was typed, and a pasted text stays in its field', async () => {
  const { cockpit, press, task } = await mounted(numbered(1));
  await press('a', 't0', '\r', '"my docs/" 漢.md', '\r', 'first line\rdy second', '\r', '\r');
  await until(() => cockpit.prompt);
  expect(await press()).toMatch(/t0 is already on the board[\s\S]*id: t0/);

  await press(BACKSPACE, LEFT, 'no', '\r', '\r', '\r', '\r');
  await until(() => cockpit.prompt);
  expect(task('not').spec).toMatchObject({ paths: ['my docs/', '漢.md'], prompt: 'first line dy second' });
  expect(lastRow(await press())).toBe('Run not now? y/n');
});
