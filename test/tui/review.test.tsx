import stringWidth from 'string-width';
import { expect, onTestFinished, test, vi } from 'vitest';
import { changedWords } from '../../src/tui/review/changed-words.ts';
import { editorCommand } from '../../src/tui/review/editor.ts';
import { mounted, numbered } from './board.tsx';

const ESCAPE = '\x1b';
const numbers = (count: number) => Array.from({ length: count }, (_, index) => `const n${index + 1} = 1;\n`).join('');
const BEFORE = {
  'src/a.ts': numbers(40),
  'src/b.ts': numbers(3),
  'test/old.test.ts': 'x\n',
  'test/off.test.ts': 'off\n',
  'test/a.test.ts': "it('a')\n",
};
const EDITED = numbers(40).replace('n5 = 1', 'n5 = 2').replace('n30 = 1', 'n30 = 3');

/** Opens the review screen on a lane that has made this change. */
async function reviewing(
  files: object,
  { columns = 120, rows = 40, state = 'ready', settings = {}, pass = undefined } = {},
) {
  const tasks = [{ id: 'a', paths: ['src/', 'test/', 'ci.yml', '.gitattributes'], prompt: 'Raise the numbers' }];
  const view = await mounted(tasks, columns, rows, settings);
  view.box.commit('Before', { ...BEFORE, '.gitattributes': 'src/api.ts linguist-generated\n' });
  view.move('a', state, { position: view.change(files), pass });
  await view.press('D');
  return { ...view, first: await view.shows(/\d+ files?, \+/) };
}

/** The text of the hunks' row that has the cursor. */
const atCursor = (screen: string) => /│ ▸([^│\n]*)│$/m.exec(screen)?.[1].trim().replace(/ +/g, ' ');
const listed = (screen: string) => [...screen.matchAll(/^│ [▸ ]([! ][A-Z] \S+)/gm)].map(([, file]) => file.trim());

test('what needs an eye comes first, and what tools write comes last and folded', async () => {
  const files = {
    'src/a.ts': EDITED,
    'src/api.ts': 'generated text\n',
    'src/b.ts': 'by the agent\n',
    'src/nul.ts': 'evil\0\n',
    'src/yarn.lock': 'locked text\n',
    '.gitattributes': 'src/b.ts linguist-generated -diff\n',
    'ci.yml': 'on: never\n',
    'stray.txt': 'stray\n',
    'test/a.test.ts': "it.skip('a')\n",
    'test/old.test.ts': null,
    'test/off.test.ts': null,
    'test/off.test.ts.bak': 'off\n',
  };
  const checks = [{ command: 'npm test', exitCode: 0, tree: 'abc', flaky: true }];
  const { first, press, shows } = await reviewing(files, {
    rows: 70,
    settings: { protect: ['ci.yml'] },
    pass: { checks },
  });

  expect(listed(first).join()).toBe(
    '!A ci.yml,!A src/nul.ts,!A stray.txt,!M test/a.test.ts,!R test/off.test.ts.bak,!D test/old.test.ts,M .gitattributes,M src/a.ts,M src/b.ts,A src/api.ts,A src/yarn.lock',
  );
  expect(first).toMatch(
    /Flaky: npm test.*6 need an eye.*! protected.*binary.*! outside its paths.*1 test skipped.*test file deleted/s,
  );
  expect(first).toMatch(/\+by the agent.*generated: z unfolds it.*lockfile: z unfolds it/s);
  expect(first).not.toMatch(/generated text|locked text/);

  await press(']', 'z');
  await shows(/\+evil<U\+0000>/);
  await press('G', 'z');
  await shows(/\+locked text/);
});

test('the keys move by line, hunk, file and match, and come back to the same line from the other tabs', async () => {
  const { first, press } = await reviewing(
    { 'src/a.ts': EDITED, 'src/b.ts': 'b\n', 'src/go.sum': 'n30 v1\n' },
    { rows: 20 },
  );
  expect(first).toMatch(/src\/a.ts +\+2 -2 │/);
  const after = async (...keys: string[]) => atCursor(await press(...keys));

  expect(await after('j')).toBe('5 +const n5 = 2;');
  expect(await after('j')).toBe('6 6 const n6 = 1;');
  expect(await after('.')).toBe('30 -const n30 = 1;');
  expect(await press()).toContain('file 1 of 3, hunk 2 of 2');
  expect(await after('.')).toBe('1 -const n1 = 1;');
  expect(await after(',', ',')).toBe('5 -const n5 = 1;');
  expect(await after(']')).toMatch(/^── src\/b.ts/);
  expect(await after('[')).toMatch(/^── src\/a.ts/);

  expect(await after('/', 'N30', '\r', 'n')).toBe('30 +const n30 = 3;');
  expect(await after('n')).toBe('1 +n30 v1');
  expect(await after('n')).toBe('30 -const n30 = 1;');
  expect(await after('N')).toBe('1 +n30 v1');
  expect(await press('/', '(none', '\r')).toContain('no match');

  expect(await press(ESCAPE, 'i')).toMatch(/Raise the numbers.*No agent has reviewed it/s);
  expect(await after('3', '2')).toBe('1 +n30 v1');
});

