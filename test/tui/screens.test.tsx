import stringWidth from 'string-width';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { requestRun } from '../../src/engine/run/request.ts';
import { updateRun } from '../../src/store/runs.ts';
import { confirm, field } from '../../src/tui/input/prompt.ts';
import { TABS } from '../../src/tui/model/tabs.ts';
import { cockpitWith, numbered } from './board.tsx';

// Ink styles text only for a terminal, and decides that as it loads.
vi.hoisted(() => vi.stubEnv('NO_COLOR', undefined).stubEnv('FORCE_COLOR', '1'));

// The screens show clocks, whose width moves the text around them.
beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'] }));
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const HOSTILE = '\x1b]0;owned\x07\x1b]8;;https://owned.invalid\x07\x1b[2J\x9b31m\u202e漢字 👩‍👩‍👧 e\u0301\u200b\t';

async function busy() {
  const view = await cockpitWith(
    [
      { id: 'login', paths: 'src/auth/' },
      { id: 'stray', paths: 'src/stray.ts' },
      { id: 'broken', paths: 'src/broken.ts' },
      { id: 'first', paths: 'a.md' },
      { id: 'second', paths: 'b.md' },
      { id: 'later', paths: 'src/auth/a.ts' },
    ],
    { parallel: 8, limits: { provider: 4 }, budget: 20 },
  );
  const { board, move } = view;
  board.transact(() => requestRun(view.project, board.tasks(), { only: null, merge: false, allowUnverified: false }));
  updateRun(board, () => ({ costUsd: 3.5 }));
  board.setFact('quota', { codex: Date.now() + 600_000 });
  const changes = { files: 3, added: 12, removed: 6 };
  move('login', 'running', {
    activity: 'Edit src/auth/limit.ts',
    changes,
    costUsd: 0.42,
    ...view.log('> Read src/auth/a.ts\n'),
  });
  move('stray', 'running', { collisions: [{ kind: 'claimed', path: 'a.md', with: 'first' }] });
  move('broken', 'failed', { reason: 'verify', detail: 'The check `npm test` exited with 1.' });
  move('second', 'ready');
  move('first', 'landing', { activity: 'npm test' });
  return view;
}

test('the busy screen tells the run, each lane, the waits and the queue', async () => {
  const screen = (await busy()).screen(160, 30);

  expect(screen).toMatch(/main .*width 4 \(limits.provider\).*0\/6 landed +\d+s +\$3.50 of \$20.00 +codex quota: \d+m/);
  expect(screen).toContain('2 need you · 1 trespassing · 2 running · 1 waiting');
  expect(screen).toMatch(
    /▸ login +● running +agent +pass 1\/5 +Edit src\/auth\/limit.ts +3 files +\+12 +-6 +\$0.42 +\d+s/,
  );
  expect(screen).toMatch(/stray .*! outside its paths: a.md \(held by first\)/);
  expect(screen).toMatch(/broken +✗ failed +verify .*`npm test` exited with 1/);
  expect(screen).toMatch(/later +○ todo +waits for login on src\/auth\/a.ts/);
  expect(screen).toContain('Merge queue  1 first (verifying: npm test)  2 second');
  expect(screen).toMatch(/\[Log\].*login[\s\S]*> Read src\/auth\/a.ts/);
});

