import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { adds, landed, makeReady, project, snapshot, succeeds, tasksOf } from './helpers.ts';

const remove = (box: Sandbox, path: string) => rmSync(join(box.root, path), { recursive: true, force: true });

test("a landing keeps the user's staged, unstaged, deleted and untracked changes, whatever git's merge settings", async () => {
  const box = project({ files: { staged: '1\n', unstaged: '1\n', deleted: '1\n', '.gitignore': 'out/\n' } });
  await makeReady(box, adds('a'), {
    id: 'b',
    paths: ['.gitignore', 'out/'],
    run: ': > .gitignore; mkdir out; echo b > out/b',
  });
  box.git('config', 'merge.autoStash', 'true');
  box.git('config', 'merge.ff', 'false');
  box.git('config', 'merge.verifySignatures', 'true');
  box.git('config', 'branch.main.mergeOptions', '--squash --no-commit');
  box.write('staged', '2\n');
  box.git('add', 'staged');
  for (const path of ['staged', 'unstaged', 'untracked', 'out/mine']) box.write(path, '3\n');
  remove(box, 'deleted');
  const changes = () => [box.git('diff'), box.git('diff', '--cached'), box.read('untracked'), box.read('out/mine')];
  const before = changes();

  await succeeds(box, 'merge', '--all');
  expect(changes()).toEqual(before);
  expect([box.read('a.txt'), box.read('out/b')]).toEqual(['a\n', 'b\n']);
  expect(box.git('rev-list', '--count', 'main')).toBe('3');
  expect(box.git('stash', 'list')).toBe('');
});

describe("what is in a landing's way", () => {
  let box: Sandbox;
  const tryGit = (...words: string[]) => box.start('git', ...words).done;
  beforeAll(async () => {
    box = project({
      manual: true,
      files: { 'old.txt': '1\n', 'gone.txt': '1\n', 'was-folder/x': '1\n', other: '1\n' },
    });
    box.git('switch', '-qc', 'side');
    box.commit('Side', { other: 'side\n' });
    box.git('switch', '-q', 'main');
    for (const number of [2, 3, 4]) box.commit('Main', { other: `${number}\n` });
    box.git('config', 'merge.autoStash', 'true');
    const run = `echo 2 > old.txt; rm -r gone.txt was-folder; mkdir -p new/deep; echo 2 | tee notes.txt was-folder new/deep/x`;
    await makeReady(box, { id: 'a', paths: '**', run });
  });
  afterAll(() => box.dispose());

  const ignore = (pattern: string) => box.write('.git/info/exclude', pattern);
  const mine = (path: string) => box.write(path, 'mine\n');
  const cases: [string, string, () => unknown][] = [
    ['an untracked file', 'notes.txt', () => mine('notes.txt')],
    ['an ignored file', 'notes.txt', () => [ignore('notes.txt'), mine('notes.txt')]],
    ['a file in an ignored folder', 'new/deep/x', () => [ignore('new/'), mine('new/deep/x')]],
    ['an unstaged edit', 'old.txt', () => mine('old.txt')],
    ['a staged edit', 'old.txt', () => [mine('old.txt'), box.git('add', 'old.txt')]],
    ['a deleted file', 'old.txt', () => remove(box, 'old.txt')],
    ['an edit to a file that the lane deletes', 'gone.txt', () => mine('gone.txt')],
    [
      'an edit that git was told to overlook',
      'old.txt',
      () => [box.git('update-index', '--assume-unchanged', 'old.txt'), mine('old.txt')],
    ],
    ['a file where a folder comes', 'version of new.', () => mine('new')],
    ['an ignored file where a folder comes', 'version of new/deep.', () => [ignore('new/'), mine('new/deep')]],
    ['a folder where a file comes', 'notes.txt', () => mine('notes.txt/x')],
    [
      'an ignored file in a folder that becomes a file',
      'was-folder',
      () => [ignore('*.log'), mine('was-folder/x.log')],
    ],
    ['a merge', 'A merge is in progress', () => tryGit('merge', 'side')],
    ['a rebase', 'A rebase is in progress', () => tryGit('rebase', 'side')],
    ['a cherry-pick', 'A cherry-pick is in progress', () => tryGit('cherry-pick', 'side')],
    ['a locked index', 'index.lock', () => mine('.git/index.lock')],
    ['a bisection', 'git bisect reset', () => box.git('bisect', 'start', 'main', 'main~3')],
    ['an unresolved conflict', 'unresolved conflicts in other', () => tryGit('merge', '--squash', 'side')],
  ];

  test.each(cases)('%s is refused by name, and all stays as it was', async (_, named, setUp) => {
    await setUp();
    const before = [snapshot(box), box.exists('old.txt') && box.read('old.txt')];
    const merge = await box.lanes('merge', 'a');
    const after = [snapshot(box), box.exists('old.txt') && box.read('old.txt')];
    remove(box, '.git/index.lock');
    for (const undo of [
      'rebase --abort',
      'bisect reset',
      'update-index --no-assume-unchanged old.txt',
      'reset --hard',
      'clean -fdx',
    ]) {
      await tryGit(...undo.split(' '));
    }
    ignore('');

    expect(merge).toMatchObject({ code: 1, output: expect.stringContaining(named) });
    expect(merge.output).toContain('then run `lanes merge a`');
    expect(after).toEqual(before);
  });

  test('with nothing in the way, ref, index and files move together, and the task has not run again', async () => {
    expect(await box.task('a')).toMatchObject({ state: 'ready', passes: 1 });
    await succeeds(box, 'merge', 'a');
    expect(box.git('status', '--porcelain')).toBe('');
    expect([box.read('was-folder'), box.exists('gone.txt')]).toEqual(['2\n', false]);
  });
});

