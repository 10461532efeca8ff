// Every answer that is given without starting git must be the one that git would give.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changesBetween, filesWithNewMarkers } from '../../src/git/changes.ts';
import { makeCommit, readBranches } from '../../src/git/commits.ts';
import { Git } from '../../src/git/git.ts';
import { mergeTrees } from '../../src/git/merge-trees.ts';
import { locateCheckout } from '../../src/git/move-target.ts';
import { isKnownMergeBase, knownChanges } from '../../src/git/object-cache.ts';
import { findRepository } from '../../src/git/repository.ts';
import { sandbox } from '../support/sandbox.ts';

function repository() {
  const box = sandbox();
  return { box, git: Git.at(`${box.root}/.git`, box.env) };
}

test('diffs and merge bases that are worked out from earlier ones agree with git', async () => {
  const { box, git } = repository();
  const blobs = ['one', 'two'].map((stdin) => box.git('hash-object', '-w', '--stdin', { stdin }));
  const edit = fc.record({
    path: fc.constantFrom('a', 'a/b', 'a.b', 'a0', 'c', 'é'),
    mode: fc.constantFrom('0', '100644', '100755', '120000'),
    blob: fc.constantFrom(...blobs),
  });
  const edits = fc.array(edit, { minLength: 1, maxLength: 3 });
  let serial = 0;
  const commitEach = async (start: string, list: { path: string; mode: string; blob: string }[]) => {
    let parent = start;
    box.git('read-tree', start);
    for (const { path, mode, blob } of list) {
      box.git('update-index', '--index-info', { stdin: `${mode} ${blob}\t${path}\n` });
      const commit = await makeCommit(git, box.git('write-tree'), [parent], `Edit ${serial++}`);
      await changesBetween(git, parent, commit);
      parent = commit;
    }
    return parent;
  };
  const expectAsGit = async (from: string, to: string) => {
    const listed = (await changesBetween(git, from, to)).map(({ status, path }) => `${status}\0${path}\0`);
    expect(listed.join('')).toBe(box.git('diff-tree', '-r', '-z', '--name-status', from, to));
  };

  const start = box.git('rev-parse', 'HEAD');
  let derived = 0;
  const property = fc.asyncProperty(edits, edits, edits, async (common, ourEdits, theirEdits) => {
    const base = await commitEach(start, common);
    const [ours, theirs] = [await commitEach(base, ourEdits), await commitEach(base, theirEdits)];
    expect(knownChanges(start, ours)).toBeDefined();
    await expectAsGit(start, ours);
    expect([isKnownMergeBase(base, ours, theirs), isKnownMergeBase(start, ours, theirs)]).toEqual([true, false]);
    const { tree } = await mergeTrees(git, { base, ours, theirs, settle: () => undefined });
    if (knownChanges(ours, tree)) derived++;
    await expectAsGit(ours, tree);
  });
  await fc.assert(property, { numRuns: 25, seed: 1 });
  expect(derived).toBeGreaterThan(0);
});

test('a branch is read correctly after it is moved, packed, made symbolic and deleted', async () => {
  const { box, git } = repository();
  const [first, second] = [box.commit('First', { a: '1' }), box.commit('Second', { a: '2' })];
  const steps = [
    ['branch', 'side', first],
    ['branch', '--force', 'side', second],
    ['branch', '--force', 'side', first],
    ['pack-refs', '--all'],
    ['symbolic-ref', 'refs/heads/side', 'refs/heads/main'],
  ];
  for (const step of steps) {
    box.git(...step);
    const [commit, tree] = box.git('rev-parse', 'side', 'side^{tree}').split('\n');
    expect((await readBranches(git, 'side')).get('side')).toEqual({ commit, tree });
  }
  box.git('update-ref', '--no-deref', '-d', 'refs/heads/side');
  expect((await readBranches(git, 'side')).size).toBe(0);
});

test('the checkout of a branch is followed from one folder to another', async () => {
  const { box, git } = repository();
  const repo = findRepository(box.root);
  const locate = () => locateCheckout(repo, git, 'main');
  await locate();
  const head = box.commit();
  expect(await locate()).toEqual({ path: box.root, head });
  box.git('switch', '--detach');
  expect(await locate()).toBeUndefined();
  box.git('worktree', 'add', '../other', 'main');
  expect(await locate()).toEqual({ path: `${box.dir}/other`, head });
});

test('committed conflict markers are found although the file on disk has none', async () => {
  const box = sandbox();
  const git = Git.at(box.root);
  const [from, to] = [box.commit(), box.commit('Conflict', { file: 'text\n>>>>>>> theirs\n' })];
  await changesBetween(git, from, to);
  expect(await filesWithNewMarkers(git, from, to)).toEqual(['file']);
  box.write('file', 'text\n');
  expect(await filesWithNewMarkers(git, from, to)).toEqual(['file']);
});
