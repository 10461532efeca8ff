import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, folder, folders, lands, savedCopies, savedRefs, writes } from './helpers.ts';

test('what turns up in a landed lane is saved before its folder is reused, also where the index hides it', async () => {
  const box = sandbox();
  await lands(box, [writes('a')]);
  const cwd = folder(box, 'lane-1');
  box.git('update-index', '--assume-unchanged', 'README.md', { cwd });
  box.write(join(cwd, 'README.md'), 'hidden\n');
  box.write(join(cwd, 'clone/inner.txt'), 'nested\n');
  box.git('init', '--quiet', 'clone', { cwd });
  const { output } = await lands(box, [writes('b')]);
  expect(output).toMatch(/a: Saved what was left in lane-1.*git branch <name> refs\/lanes\//);
  expect(savedCopies(box, 'README.md')).toContain('hidden');
  expect(savedCopies(box, 'clone/inner.txt')).toEqual(['nested']);
  expect(box.git('ls-files')).toBe('README.md\na.txt\nb.txt');
});

test('dropping keeps commits of the branch, of a detached HEAD and of no ref, and uncommitted files', async () => {
  const box = sandbox();
  box.git('config', 'core.logAllRefUpdates', 'false');
  await exits(1, box, 'run', box.tasks([writes('a', { verify: 'false' })]));
  const cwd = folder(box, 'lane-1');
  const commit = (name: string) => {
    box.write(join(cwd, name), name);
    box.git('add', name, { cwd });
    box.git('commit', '--quiet', '--message', name, { cwd });
  };
  commit('on-branch');
  for (const name of ['abandoned', 'detached']) {
    box.git('checkout', '--quiet', '--detach', 'main', { cwd });
    commit(name);
  }
  box.write(join(cwd, 'untracked'), 'untracked');
  expect((await exits(0, box, 'drop', 'a')).output).toContain('git branch <name> refs/lanes/a.');
  await exits(0, box, 'clean');
  for (const name of ['on-branch', 'abandoned', 'detached', 'untracked'])
    expect(savedCopies(box, name)).toContain(name);
  expect(box.git('branch', '--list', 'lanes/*')).toBe('');
});

test('a folder whose leftovers git cannot store is kept whole, and the next task is not held up', async () => {
  const box = sandbox({ files: { '.gitattributes': '*.secret filter=crypt\n' } });
  box.git('config', 'filter.crypt.clean', 'false');
  box.git('config', 'filter.crypt.required', 'true');
  await lands(box, [writes('a')]);
  box.write(folder(box, 'lane-1/key.secret'), 'key\n');
  const { output } = await lands(box, [writes('b')]);
  expect(box.read(join(output.match(/cannot store, to (.*)\./)?.[1], 'key.secret'))).toBe('key\n');
});

test("the user's worktrees are untouched: one that is away, and one in the place of an old lane", async () => {
  const box = sandbox();
  const away = join(box.dir, 'away');
  box.git('worktree', 'add', '--quiet', '-b', 'mine', away);
  renameSync(away, `${away}-unplugged`);
  await lands(box, [writes('a')]);
  const cwd = folder(box, 'lane-1');
  box.git('worktree', 'remove', '--force', cwd);
  box.git('worktree', 'add', '--quiet', '-b', 'squatter', cwd);
  box.write(join(cwd, 'draft.txt'), 'draft\n');
  await lands(box, [writes('b')]);
  box.git('worktree', 'lock', folder(box, 'stage-1'));
  await exits(0, box, 'clean', '--all');

  expect(folders(box)).toEqual(['lane-1', 'stage-1']);
  expect(box.git('status', '--short', '--branch', { cwd })).toBe('## squatter\n?? draft.txt');
  renameSync(`${away}-unplugged`, away);
  expect(box.git('status', '--short', '--branch', { cwd: away })).toBe('## mine');
});

test("a copy of the repository leaves the original's lanes alone, and a moved one goes on", async () => {
  const box = sandbox();
  await exits(
    1,
    box,
    'run',
    '--parallel',
    '1',
    box.tasks([writes('a', { verify: `test -e ${box.dir}/pass` }), writes('b')]),
  );
  box.write(join(box.dir, 'pass'), '');
  const [copy, moved] = [join(box.dir, 'copy'), join(box.dir, 'moved')];
  cpSync(box.root, copy, { recursive: true });
  box.write(folder(box, 'lane-1/a.txt'), 'edited\n');
  await exits(0, box, 'finish', 'a', { cwd: copy });
  await exits(0, box, 'drop', 'b', { cwd: copy });
  await exits(0, box, 'clean', '--all', { cwd: copy });
  expect(box.git('status', '--short', '--branch', { cwd: folder(box, 'lane-1') })).toBe('## lanes/a\n M a.txt');
  expect(box.git('status', '--short', '--branch', { cwd: folder(box, 'lane-2') })).toBe('## lanes/b');

  renameSync(box.root, moved);
  await exits(0, box, 'finish', 'a', { cwd: moved });
  await exits(0, box, 'merge', '--all', { cwd: moved });
  expect(box.read(join(moved, 'b.txt'))).toBe('b\n');
  expect(box.read(join(moved, 'a.txt'))).toBe('edited\n');
});

test('lanes go on after the folder around them and the repository is moved', async () => {
  const box = sandbox({ folder: 'old/repo' });
  await exits(0, box, 'run', box.tasks([writes('a')]));
  renameSync(join(box.dir, 'old'), join(box.dir, 'new'));
  const cwd = join(box.dir, 'new/repo');
  const lane = (await exits(0, box, 'path', 'a', { cwd })).stdout.trim();
  expect(box.git('status', '--short', '--branch', { cwd: lane })).toBe('## lanes/a');
  await exits(0, box, 'merge', 'a', { cwd });
  expect(box.exists(join(box.dir, 'old'))).toBe(false);
});

test('a folder deleted by hand is made again from its branch, pruned or not', async () => {
  const box = sandbox();
  await exits(0, box, 'run', '--parallel', '1', box.tasks([writes('a'), writes('b')]));
  rmSync(folder(box, 'lane-1'), { recursive: true });
  box.git('worktree', 'prune');
  rmSync(folder(box, ''), { recursive: true });
  expect((await exits(0, box, 'path', 'a')).stdout.trim()).toBe(folder(box, 'lane-1'));
  expect(box.read(folder(box, 'lane-1/a.txt'))).toBe('a\n');
  await exits(0, box, 'merge', '--all');
  expect(box.git('ls-files')).toBe('README.md\na.txt\nb.txt');
});

test.each([[['lanes/a', 'lanes/b/deep']], [['lanes', 'lanes-a']]])(
  'the branches %j are never overwritten',
  async (names) => {
    const box = sandbox();
    const start = box.git('rev-parse', 'HEAD');
    for (const name of names) box.git('branch', name);
    await lands(box, [writes('a'), writes('b')]);
    expect(
      box.git('for-each-ref', '--format=%(refname:short) %(objectname)', 'refs/heads/lanes*', 'refs/heads/lanes'),
    ).toBe(names.map((name) => `${name} ${start}`).join('\n'));
    expect(savedRefs(box)).toHaveLength(2);
  },
);
