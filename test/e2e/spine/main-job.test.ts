import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';

const files = { 'src/auth.ts': 'auth\n', 'src/ui.css': 'ui\n', 'docs/guide.md': 'guide\n' };

test('add, plan, run, look and merge', async () => {
  const box = sandbox({ files, settings: { verify: 'test -f src/auth.ts' }, branch: 'trunk' });
  await box.lanes(
    'add',
    'login',
    '--paths',
    'src/**/*.ts',
    '--title',
    'Limit logins',
    '--run',
    'echo limit >> src/auth.ts; echo did it',
  );
  await box.lanes('add', 'docs', '--paths', 'docs/', '--run', 'echo more >> docs/guide.md');
  await box.lanes('add', 'audit', '--paths', 'src/**/auth*', '--run', 'echo audit >> src/auth.ts');

  expect((await box.lanes('plan', '--json')).json).toMatchObject({
    parallel: 3,
    waves: [['login', 'docs'], ['audit']],
    alone: [],
    overlaps: [{ a: 'login', b: 'audit', path: 'src/auth.ts' }],
  });

  const run = await box.lanes('run');
  expect(run.code).toBe(5);
  expect(run.stdout).toMatch(/Isolation.*\n.*Quota.*\n.*Evidence.*\n.*Recovery.*\nwarning: audit will wait for login/);
  const waitingOn = [{ task: 'login', why: 'paths', path: 'src/auth.ts' }];
  expect((await box.status()).tasks).toMatchObject([
    {
      id: 'login',
      title: 'Limit logins',
      state: 'ready',
      branch: 'lanes/login',
      passes: 1,
      costUsd: null,
      commit: null,
    },
    { id: 'docs', state: 'ready', paths: ['docs/'], waitingOn: [], collisions: [], reason: null },
    { id: 'audit', state: 'todo', waitingOn, branch: null, worktree: null, session: null },
  ]);
  expect(box.git('status', '--porcelain')).toBe('');

  const lane = (await box.lanes('path', 'login')).stdout.trim();
  expect(lane.startsWith(`${box.root}.lanes/`)).toBe(true);
  expect((await box.lanes('logs', 'login', { cwd: `${lane}/src` })).stdout).toContain('did it');
  expect((await box.lanes('-C', box.root, 'diff', 'login', { cwd: box.home })).stdout).toContain('+limit');
  const { history } = await box.task('login');
  const tree = box.git('rev-parse', 'lanes/login^{tree}');
  expect(history).toMatchObject([{ pass: 1, exitCode: 0, tree, checks: [{ exitCode: 0, tree }], review: null }]);

  expect((await box.lanes('merge', 'login')).code).toBe(0);
  expect(box.git('log', '-1', '--format=%B', 'trunk')).toBe('Limit logins\n\nLane: login');
  expect((await box.lanes('run', '--merge')).code).toBe(0);
  expect(box.read('src/auth.ts')).toBe('auth\nlimit\naudit\n');
  expect(box.git('status', '--porcelain')).toBe('');
  expect(box.git('branch', '--format=%(refname:short)')).toBe('trunk');
  expect((await box.lanes('diff', 'audit', '--json')).json.files).toEqual([
    { path: 'src/auth.ts', added: 1, removed: 0, binary: false },
  ]);
});

test('a free slot is refilled at once, and the smallest limit caps the width', async () => {
  const box = sandbox({ settings: { verify: 'true', parallel: 5, limits: { provider: 2 } } });
  const [slow, quick, third] = ['slow', 'quick', 'third'].map((name) => box.gate(name));
  const tasks = Object.entries({ slow, quick, third }).map(([id, gate]) => ({
    id,
    paths: `${id}.txt`,
    run: `${gate}; touch ${id}.txt`,
  }));
  const run = box.spawn('run', '--json', box.tasks(tasks));
  await Promise.all([slow.reached(), quick.reached()]);
  expect(await box.status()).toMatchObject({
    parallel: 2,
    limit: 'limits.provider',
    tasks: [{ state: 'running', phase: 'agent' }, { state: 'running' }, { waitingOn: [{ why: 'width' }] }],
  });
  quick.open();
  await third.reached();
  third.open();
  slow.open();
  const { code, events } = await run.done;
  expect(code).toBe(0);
  expect(events.at(-1)).toMatchObject({ type: 'report', total: 3, succeeded: 3, exitCode: 0 });
});

