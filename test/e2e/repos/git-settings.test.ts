import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, lands, writes } from './helpers.ts';

const SETTINGS = {
  none: {},
  'of display': {
    'status.showUntrackedFiles': 'no',
    'status.showStash': 'true',
    'status.renames': 'copies',
    'diff.renames': 'copies',
    'diff.noprefix': 'true',
    'diff.orderFile': '.order',
    'diff.ignoreSubmodules': 'all',
    'diff.external': 'false',
    'diff.relative': 'true',
    'color.ui': 'always',
    'color.diff': 'always',
    'log.showSignature': 'true',
    'format.pretty': 'oneline',
    'core.abbrev': '4',
    'i18n.commitEncoding': 'ISO-8859-1',
  },
  'of storage': {
    'core.autocrlf': 'true',
    'core.safecrlf': 'true',
    'core.fileMode': 'false',
    'core.splitIndex': 'true',
    'core.untrackedCache': 'true',
    'core.ignoreStat': 'true',
    'core.checkStat': 'minimal',
    'core.trustctime': 'false',
    'index.version': '4',
    'extensions.worktreeConfig': 'true',
    'safe.bareRepository': 'explicit',
    'merge.ff': 'false',
    'checkout.workers': '2',
    'commit.cleanup': 'strip',
  },
};

test.each(Object.entries(SETTINGS))('settings: %s', async (name, settings) => {
  const box = sandbox({
    files: { 'infra/x': 'moved\n', 'src/old': 'old\n', 'src/edit': 'one\n', '.order': 'src/*\n' },
  });
  for (const [key, value] of Object.entries(settings))
    box.git('config', key.startsWith('extensions') ? '--local' : '--global', key, value);
  if (name !== 'none') Object.assign(box.env, { LANG: 'de_DE.UTF-8', LANGUAGE: 'de', GIT_LITERAL_PATHSPECS: '1' });
  const tasks = [
    {
      id: 'edit',
      title: 'Größe',
      paths: 'src/',
      run: 'mv src/old src/né; echo two > src/edit',
      verify: 'test -s src/né',
    },
    { id: 'stray', paths: 'lib/', run: 'mkdir lib; git mv infra/x lib/x; echo x > loose', verify: 'true' },
    { id: 'idle', paths: 'idle/', run: 'touch src/*', verify: 'true' },
  ];
  await exits(1, box, 'run', '--merge', '--parallel', '1', box.tasks(tasks));
  expect((await box.status()).tasks).toMatchObject([
    { state: 'merged' },
    { reason: 'scope', collisions: [{ path: 'infra/x' }, { path: 'loose' }] },
    { reason: 'no-changes' },
  ]);
  expect(box.git('ls-files', '-z', 'src')).toBe('src/edit\0src/né\0');
  expect(box.git('log', '-1', '--encoding=UTF-8', '--format=%s')).toContain('Größe');
  expect(box.read('src/edit').trim()).toBe('two');
  const { json } = await exits(0, box, 'diff', 'edit', '--json');
  expect(json.files.map(({ path }) => path).sort()).toEqual(['src/edit', 'src/né', 'src/old']);
  expect((await exits(0, box, 'diff', 'edit')).stdout).toContain(
    '--- a/src/edit\n+++ b/src/edit\n@@ -1 +1 @@\n-one\n+two',
  );
  expect((await exits(0, box, 'why', 'src/edit:1', '--json')).json).toMatchObject({ task: 'edit' });
});

test('a file committed against its attributes, which git always calls modified, is no change', async () => {
  const box = sandbox({ files: { 'dos.bat': 'one\r\ntwo\r\n' }, settings: { setup: 'touch dos.bat' } });
  box.write('.gitattributes', '*.bat text\n');
  box.git('add', '.gitattributes');
  box.git('commit', '--quiet', '--message', 'Attributes');
  const { output } = await lands(box, [writes('a', { run: 'touch dos.bat; echo a > a.txt', verify: 'touch dos.bat' })]);
  expect(output).not.toContain('warning');
  expect(box.git('diff-tree', '--name-only', 'HEAD~', 'HEAD')).toBe('a.txt');
});

test('a folder can become a link, and a file can stop being tracked', async () => {
  const box = sandbox({ files: { 'f/old/x': '1', 'f/built': '2' } });
  const run = 'cd f; mv old new; ln -s new old; echo built > .gitignore; git rm -q --cached built';
  await lands(box, [{ id: 'a', paths: 'f/', run, verify: 'test -s f/old/x' }]);
  expect(box.git('ls-files')).toBe('f/.gitignore\nf/new/x\nf/old');
});

test('names and types of every kind land as they are', async () => {
  const box = sandbox({ files: { 'f/to-folder': '1', 'f/to-file/x': '2', 'f/to-link': '3', 'f/script': '4' } });
  const names = ['with space', '-dash', ':(top)magic', '*star', 'new\nline', 'quo"te', 'back\\slash', '日本語'];
  const script = box.program(
    'make-files',
    `set -e; cd f
    rm -r to-*; mkdir to-folder; echo 1 > to-folder/x; echo 2 > to-file; ln -s nowhere to-link; chmod +x script
    for name in ${names.map((name) => `'${name}'`).join(' ')}; do echo x > "./$name"; done
    : > empty; printf '\\000\\377' > binary; mkfifo pipe
    echo x > "$(printf 'latin\\351')" || true
    git init -q nested; echo x > nested/file`,
  );
  await lands(box, [{ id: 'odd', paths: 'f/', run: script, verify: 'test -x f/script -a -h f/to-link' }]);
  const landed = ['to-folder/x', 'to-file', 'empty', 'binary', 'nested/file', ...names];
  expect(landed.filter((name) => !box.exists(join('f', name)))).toEqual([]);
  expect(box.git('ls-files', '--stage')).not.toContain('160000');
  if (process.platform === 'linux') expect(box.git('ls-files')).toContain('latin\\351');
  expect(box.git('status', '--short')).toBe('');
});
