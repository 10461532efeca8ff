import { join } from 'node:path';
import { expect, test } from 'vitest';
import { captureWorktree } from '../../src/git/capture.ts';
import { Git } from '../../src/git/git.ts';
import { findRepository } from '../../src/git/repository.ts';
import { enableWorktreeConfig, makeWhole, readCone, setCone, widen } from '../../src/git/sparse.ts';
import { Worktree } from '../../src/git/worktree.ts';
import { sandbox } from '../support/sandbox.ts';

const TRACKED = ['top', 'in/a', 'in/b', 'out/a', 'out/deep/b', 'far/a', 'app/[id]/a', 'app/i/a'];

async function sparseWorktree(cone = ['in']) {
  const box = sandbox({
    files: { ...Object.fromEntries(TRACKED.map((path) => [path, 'old\n'])), '.gitignore': '*.env\n' },
  });
  const [git, path] = [Git.at(box.root).in(box.root, box.env), join(box.dir, 'lane')];
  await enableWorktreeConfig(findRepository(box.root), git);
  box.git('worktree', 'add', '--detach', '--no-checkout', path);
  const worktree = new Worktree(git, path, join(box.root, '.git/worktrees/lane'));
  await setCone(worktree, cone);
  await worktree.wipeAndCheckOut(['--detach', 'main'], [], 'new');
  return {
    box,
    worktree,
    present: () => TRACKED.filter((file) => box.exists(join(path, file))),
    async sh(script: string) {
      const { code, output } = await box.start('sh', '-ec', script, { cwd: path }).done;
      expect(code, output).toBe(0);
    },
    async changes() {
      const { head, tree } = await captureWorktree(worktree, { stage: true });
      return box
        .git('diff', '--name-status', '--no-renames', 'main', tree ?? head)
        .replaceAll('\t', ' ')
        .split('\n');
    },
  };
}

const WORK = 'rm in/a; mkdir -p out new; echo new > out/a; echo new > out/c; echo new > new/a';
const CHANGES = ['D in/a', 'A new/a', 'M out/a', 'A out/c'];

test.each([
  'true',
  'git status',
  'git add -A || true',
  'git add -A --sparse; git commit -m Work',
  'git add -A --sparse; git stash; git stash pop',
  'git add -A --sparse; git sparse-checkout reapply',
  'git sparse-checkout disable',
  'git sparse-checkout add far',
  'git sparse-checkout set --no-cone /top /in/',
  'git read-tree HEAD',
  'git update-index --assume-unchanged out/a in/a',
  'git update-index --skip-worktree out/a',
  'git config --unset extensions.worktreeConfig',
  'rm "$(git rev-parse --git-path index)"',
  'rm "$(git rev-parse --git-path index)"; git add -A || true',
])('after `%s`, what was written or deleted counts, and what is absent does not', async (command) => {
  const { sh, changes } = await sparseWorktree();
  await sh(`${WORK}; ${command}`);
  expect(await changes()).toEqual(CHANGES);
  expect(await changes()).toEqual(CHANGES);
});

test.each([
  'git reset --hard',
  'git stash',
  'git sparse-checkout set far; git reset --hard',
  'git read-tree HEAD; git checkout -- in; rm -r out',
])('`%s` leaves no change behind', async (command) => {
  const { sh, changes } = await sparseWorktree();
  await sh(`rm in/a; mkdir out; echo new > out/a; ${command}`);
  expect(await changes()).toEqual(['']);
});

test('a deletion counts in a folder that the agent brought in, and in a merge', async () => {
  const { box, sh, changes } = await sparseWorktree();
  await sh('git sparse-checkout add far; rm far/a');
  expect(await changes()).toEqual(['D far/a']);
  box.git('switch', '--create', 'other');
  box.git('rm', 'out/deep/b');
  box.commit('Other', { 'out/a': 'other\n' });
  await sh('git reset --hard; git merge --no-ff --no-commit other');
  expect(await changes()).toEqual(['M out/a', 'D out/deep/b']);
});

test.each(['true', 'git read-tree HEAD'])(
  'widening after `%s` keeps every file, also an ignored one',
  async (command) => {
    const { box, worktree, sh, changes, present } = await sparseWorktree();
    await sh(`${WORK}; mkdir far; echo secret > far/.env; ${command}`);
    await widen(worktree, ['out/deep', 'app/[id]']);
    expect(present()).toEqual(['top', 'in/b', 'out/a', 'out/deep/b', 'far/a', 'app/[id]/a']);
    expect(box.read(join(worktree.path, 'far/.env'))).toBe('secret\n');
    expect(await changes()).toEqual(CHANGES);

    expect(await makeWhole(worktree)).toBe(true);
    expect(present()).toEqual(TRACKED.filter((path) => path !== 'in/a'));
    expect(await changes()).toEqual(CHANGES);
    expect(await makeWhole(worktree)).toBe(false);
  },
);

test('a used worktree is wiped outside its cone too, and moves between cones', async () => {
  const { box, worktree, sh, changes, present } = await sparseWorktree();
  await sh(`${WORK}; echo secret > out/.env`);
  await worktree.wipeAndCheckOut(['--detach', 'main'], [], 'used');
  expect(box.exists(join(worktree.path, 'out'))).toBe(false);
  const moves: [string[] | null, string[]][] = [
    [['out/a'], ['top', 'out/a']],
    [null, TRACKED],
    [['far'], ['top', 'far/a']],
    [[], ['top']],
  ];
  for (const [cone, files] of moves) {
    await setCone(worktree, cone);
    expect([await readCone(worktree), present(), await changes()]).toEqual([cone, files, ['']]);
  }
  expect(box.git('ls-files', '--sparse', { cwd: worktree.path })).toContain('out/\n');
  expect(box.git('ls-files', '-t')).not.toMatch(/^S/m);
});
