import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { sandbox } from '../../support/sandbox.ts';
import { exits, writes } from '../repos/helpers.ts';

/** A ready lane, and a git that can no longer read history once it has been asked to move the target. */
async function laneThatGitLosesTrackOf(move: string) {
  const box = sandbox();
  await exits(0, box, 'run', box.tasks([writes('a', { run: 'echo a >> a.txt' })]));
  const [git, broken] = [findProgram('git'), `${box.dir}/broken`];
  const shim = box.program(
    'git',
    // After `touch ONCE`, the next read of the branch itself fails too.
    `case " $* " in
      *" merge --ff-only "*) touch ${broken}; ${move} ;;
      *" for-each-ref "*) [ ! -e ${broken}.once ] || { rm ${broken}.once; exit 128; } ;;
      *" merge-base "*|*" rev-list "*) [ ! -e ${broken} ] || { echo 'fatal: unable to read object' >&2; exit 128; } ;;
    esac
    exec ${git} "$@"`
      .replace('MOVE', `${git} "$@"`)
      .replace('ONCE', `${broken}.once`),
  );
  return { box, repairGit: () => rmSync(shim) };
}

test.each([
  ['did', 'MOVE; touch ONCE; exit 128', 'merged'],
  ['did not', 'exit 128', 'ready'],
])('when git cannot tell that the target %s move, the task waits for its answer', async (_, move, state) => {
  const { box, repairGit } = await laneThatGitLosesTrackOf(move);
  expect((await exits(1, box, 'merge', 'a')).output).toContain(
    'Git could not tell whether the merge of a reached main.',
  );
  expect(await box.task('a')).toMatchObject({
    state: 'ready',
    refusal: { fix: expect.stringContaining('git log main') },
  });
  for (const words of [
    ['merge', 'a'],
    ['retry', 'a', '--fresh'],
    ['stop', 'a'],
  ])
    expect((await exits(1, box, ...words)).output).toContain('could not tell');
  expect((await box.lanes('status')).stdout).toContain('could not tell');
  await exits(5, box, 'open', 'b', '--paths', 'a.txt');

  repairGit();
  expect(await box.task('a')).toMatchObject({ state, refusal: null });
  await exits(0, box, 'merge', 'a');
  expect(box.git('log', '--format=%(trailers:key=Lane,valueonly)', 'main').trim()).toBe('a');
  expect(box.read('a.txt')).toBe('a\n');
  expect(await box.task('a')).toMatchObject({ state: 'merged', commit: box.git('rev-parse', 'main'), branch: null });
});

test('a crash during a landing is not settled by a git that cannot answer', async () => {
  const { box, repairGit } = await laneThatGitLosesTrackOf('MOVE; kill -9 $PPID');
  await box.lanes('merge', 'a');
  expect(await box.task('a')).toMatchObject({ state: 'ready', refusal: { inTheWay: false } });
  await exits(1, box, 'run', '--merge');
  repairGit();
  expect(await box.task('a')).toMatchObject({ state: 'merged' });
  expect(box.git('rev-list', '--count', 'main')).toBe('2');
});

test('a task that git can never answer for can be dropped, with its work saved', async () => {
  const { box } = await laneThatGitLosesTrackOf('exit 128');
  await exits(1, box, 'merge', 'a');
  expect((await box.lanes('doctor')).output).toContain('could not tell');
  expect((await box.lanes('drop', 'a')).output).toContain('Its commit may already be on main');
  expect(await box.task('a')).toMatchObject({ state: 'dropped' });
  expect(box.git('for-each-ref', 'refs/lanes')).toContain('dropped');
});

test('a git that is killed after it has written the files is made to finish the move', async () => {
  const { box, repairGit } = await laneThatGitLosesTrackOf('');
  repairGit();
  const [git, killed] = [findProgram('git'), `${box.dir}/killed`];
  const tear = `touch ${killed}; for commit; do :; done; ${git} read-tree -m -u HEAD $commit; kill -9 $$`;
  box.program('git', `case " $* " in *" --ff-only "*) [ -e ${killed} ] || { ${tear}; } ;; esac; exec ${git} "$@"`);
  await exits(0, box, 'merge', 'a');
  expect(box.exists(killed)).toBe(true);
  expect([box.git('show', 'main:a.txt'), box.git('status', '--porcelain')]).toEqual(['a', '']);
});