test('at every size the screen is full, the panes stack when it is narrow, and controls show as text', async () => {
  const hostile = '\x1b]0;owned\x07\x1b[2J\u202e漢字\u200b\t';
  const name = `src/${'long/'.repeat(12)}\x1b[31m\u202e.ts`;
  const { screen, styled, cockpit } = await reviewing({
    [name]: `${hostile.repeat(9)}\r\n`.repeat(30),
    'src/b.ts': 'b\n',
  });
  cockpit.review?.pane.nextFile(1);
  for (const [columns, rows] of [
    [30, 9],
    [50, 12],
    [80, 24],
    [109, 30],
    [200, 50],
  ] as const) {
    const lines = screen(columns, rows).split('\n');
    expect(lines).toHaveLength(rows - 1);
    expect(lines.filter((line) => stringWidth(line) >= columns)).toEqual([]);
    expect(lines.filter((line) => line.startsWith('│') && stringWidth(line) !== columns - 1)).toEqual([]);
    expect(styled(columns, rows).replace(/\p{Cc}\[[\d;]+m|\n/gu, '')).not.toMatch(/\p{Cc}|\p{Cf}/u);
  }
  expect(screen(200, 50)).toMatch(
    /<U\+202E>.ts +\+30 │.*<U\+001B>\]0;owned<U\+0007><U\+001B>\[2J<U\+202E>漢字<U\+200B>.*\^M/s,
  );
  expect(screen(80, 24)).toMatch(/<U\+202E>.ts +\+30 │\n│ ─+ │\n/);
});

test('a comment stays under its line, can be changed and removed, and holds up a merge', async () => {
  const { press, task } = await reviewing({ 'src/a.ts': EDITED });
  expect(await press('C', 'Keep this', '\r')).toMatch(/-const n5 = 1;.*\n.*✎ Keep this.*1 comment unsent/s);
  await press('C', ' one', '\r', '.', 'j', 'C', 'Why?', '\r', '[', 'C', 'Split it', '\r', 'C', 'x', ESCAPE);
  expect(task('a').comments).toEqual([
    { path: 'src/a.ts', line: { number: 5, code: 'const n5 = 1;', isRemoved: true }, text: 'Keep this one' },
    { path: 'src/a.ts', line: { number: 30, code: 'const n30 = 3;', isRemoved: false }, text: 'Why?' },
    { path: 'src/a.ts', line: null, text: 'Split it' },
  ]);
  expect(await press('C', '\x15', '\r', 'm')).toContain('Merge a despite 2 unsent comments?');
});

test('a diff stands still while it is read, and only what was on the screen is marked as read', async () => {
  const { press, shows, move, change } = await reviewing({ 'src/a.ts': EDITED }, { state: 'running' });
  await press('j', 'C', 'Why 2?', '\r');
  move('a', 'ready', { position: change({ 'src/a.ts': EDITED.replace('n5 = 2', 'n5 = 9') }) });
  expect(await shows(/It has changed: F/)).toContain('n5 = 2');
  expect(await press('m')).toContain('a has changed while you read');
  await press('i', 'm', 'y');
  await shows(/a did not land. The diff that you saw/);

  await press('x');
  const unread = await shows(/Since you read it: 1 file, \+1 -1/);
  expect(unread).toMatch(/✎ src\/a.ts:5: Why 2\?.*-const n5 = 2;.*\+const n5 = 9;/s);
  expect(unread).not.toContain('n30');
  await press('x');
  await shows(/You have read all of it/);
  await press('u');
  await shows(/n30 = 3/);
});

test('a lane that has come to rest changes on the screen only when asked, and says where', async () => {
  const { press, shows, move, change, board, task } = await reviewing({ 'src/a.ts': EDITED, 'src/b.ts': 'b\n' });
  board.dispatch(task('a').key, { type: 'retry', note: 'More' });
  move('a', 'ready', { position: change({ 'src/a.ts': EDITED, 'src/b.ts': 'newer\n' }) });
  expect(await shows(/It has changed: F/)).not.toMatch(/newer|Edited/);
  expect(await press('j', '/', 'newer', '\r')).toContain('no match');
  await press('F');
  expect(atCursor(await shows(/Changed: src\/b.ts/))).toBe('1 +newer');
});

test('a held key lands only the lane that was read', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const { press, shows, move, change, controls, task } = await mounted(numbered(2));
  for (const id of ['0', '1']) move(`t${id}`, 'ready', { position: change({ [`src/${id}/a`]: `text ${id}\n` }) });
  await press('D');
  await shows(/text 0/);
  await press('m');
  await shows(/text 1/);
  expect(await press('m')).toContain('That key came twice');
  await controls.operations.settled();
  expect(task('t1').status.is).toBe('ready');
});

test('changed words are marked in the lines that belong together, and in no others', () => {
  const lines = [
    '-let total = sum(a, b);',
    '-gone',
    '+// A remark',
    '+const total = sum(a, c);',
    ' same',
    '+let total = 1;',
  ];
  const parsed = lines.map((line) => ({ sign: line[0], text: line.slice(1) }));
  const marks = changedWords(parsed);
  const words = parsed.map((line) => marks.get(line)?.map(([from, to]) => line.text.slice(from, to)));
  expect(words).toEqual([['let', 'b'], undefined, undefined, ['const', 'c'], undefined, undefined]);
});

test.each([
  ['nvim', ['+7', './-a b']],
  ['"/opt/my apps/code" --wait', ['--goto', './-a b:7']],
  ['hx', ['./-a b:7']],
])('%s gets the line in the form that it knows', (editor, words) => {
  vi.stubEnv('EDITOR', editor);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(editorCommand('-a b', 7).slice(4)).toEqual(words);
});