test('what pre-flight cannot vouch for runs alone, and unverified work lands only when allowed', async () => {
  const box = sandbox();
  const running = `${box.dir}/running`;
  const alone = (id: string) => `mkdir ${running} && sleep 0.2 && touch ${id}.txt && rmdir ${running}`;
  const file = box.tasks([
    { id: 'anywhere', run: alone('anywhere'), verify: 'true' },
    { id: 'unchecked', paths: 'unchecked.txt', run: alone('unchecked') },
    { id: 'plain', paths: 'plain.txt', run: alone('plain'), verify: 'true' },
  ]);
  expect((await box.lanes('plan', file, '--json')).json.alone).toEqual([
    { id: 'anywhere', question: 'isolation' },
    { id: 'unchecked', question: 'evidence' },
  ]);
  expect(box.exists('.git/lanes')).toBe(false);

  expect((await box.lanes('run', file, '--merge')).code).toBe(5);
  expect((await box.status()).tasks).toMatchObject([
    { state: 'merged' },
    { state: 'ready', unverified: true },
    { state: 'merged' },
  ]);
  expect((await box.lanes('run', '--merge', '--allow-unverified')).code).toBe(0);
  expect(box.exists('unchecked.txt')).toBe(true);
});

test('one failure holds back only the tasks after it', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  const file = box.tasks([
    { id: 'broken', paths: 'a.txt', run: 'exit 3' },
    { id: 'later', paths: 'b.txt', run: 'touch b.txt', after: 'broken' },
    { id: 'same-file', paths: 'a.txt', run: 'touch a.txt' },
  ]);
  expect((await box.lanes('run', file, '--merge')).code).toBe(1);
  expect((await box.status()).tasks).toMatchObject([
    { state: 'failed', reason: 'agent' },
    { state: 'todo', waitingOn: [{ task: 'broken', why: 'after', path: null }] },
    { state: 'merged' },
  ]);
});

test('Ctrl-C ends every child and keeps the work, and the next run goes on from it', async () => {
  const box = sandbox();
  const gate = box.gate();
  const agent = box.agent(`if [ -e work.txt ]; then echo rest >> work.txt; exit; fi
    echo half > work.txt; setsid sh -c 'trap "" TERM; sleep 300' & ${gate}`);
  box.settings({ agent: 'mine', agents: { mine: { command: agent } }, verify: 'grep rest work.txt' });
  const run = box.spawn('run', '--merge', box.tasks([{ id: 'a', paths: 'work.txt', prompt: 'Work' }]));
  await gate.reached();
  run.interrupt();
  expect((await run.done).code).toBe(130);
  expect(box.leftovers()).toEqual([]);
  expect(await box.task('a')).toMatchObject({ state: 'todo', passes: 0 });
  expect(box.git('show', 'lanes/a:work.txt')).toBe('half');

  expect((await box.lanes('run', '--merge')).code).toBe(0);
  expect(box.read('work.txt')).toBe('half\nrest\n');
  expect(await box.task('a')).toMatchObject({ passes: 1 });
});

