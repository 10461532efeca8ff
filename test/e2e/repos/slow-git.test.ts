// Git runs the user's filters and merge drivers, which may be slow or leave processes behind.
import { expect, test } from 'vitest';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';
import { makeReady, replaceLine, TEN_LINES } from '../merge/helpers.ts';
import { exits, lands, savedRefs, writes } from './helpers.ts';

/** `x.bin` goes through the programs `smudge` and `tidy`, which copy their input until a test rewrites them. */
function withFilter() {
  const box = sandbox({ files: { '.gitattributes': '*.bin filter=test\n', 'x.bin': 'x\n', 'z.txt': 'z\n' } });
  for (const name of ['smudge', 'tidy']) box.program(name, 'cat');
  box.git('config', 'filter.test.smudge', 'smudge');
  box.git('config', 'filter.test.clean', 'tidy');
  return box;
}

/** Presses Ctrl-C once a script is at the gate, which stays shut until the command has ended. */
async function interruptAt(box: Sandbox, gate: ReturnType<Sandbox['gate']>, ...command: string[]) {
  const run = box.spawn(...command);
  await gate.reached();
  run.interrupt();
  const { code, output } = await run.done;
  expect(code, output).toBe(130);
  expect(box.leftovers()).toEqual([]);
  gate.open();
}

test('a filter may leave a child that goes on writing to stderr', async () => {
  const box = withFilter();
  box.program('smudge', '(yes noise >&2 &); cat');
  await lands(box, [writes('a')]);
  expect(box.read('a.txt')).toBe('a\n');
});

test.each(['lane', 'stage'])(
  'Ctrl-C interrupts the first checkout of a %s, and the next run redoes it',
  async (kind) => {
    const box = withFilter();
    const gate = box.gate();
    box.program('smudge', `case $PWD in */${kind}-1) ${gate} ;; esac; cat`);
    await interruptAt(box, gate, 'run', '--merge', box.tasks([writes('a', { verify: 'test -s x.bin -a -s z.txt' })]));
    await exits(0, box, 'run', '--merge');
    expect(box.git('show', '--format=', '--name-status', 'main')).toBe('A\ta.txt');
  },
);

test('Ctrl-C interrupts the checkout of a reused lane, whose half-written files are not taken for work', async () => {
  const box = withFilter();
  await lands(box, [writes('a')]);
  box.commit('Change', { 'new.txt': 'new\n', 'x.bin': 'changed\n', 'z.txt': 'changed\n' });
  const gate = box.gate();
  box.program('smudge', `${gate}; cat`);
  const task = writes('b', { verify: 'grep changed x.bin && grep changed z.txt' });
  await interruptAt(box, gate, 'run', '--merge', box.tasks([task]));
  await exits(0, box, 'run', '--merge');
  expect(box.git('show', '--format=', '--name-status', 'main')).toBe('A\tb.txt');
  expect(savedRefs(box).filter((ref) => !ref.includes('-landed-'))).toEqual([]);
});

test('Ctrl-C interrupts a merge driver, and the lane stays ready', async () => {
  const box = sandbox({ files: { '.gitattributes': 'list merge=test\n', list: TEN_LINES } });
  const gate = box.gate();
  box.program('driver', `${gate}; git merge-file "$@"`);
  box.git('config', 'merge.test.driver', 'driver %A %O %B');
  await makeReady(box, { id: 'a', paths: 'list', run: replaceLine('list', '1', 'one') });
  box.commit('Change', { list: TEN_LINES.replace('10', 'ten') });
  await interruptAt(box, gate, 'merge', 'a', '--accept-collisions');
  expect(await box.task('a')).toMatchObject({ state: 'ready' });
  await exits(0, box, 'merge', 'a', '--accept-collisions');
  expect(box.read('list')).toMatch(/^one\n.*\nten\n$/s);
});

test.each([
  ['saves a lane', 'tidy', '*/lane-?', 'lanes/a'],
  ['moves the target', 'smudge', '*/repo', 'main'],
])('Ctrl-C lets git finish while it %s', async (_, filter, folder, branch) => {
  const box = withFilter();
  const gate = box.gate();
  box.program(filter, `text=$(cat); case $text:$PWD in work:${folder}) ${gate} ;; esac; echo "$text"`);
  // The second task shows when the run has acted on the signal.
  const [idle, stopped] = [box.gate('idle'), `${box.dir}/stopped`];
  const tasks = [
    { id: 'a', paths: 'x.bin', run: 'echo work > x.bin', verify: 'true' },
    writes('b', { run: `trap ': > ${stopped}; exit' INT TERM; ${idle}` }),
  ];
  const run = box.spawn('run', '--merge', box.tasks(tasks));
  await Promise.all([gate.reached(), idle.reached()]);
  run.interrupt();
  await box.until(() => box.exists(stopped), 'the second task to be stopped');
  gate.open();
  expect((await run.done).output).not.toMatch(/warning|error/);
  expect(box.git('show', `${branch}:x.bin`)).toBe('work');
  expect(box.git('status', '--porcelain')).toBe('');
});

test.each([
  ['saves a lane', 'tidy', '*/lane-?'],
  ['moves the target', 'smudge', '*/repo'],
])('a second Ctrl-C ends a git that hangs while it %s, and the next run lands the task', async (_, filter, folder) => {
  const box = withFilter();
  const gate = box.gate();
  box.program(filter, `text=$(cat); case $text:$PWD in work:${folder}) ${gate} ;; esac; echo "$text"`);
  const run = box.spawn(
    'run',
    '--merge',
    box.tasks([{ id: 'a', paths: 'x.bin', run: 'echo work > x.bin', verify: 'true' }]),
  );
  await gate.reached();
  run.interrupt();
  await box.until(() => run.output.includes('Press Ctrl-C again'), 'the offer to end git');
  run.interrupt();
  expect((await run.done).code).toBe(130);
  await box.until(() => box.leftovers().length === 0, 'git to end');

  gate.open();
  await exits(0, box, 'run', '--merge');
  expect([box.read('x.bin'), box.git('rev-list', '--count', 'main')]).toEqual(['work\n', '2']);
  expect(box.git('status', '--porcelain')).toBe('');
});
