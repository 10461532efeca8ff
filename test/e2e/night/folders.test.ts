import { expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { project } from '../loop/project.ts';
import { landed } from '../merge/helpers.ts';
import { after, folders, mark } from './helpers.ts';

const ids = ['a', 'b', 'c', 'd', 'e', 'f'];

test('queued lanes leave their folders to others, and one that comes to need a person has a folder again', async () => {
  const verify = [{ run: `${after('open')}; [ $LANES_TASK != b ]`, at: 'merge' }];
  const does = `result '{"session":"talk"}'; work`;
  const box = project(Object.fromEntries(ids.map((id) => [id, { does }])), { settings: { verify, parallel: 2 } });
  const run = box.spawn('run', '--merge', box.file);
  await box.until(() => run.stdout.match(/: ready\./g)?.length === ids.length);
  expect(folders(box)).toBe(3);
  expect(Object.values(await box.byId()).map(({ worktree }) => worktree)).toEqual(ids.map(() => null));
  expect((await box.lanes('diff', 'f')).stdout).toContain('+++ b/f/file');

  await box.lanes('stop', 'e');
  const stopped = await box.task('e');
  expect(box.read(`${stopped.worktree}/e/file`)).toBe('1\n');
  const visited = (await box.lanes('path', 'f')).stdout.trim();
  expect(box.git('branch', '--show-current', { cwd: visited })).toBe('lanes/f');

  box.write(`${box.env.NOTES}/open`, '');
  await run.done;
  expect(landed(box).sort()).toEqual(['a', 'c', 'd', 'f']);
  const { b } = await box.byId();
  // Another lane has worked in the folder that its conversation was tied to.
  expect(b).toMatchObject({ state: 'failed', reason: 'integration', session: null });
  expect(box.git('status', '--short', '--branch', { cwd: b.worktree })).toBe('## lanes/b');
});

test('a lane gets its own folder back as it left it, and its conversation with it', async () => {
  const box = project(
    {
      a: { does: `result '{"session":"talk"}'; [ $CALL = 1 ] || cat cache > "$NOTES/found"; echo kept > cache; work` },
    },
    {
      files: { '.gitignore': 'cache\n' },
      settings: { verify: [{ run: 'test ! -e a/file || grep 2 a/file', at: 'merge' }], retry: { integration: 1 } },
    },
  );
  const run = await box.run('--merge');
  expect(run.code, run.output).toBe(0);
  expect(box.calls('a')).toEqual(['execute 1 new', 'execute 2 talk']);
  expect(box.note('found')).toBe('kept\n');
});

test('a folder that a crash left half restored is filled again', async () => {
  const verify = [{ run: `[ $LANES_TASK != a ] || { ${after('taken')}; false; }`, at: 'merge' }];
  const box = project(
    { a: {}, busy: { does: `work; ${after('killed')}` }, b: { does: `work; ${mark('taken')}; ${after('killed')}` } },
    { settings: { verify, parallel: 2 } },
  );
  // Only the checkout of an existing branch has this flag.
  const kill = `case "$*" in *--no-guess*) mkdir "${box.env.NOTES}/killed" 2> /dev/null && kill -9 $PPID && exit 1;; esac`;
  box.program('git', `${kill}\nexec ${findProgram('git')} "$@"`);
  await box.run('--merge');
  expect(box.hasNote('killed')).toBe(true);
  await box.run('--merge');
  const { a } = await box.byId();
  expect(a.state).toBe('failed');
  expect(box.read(`${a.worktree}/a/file`)).toBe('1\n');
});
