// A folder that `git status` finds untouched is reused without the usual saving and cleaning.
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, savedRefs, writes } from './helpers.ts';

test.each([
  ['an empty folder', 'mkdir -p left/over', 'test ! -e left'],
  ['an ignored file', 'touch left.log', 'test ! -e left.log'],
  ['an ignored folder', 'mkdir node_modules; touch node_modules/left', 'test ! -e node_modules'],
])('%s that a check leaves is gone from the next lane and the next stage', async (_, leave, isGone) => {
  const settings = { verify: `${isGone} && { ${leave}; }`, merge: { depth: 1 } };
  const box = sandbox({ files: { '.gitignore': '*.log\nnode_modules/\n' }, settings });
  await exits(0, box, 'run', '--merge', '--parallel', '1', box.tasks([writes('a'), writes('b', { after: 'a' })]));
  expect(box.git('ls-files', '?.txt')).toBe('a.txt\nb.txt');
});

test('a commit that only the reflog of an otherwise untouched folder names is saved', async () => {
  const box = sandbox();
  const run = 'git commit -q --allow-empty -m Stray; git reset -q --hard HEAD~; echo a > a.txt';
  await exits(0, box, 'run', '--merge', box.tasks([writes('a', { run }), writes('b', { after: 'a' })]));
  expect(savedRefs(box).map((ref) => box.git('log', '-1', '--format=%s', ref))).toContain('Stray');
});
