import { expect, test } from 'vitest';
import { commitsBetween, isMergeBase, makeCommit } from '../../src/git/commits.ts';
import { Git } from '../../src/git/git.ts';
import { findRepository } from '../../src/git/repository.ts';
import { readTip } from '../../src/git/target.ts';
import { sandbox } from '../support/sandbox.ts';

test.each(['trunk', 'alias'])('the tip of %s is current however the branch is moved', async (branch) => {
  const box = sandbox();
  const [repo, git] = [findRepository(box.root), Git.at(box.root)];
  const [first, second] = [box.git('rev-parse', 'HEAD'), box.commit()];
  box.git('symbolic-ref', 'refs/heads/alias', 'refs/heads/trunk');
  const moveTo = (commit: string) => () => box.git('update-ref', 'refs/heads/trunk', commit);
  const pack = () => box.git('pack-refs', '--all');
  const remove = () => box.git('update-ref', '-d', 'refs/heads/trunk');
  const [toFirst, toSecond] = [moveTo(first), moveTo(second)];

  for (const steps of [[toFirst], [toSecond], [toFirst], [pack], [toSecond, pack], [toFirst], [remove], [toSecond]]) {
    for (const step of steps) step();
    const expected = box.git('for-each-ref', '--format=%(objectname)', 'refs/heads/trunk') || undefined;
    expect((await readTip(repo, git, `refs/heads/${branch}`))?.commit).toBe(expected);
  }
});

test('what is known of the commits that were made here agrees with git', async () => {
  const box = sandbox();
  const git = Git.at(box.root).in(box.root, box.env);
  const tree = box.git('rev-parse', 'HEAD^{tree}');
  const commits = [box.git('rev-parse', 'HEAD')];
  for (const parents of [[0], [1], [0], [1], [2, 3], [5]]) {
    const ids = parents.map((index) => commits[index]);
    commits.push(await makeCommit(git, tree, ids, `Commit ${commits.length}`));
  }

  for (const one of commits) {
    for (const other of commits) {
      const between = box.git('rev-list', '--reverse', `${one}..${other}`);
      expect((await commitsBetween(git, one, other)).join('\n')).toBe(between);
      const mergeBase = box.git('merge-base', '--all', one, other);
      for (const base of commits.slice(0, 3)) expect(await isMergeBase(git, base, one, other)).toBe(base === mergeBase);
    }
  }
});
