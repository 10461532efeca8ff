import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { sandbox } from '../../support/sandbox.ts';
import { exits, lands, savedCopies, writes } from './helpers.ts';

function withSubmodule() {
  const box = sandbox();
  const cwd = join(box.dir, 'library');
  box.write(join(cwd, 'lib.txt'), 'lib\n');
  box.git('init', '--quiet', { cwd });
  box.git('add', '.', { cwd });
  box.git('commit', '--quiet', '--message', 'Start', { cwd });
  box.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', cwd, 'lib');
  box.commit('Add the library');
  return box;
}

test('submodules are there in lanes and on the stage; a pointer that only the lane can follow is refused and kept', async () => {
  const box = withSubmodule();
  box.git('config', 'diff.ignoreSubmodules', 'all');
  const config = box.read('.git/config');
  const verify = 'test -s lib/lib.txt';
  const bump = { id: 'bump', paths: 'lib', run: 'cd lib; echo own > own.txt; git add .; git commit -qm Own', verify };
  const { output } = await exits(
    1,
    box,
    'run',
    '--merge',
    '--parallel',
    '1',
    box.tasks([writes('a', { verify }), bump]),
  );
  expect((await box.status()).tasks).toMatchObject([{ state: 'merged' }, { state: 'failed' }]);
  expect(output).toMatch(/submodule lib/);
  expect((await exits(0, box, 'clean', '--all')).stdout).toContain('its submodule lib has work of its own');
  await exits(0, box, 'drop', 'bump');
  await exits(0, box, 'clean');
  expect(savedCopies(box, 'own.txt')).toContain('own');
  expect(box.git('status', '--short', '--ignore-submodules=none')).toBe('');
  expect(box.read('.git/config')).toBe(config);
});

test("a submodule commit that only the user's checkout has, or whose remote is out of reach, will do", async () => {
  const box = withSubmodule();
  box.write('lib/lib.txt', 'unpushed\n');
  box.git('commit', '--quiet', '--all', '--message', 'Unpushed', { cwd: 'lib' });
  box.commit('Use it');
  rmSync(join(box.dir, 'library'), { recursive: true });
  await lands(box, [writes('a', { verify: 'grep unpushed lib/lib.txt' })]);
  expect(box.read('a.txt')).toBe('a\n');
});

test("a lane can move a submodule to its remote's new commit, which has a submodule of its own", async () => {
  const box = withSubmodule();
  const cwd = join(box.dir, 'library');
  box.git('config', '--global', 'protocol.file.allow', 'always');
  box.git('clone', '--quiet', cwd, join(box.dir, 'inner'));
  box.git('submodule', '--quiet', 'add', '../inner', 'inner', { cwd });
  box.git('commit', '--quiet', '--message', 'Nest', { cwd });
  const [tip, before] = [cwd, 'lib'].map((cwd) => box.git('rev-parse', 'HEAD', { cwd }));
  const run = `cd lib && git fetch -q origin && git checkout -q ${tip} && git submodule -q update --init`;
  await lands(box, [{ id: 'bump', paths: 'lib', run, verify: 'test -s lib/inner/lib.txt' }]);
  expect(box.git('rev-parse', 'HEAD:lib')).toBe(tip);
  await exits(0, box, 'clean');
  expect(box.git('rev-parse', 'HEAD', { cwd: 'lib' })).toBe(before);
  expect(box.git('fsck', '--no-dangling', { cwd: 'lib' })).toBe('');
});

test('a lane can turn a submodule into plain files', async () => {
  const box = withSubmodule();
  const run = 'git rm -q --cached lib; rm lib/.git .gitmodules';
  await exits(0, box, 'run', box.tasks([{ id: 'a', paths: ['lib', 'lib/', '.gitmodules'], run, verify: 'true' }]));
  expect(box.git('ls-tree', '-r', '--name-only', 'lanes/a')).toBe('README.md\nlib/lib.txt');
});

test('no lane starts while a submodule cannot be had', async () => {
  const box = withSubmodule();
  box.git('update-index', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
  box.git('commit', '--quiet', '--message', 'Point nowhere');
  await exits(1, box, 'run', box.tasks([writes('a', { run: `touch ${box.dir}/ran` })]));
  expect(await box.task('a')).toMatchObject({ reason: 'setup' });
  expect(box.exists('../ran')).toBe(false);
});

test('no lane starts while a required filter fails, and it does once that is fixed', async () => {
  const box = sandbox({ files: { '.gitattributes': '*.bin filter=store\n', 'big.bin': 'content\n' } });
  for (const [key, value] of Object.entries({ clean: 'cat', smudge: 'false', required: 'true' }))
    box.git('config', `filter.store.${key}`, value);
  const run = `touch ${box.dir}/ran; cp big.bin a.txt`;
  expect((await exits(1, box, 'run', box.tasks([writes('a', { run })]))).output).toMatch(/failed \(setup\).*filter/s);
  expect(box.exists('../ran')).toBe(false);
  box.git('config', 'filter.store.smudge', 'cat');
  await exits(0, box, 'retry', 'a');
  await exits(0, box, 'run', '--merge');
  expect(box.read('a.txt')).toBe('content\n');
});

const lfs = findProgram('git-lfs');
test.skipIf(!lfs)('LFS files are whole in lanes, and land as pointers', async () => {
  const box = sandbox();
  symlinkSync(lfs, join(box.dir, 'bin/git-lfs'));
  box.git('lfs', 'install');
  box.git('lfs', 'track', '*.bin');
  box.commit('Big', { 'old.bin': 'old content\n' });
  const verify = 'grep "old content" old.bin && grep "new content" new.bin';
  await lands(box, [{ id: 'a', paths: 'new.bin', run: 'sed s/old/new/ old.bin > new.bin', verify }]);
  expect(box.git('cat-file', 'blob', 'HEAD:new.bin')).toContain('oid sha256:');
  expect(box.read('new.bin')).toBe('new content\n');
  expect(box.git('status', '--short')).toBe('');
});

test('files that .worktreeinclude names are copied in and never committed, even by force', async () => {
  const box = sandbox({ files: { '.gitignore': '.env\nother.log\n', '.worktreeinclude': '.env\nlocal/\n' } });
  const copied = { '.env': 'TOKEN=1\n', 'app/.env': 'TOKEN=2\n', 'local/not ignored': 'TOKEN=3\n' };
  for (const [path, content] of Object.entries({ ...copied, 'other.log': 'x' })) box.write(path, content);
  const verify = 'grep TOKEN .env && test -s app/.env -a -s "local/not ignored" -a ! -e other.log';
  const forced = 'echo b > b.txt; echo more >> .env; git add -f .; git commit -qm Everything';
  await lands(box, [writes('a', { verify }), writes('b', { run: forced, verify })]);
  await exits(0, box, 'clean');
  expect(box.git('log', '--all', '--format=', '--name-only')).not.toMatch(/env|local/);
  expect(box.read('.env')).toBe('TOKEN=1\n');
});
