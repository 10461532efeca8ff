import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesWithNewMarkers } from '../../src/git/changes.ts';
import { isAncestor } from '../../src/git/commits.ts';
import { readConfig } from '../../src/git/config.ts';
import { Git } from '../../src/git/git.ts';
import { findRepository } from '../../src/git/repository.ts';
import { checkedOutBranch, missingTarget, requireIdentity } from '../../src/git/requirements.ts';
import { sandbox } from '../support/sandbox.ts';

test('exit code 1 is an answer, and any other failure throws', async () => {
  const box = sandbox();
  const git = Git.at(box.root);
  const [first, second] = [box.commit(), box.commit()];
  expect(await isAncestor(git, first, second)).toBe(true);
  expect(await isAncestor(git, second, first)).toBe(false);
  await expect(isAncestor(git, first, 'missing')).rejects.toMatchObject({ code: 'git-failed' });
  await expect(git.attempt(['-c', 'alias.die=!kill -9 0', 'die'])).rejects.toThrow(/killed by SIGKILL/);
});

test('a broken config is not taken for an empty one, a detached HEAD, no identity or no commit', () => {
  const box = sandbox();
  const repo = findRepository(box.root);
  box.write('.git/config', '[broken');
  for (const read of [readConfig, checkedOutBranch, requireIdentity, () => missingTarget(repo, 'other')])
    expect(() => read(repo)).toThrow(/bad config line/);
});

test('a file that git cannot read is not taken for one without conflict markers', async () => {
  const box = sandbox();
  const [from, to] = [box.commit(), box.commit('Conflict', { file: '<<<<<<< ours\n' })];
  const git = Git.at(box.root);
  expect(await filesWithNewMarkers(git, from, to)).toEqual(['file']);
  const blob = box.git('rev-parse', `${to}:file`);
  for (const path of ['file', `.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`]) rmSync(join(box.root, path));
  await expect(filesWithNewMarkers(git, from, to)).rejects.toMatchObject({ code: 'git-failed' });
});