test('the target moves where it is checked out: nowhere, in another worktree, or in a sparse one', async () => {
  const box = project({ files: { 'in/x': '1\n', 'out/x': '1\n' } });
  await makeReady(box, adds('a'), adds('b'), { id: 'c', paths: ['in/', 'out/'], run: 'echo c | tee in/x out/x out/y' });
  box.git('switch', '-qc', 'feature');
  box.write('a.txt', 'mine\n');
  await succeeds(box, 'merge', 'a');
  expect([box.git('branch', '--show-current'), box.read('a.txt')]).toEqual(['feature', 'mine\n']);

  const cwd = join(box.dir, 'second');
  box.git('worktree', 'add', '-q', cwd, 'main');
  box.write(`${cwd}/b.txt`, 'mine\n');
  expect(await box.lanes('merge', 'b')).toMatchObject({ code: 1, output: expect.stringContaining(cwd) });
  rmSync(`${cwd}/b.txt`);
  await succeeds(box, 'merge', 'b');
  expect([box.read(`${cwd}/b.txt`), box.exists('b.txt')]).toEqual(['b\n', false]);

  box.git('sparse-checkout', 'set', 'in', { cwd });
  box.program('check', 'test -e out/y');
  await succeeds(box, 'merge', 'c');
  expect([box.read(`${cwd}/in/x`), box.exists(`${cwd}/out`)]).toEqual(['c\n', false]);
  expect(box.git('status', '--porcelain', { cwd })).toBe('');
  expect(landed(box)).toEqual(['a', 'b', 'c']);
});

test('a checkout whose git folder is kept apart moves with the target', async () => {
  const box = project();
  box.git('init', '-q', '--separate-git-dir', join(box.dir, 'apart.git'));
  await succeeds(box, 'run', '--merge', box.tasks([adds('a')]));
  expect([box.read('a.txt'), box.git('status', '--porcelain')]).toEqual(['a\n', '']);
});

test('a run that ended on a refusal lands the lane when it is started again', async () => {
  const box = project({ settings: { hooks: { merged: 'echo $LANES_TASK $LANES_COMMIT > ../merged' } } });
  box.write('a.txt', 'mine\n');
  expect((await box.lanes('run', '--merge', box.tasks([adds('a')]))).code).toBe(1);
  remove(box, 'a.txt');
  await succeeds(box, 'run', '--merge');
  expect(box.read('../merged')).toBe(`a ${box.git('rev-parse', 'HEAD')}\n`);
});

test('a run that stays lands a refused lane once the obstacle is gone, and checks it no more until then', async () => {
  const box = project();
  // The file in the way is one that the lane itself never touched.
  box.write('.git/hooks/pre-commit', '#!/bin/sh\nif [ $LANES_TASK = a ]; then echo x > stamp; git add stamp; fi\n');
  box.program('check', `echo $LANES_TASK >> ${box.dir}/checked`);
  box.write('stamp', 'mine\n');
  box.write('b.txt', 'mine\n');
  await succeeds(box, 'run', '--merge', '--detach', box.tasks([adds('a'), adds('b')]));
  await box.until(async () => Object.values(await tasksOf(box)).every(({ refusal }) => refusal));

  remove(box, 'b.txt');
  await box.until(() => landed(box).includes('b'));
  remove(box, 'stamp');
  await box.until(() => landed(box).includes('a'));
  await succeeds(box, 'wait');
  // In the lane, before the refusal, and before the landing.
  expect(box.read(`${box.dir}/checked`).match(/a/g)).toHaveLength(3);
});

test('what a task writes, discards or commits in the checkout is reported, and never undone', async () => {
  const box = project({ files: { draft: '1\n' } });
  box.write('draft', 'unsaved\n');
  const trespass = `cd ${box.root}; echo x > stray.txt; git checkout draft; git commit -q --allow-empty -m Stray`;
  const tasks = box.tasks([adds('a', { run: `echo a > a.txt; ${trespass}` })]);
  expect((await box.start('sh', '-c', `${box.lanesCommand} run --merge ${tasks} > run.log`).done).code).toBe(0);

  const warnings = box
    .read('run.log')
    .match(/Your checkout changed.*/g)
    ?.join();
  for (const change of ['stray.txt', 'draft', box.git('rev-parse', '--short=8', 'HEAD^')])
    expect(warnings).toContain(change);
  expect(warnings).not.toMatch(/run\.log|a\.txt/);
  expect([box.read('stray.txt'), box.git('log', '-1', '--format=%s', 'HEAD^')]).toEqual(['x\n', 'Stray']);
});
