import { mkdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { worktreeFingerprint } from '../../src/git/fingerprint.ts';
import { Git } from '../../src/git/git.ts';
import { Worktree } from '../../src/git/worktree.ts';
import { sandbox } from '../support/sandbox.ts';

test('changes are noticed in folders that are old enough to be remembered', async () => {
  const box = sandbox({ files: { 'a/b/file': '', 'c/.gitattributes': '* text\n' } });
  const [path, folder] = [join(box.dir, 'lane'), join(box.dir, 'lane/a/b')];
  box.git('worktree', 'add', '--detach', path);
  const worktree = new Worktree(Git.at(box.root), path, join(box.root, '.git/worktrees/lane'));
  await box.until(() => Date.now() - statSync(path).ctimeMs > 2100);
  const fingerprint = () => worktreeFingerprint(worktree, []);
  const clean = fingerprint();

  box.write(join(path, 'c/.gitattributes'), '* -text\n');
  expect(fingerprint()).not.toBe(clean);
  box.write(join(path, 'c/.gitattributes'), '* text\n');
  expect(fingerprint()).toBe(clean);

  const { atime, mtime } = statSync(folder);
  mkdirSync(join(folder, 'empty'));
  utimesSync(folder, atime, mtime);
  expect(fingerprint()).not.toBe(clean);
  rmSync(join(folder, 'empty'), { recursive: true });
  expect(fingerprint()).toBe(clean);
});
