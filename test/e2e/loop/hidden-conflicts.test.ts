// Ways in which a lane can look whole and resolved when it is not.
import { expect, test } from 'vitest';
import { project } from './project.ts';

test.each([
  ['a binary file', { 'a/f': '\0base' }, 'printf "\\0lane" > a/f', 'printf "\\0target" > a/f'],
  ['a file that the target deleted', { 'a/f': 'base\n' }, 'echo lane >> a/f', 'rm a/f'],
  ['a file that meets a folder', { 'a/other': '' }, 'mkdir a/f; touch a/f/x', 'touch a/f'],
])('a conflict in %s holds the lane until its note is deleted', async (_, files, lane, target) => {
  const box = project({ a: { passes: 1, does: `work; ${lane}` } }, { files });
  await box.run();
  await box.start('sh', '-c', target).done;
  box.commit();
  expect(await box.lanes('merge', 'a')).toMatchObject({ code: 1 });

  box.script('a', 'true');
  await box.lanes('retry', 'a');
  expect(await box.lanes('run', '--merge')).toMatchObject({ code: 1 });
  expect(await box.task('a')).toMatchObject({ reason: 'conflict' });
  expect(box.prompt('a', 2)).toMatch(/- a\/f.*delete LANES-CONFLICTS\.txt/s);
  // The note comes back with the folder.
  await box.lanes('clean', '--all');
  expect(await box.lanes('finish', 'a')).toMatchObject({ code: 1 });

  box.script('a', 'rm LANES-CONFLICTS.txt');
  await box.lanes('retry', 'a');
  expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
  expect(box.git('log', '--all', '--format=%h', '--', 'LANES-CONFLICTS.txt')).toBe('');
});

test('short conflict markers do not land either', async () => {
  const files = { '.gitattributes': '* conflict-marker-size=5\n', 'a/file': 'base\n' };
  const box = project({ a: { passes: 1, does: 'work lane' } }, { files });
  await box.run();
  box.commit('Meanwhile', { 'a/file': 'target\n' });
  await box.lanes('merge', 'a');
  await box.lanes('open', 'a');
  expect(await box.lanes('finish', 'a')).toMatchObject({ code: 1, output: expect.stringContaining('markers') });
});

const halfRebased = (flag: string) => `work lane; git commit -qam One; echo > a/second; git add a; git commit -qm Two
  git rebase ${flag} side; work both; git add a`;

function withSide(does: string) {
  const box = project({ a: { passes: 1, does } }, { files: { 'a/file': 'base\n' } });
  box.git('switch', '-qc', 'side');
  box.commit('Side', { 'a/file': 'side\n' });
  box.git('switch', '-q', 'main');
  return box;
}

test.each(['--merge', '--apply'])('a rebase %s that an agent leaves half done is undone, and fails', async (flag) => {
  const box = withSide(halfRebased(flag));
  const run = await box.run('--merge');
  expect(run).toMatchObject({ code: 1, output: expect.stringContaining('Saved a rebase that was left half done') });
  expect(box.changes('a')).toEqual(['M a/file', 'A a/second']);
});

test("a person's rebase is left for them to finish", async () => {
  const box = withSide('');
  const cwd = (await box.lanes('open', 'h', '--paths', 'a/')).stdout.trim();
  await box.start('sh', '-c', `work() { echo $1 > a/file; }; ${halfRebased('')}`, { cwd }).done;
  expect(await box.lanes('finish', 'h')).toMatchObject({ code: 2, stderr: expect.stringContaining('--continue') });
  await box.lanes('stop', 'h');
  await box.lanes('open', 'h');
  box.git('-c', 'core.editor=true', 'rebase', '--continue', { cwd });
  expect(await box.lanes('finish', 'h')).toMatchObject({ code: 0 });
  expect(box.changes('h')).toEqual(['M a/file', 'A a/second']);
});

test('a move of the target by an agent is undone and reported, though the checkout is on another branch', async () => {
  const does = 'work; git add a; git commit -qm Mine; git branch -f main';
  const box = project({ a: { passes: 1, does } }, { settings: { target: 'main' } });
  box.git('switch', '-qc', 'feature');
  await box.run();
  const { warnings } = (await box.lanes('report', '--json')).json;
  expect(warnings).toEqual([expect.stringContaining('A lane moved the target main')]);
});

test('a failed command is advised to start clean', async () => {
  const box = project({ half: { run: 'mkdir half; touch half/file; false' } });
  await box.run();
  expect(await box.task('half')).toMatchObject({ next: 'lanes retry half --fresh' });
});