test('a file can be added again, and an id can be used again once its task is finished', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  const task = (id: string, text: string) => ({ id, paths: `${id}.txt`, run: `echo ${text} > ${id}.txt` });
  await box.lanes(
    'run',
    box.tasks([task('done', 'one'), task('same', 'one'), task('changed', 'one')]),
    '--merge',
    '--only',
    'done',
  );

  const again = box.tasks([task('done', 'two'), task('same', 'one'), task('changed', 'two'), task('new', 'one')]);
  expect((await box.lanes('add', '--file', again, '--json')).json).toMatchObject({
    added: ['new'],
    replaced: ['changed'],
    unchanged: ['same'],
    skipped: [{ id: 'done' }],
  });
  expect((await box.lanes('add', 'same', '--run', 'true')).code).toBe(2);
  expect((await box.lanes('add', 'done', '--paths', 'done.txt', '--run', 'echo three > done.txt')).code).toBe(0);
  expect((await box.lanes('run', '--merge')).code).toBe(0);
  expect((await box.status()).tasks.map(({ id }) => id)).toEqual(['same', 'changed', 'new', 'done']);
  expect([box.read('changed.txt'), box.read('done.txt')]).toEqual(['two\n', 'three\n']);
});

test('the target is fixed while tasks are unfinished, and chosen anew afterwards', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  await box.lanes('add', 'first', '--paths', 'a.txt', '--run', 'touch a.txt');
  box.git('switch', '--create', 'other');
  expect((await box.lanes('run', '--merge')).code).toBe(0);
  expect([box.git('ls-tree', '--name-only', 'main', 'a.txt'), box.exists('a.txt')]).toEqual(['a.txt', false]);

  await box.lanes('run', '--merge', box.tasks([{ id: 'second', paths: 'b.txt', run: 'touch b.txt' }]));
  expect([box.git('ls-tree', 'main', 'b.txt'), box.exists('b.txt')]).toEqual(['', true]);
});

describe('a mistaken command', () => {
  let box: Sandbox;
  let before: unknown;
  beforeAll(async () => {
    box = sandbox({ manual: true });
    await box.lanes('add', 'first', '--prompt', 'Do it');
    before = await box.status();
  });
  afterAll(() => box.dispose());

  test.each([
    [['run', '--only', 'nope'], /no task "nope"/],
    [['add', 'b', '--paths', '../outside'], /outside/],
    [['add', 'b', '--after', 'frist'], /Did you mean "first"/],
    [['add', 'b', '--agent', 'cluade'], /Did you mean "claude"/],
    [['run'], /claude is not installed.*\n.*npm install/],
    [['retry', 'first'], /first is todo/],
  ])('%j exits 2 with the cause and the fix, and changes nothing', async (args, message) => {
    const { code, stdout, stderr } = await box.lanes(...args);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toMatch(message);
    expect(stderr.trimEnd().split('\n')).toHaveLength(2);
    expect(await box.status()).toEqual(before);
    expect(box.git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  });
});

test("what a killed setup made is not taken for the lane's work, also after a catch-up", async () => {
  const box = sandbox();
  const gate = box.gate();
  const agent = box.agent('echo $LANES_PASS > work.txt');
  const setup = `if [ -e newer.txt ]; then touch made-by-setup; ${gate}; fi`;
  box.settings({ agent: 'mine', agents: { mine: { command: agent } }, setup, verify: 'grep 2 work.txt', passes: 1 });
  await box.lanes('run', box.tasks([{ id: 'a', paths: 'work.txt', prompt: 'Work' }]));
  box.commit('Move on', { 'newer.txt': '' });
  await box.lanes('retry', 'a');
  const run = box.spawn('run');
  await gate.reached();
  run.kill('SIGKILL');
  await run.done;
  expect(await box.task('a')).toMatchObject({ state: 'todo', collisions: [] });
  gate.open();
  expect((await box.lanes('run', '--merge')).code).toBe(0);
  expect(box.git('show', '--name-only', '--format=', 'main')).toBe('work.txt');
});

test('status from its own bundle says what the whole program does, also when the settings change', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  await box.lanes('add', '--file', box.tasks(['a', 'b'].map((id) => ({ id, paths: '*.md', run: 'true' }))));
  for (const words of [['status'], ['status', '--json']]) {
    const whole = await box.lanes(...words, '-C', '.');
    expect(await box.lanes(...words)).toEqual(whole);
  }
  box.settings({ parallel: 7 });
  expect(await box.status()).toMatchObject({ parallel: 7 });
  box.write('lanes.yaml', 'paralel: 2\n');
  expect(await box.lanes('status')).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('paralel') });
});