test('a submitted lane shows its pull request, checks and review', async () => {
  const view = await cockpitWith([{ id: 'login', paths: 'src/auth/' }]);
  view.move('login', 'ready');
  const held = view.board.acquire(view.task('login').key, { type: 'merge', owner: 'other' });
  held.dispatch({ type: 'checked', branch: 'lanes/login', checked: {}, isToPush: true, theirFiles: [] });
  held.dispatch({ type: 'submitted', pullRequest: { number: 12, url: '', checks: 'passed', review: 'approved' } });
  held.dispatch({ type: 'release' });
  view.cockpit.refresh();

  expect(view.screen(80, 24)).toMatch(/login .*submitted .*#12, checks passed, approved/);
});

test('the smallest screen keeps the whole header, the trespass, the queue, the log and the way out', async () => {
  const screen = (await busy()).screen(50, 12);
  for (const text of [
    'main',
    'limits.provider',
    '$3.50 of $20.00',
    'codex quota',
    'a.md (held by first)',
    'Merge queue',
    '1/5 3f +12 -6 $0.42',
    '> Read',
    'q quit',
  ])
    expect(screen).toContain(text);
});

test('every tab fills all but the last row and column, whatever text the tasks hold', async () => {
  const { cockpit, move, log, screen, styled } = await busy();
  move('login', 'running', { activity: HOSTILE.repeat(9), ...log(`${HOSTILE.repeat(40)}\n`.repeat(80)) });
  cockpit.say(HOSTILE.repeat(30), 'bad');
  for (const [columns, rows] of [
    [30, 9],
    [50, 12],
    [79, 20],
    [80, 24],
    [111, 33],
    [250, 70],
  ] as const) {
    for (const tab of TABS) {
      cockpit.tab = tab;
      const lines = screen(columns, rows).split('\n');
      expect(lines).toHaveLength(rows - 1);
      expect(lines.at(-1)).toMatch(/q quit$/);
      expect(lines.filter((line) => stringWidth(line) >= columns)).toEqual([]);
      expect(lines.filter((line) => line.startsWith('│') && stringWidth(line) !== columns - 1)).toEqual([]);
    }
  }
  cockpit.tab = 'Log';
  expect(
    styled()
      .replaceAll('\x1b', 'ESC')
      .replace(/ESC\[[\d;]+m|\n/g, ''),
  ).not.toMatch(/ESC|owned|\p{Cc}|\u202e/u);
});

test('a question and a field show hostile text as plain text, and a long answer keeps its end in sight', async () => {
  const { cockpit, screen, styled } = await busy();
  cockpit.prompt = confirm(`Merge ${HOSTILE}?`, () => {});
  expect(styled()).not.toContain('owned');
  expect(screen().split('\n').at(-1)).toMatch(/^Merge .*漢字.*\? y\/n$/);

  cockpit.prompt = field('Note', '', () => {}, `${HOSTILE}${'long '.repeat(40)}end`);
  expect(styled(400)).not.toContain('owned');
  expect(screen(50, 12).split('\n').at(-1)).toMatch(/^Note: ….*long end $/);
});

test('with NO_COLOR there is no colour, and the text is the same', async () => {
  const { styled, screen } = await busy();
  vi.stubEnv('NO_COLOR', '');
  const coloured = screen();
  expect(styled()).toContain('[31m');
  vi.stubEnv('NO_COLOR', '1');
  expect(styled()).not.toMatch(/\[3\dm/);
  expect(screen()).toBe(coloured);
});

test('an empty board says how to begin, and a tiny window says that it is too small', async () => {
  const { screen } = await cockpitWith([]);
  expect(screen(50, 12)).toMatch(/The board is empty[\s\S]*lanes add login[\s\S]*a add/);
  expect(screen(20, 5)).toContain('The window is too');
});

test('among 1,000 tasks the live and failed ones come first, and the selection stays in sight', async () => {
  const { cockpit, move, screen } = await cockpitWith(numbered(1000));
  move('t700', 'failed', { reason: 'agent', detail: 'It crashed.' });
  move('t900', 'running');
  expect(screen()).toMatch(/t900 .*\n.*t700 .*\n.*t0 /);
  cockpit.list.move(Infinity);
  expect(screen()).toMatch(/1000 of 1000[\s\S]*▸ t999/);
});

test('the tabs show checks, review, paths, passes and the timeline', async () => {
  const { box, cockpit, move, screen } = await busy();
  const checks = [
    {
      command: 'npm test',
      exitCode: 1,
      tree: 'abcdef1234',
      log: box.write(`${box.dir}/check.log`, 'expected 2, got 3'),
    },
  ];
  const review = { agent: 'codex', verdict: 'reject', defects: ['No test for the limit'] };
  const fault = { reason: 'verify', summary: 'A check failed.' };
  const pass = {
    pass: 1,
    step: 'done',
    agent: 'claude',
    wallSeconds: 75,
    costUsd: 0.4,
    log: 'x',
    response: 'Added a limiter.',
  };
  move('login', 'running', { pass: { ...pass, checks, review, fault } });
  const tab = (name: (typeof TABS)[number]) => {
    cockpit.tab = name;
    return screen();
  };

  expect(tab('Checks')).toMatch(/✗ failed \(1\) npm test[\s\S]*expected 2, got 3/);
  expect(tab('Review')).toMatch(/Do it.*Added a limiter.*✗ failed.*✗ rejected by codex.*No test for the limit/s);
  expect(tab('Paths')).toMatch(/May touch[\s\S]*src\/auth\/[\s\S]*Holds up[\s\S]*later on src\/auth\/a.ts/);
  expect(tab('Passes')).toMatch(/Pass 2 +● agent[\s\S]*Pass 1 +✗ verify +claude · 1m15s · \$0.40/);
  expect(tab('Timeline').match(/━+ +[●✗✓] /g)).toHaveLength(5);
});
