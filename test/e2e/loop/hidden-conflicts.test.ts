// Ways in which a lane can look whole and resolved when it is not.
import { expect, test } from 'vitest';
import { project } from './project.ts';

test('a conflict that leaves no markers holds the lane until its note is deleted', async () => {
  const box = project(
    {
      binary: { passes: 1, does: 'work; printf "\\0lane" > binary/f' },
      deleted: { passes: 1, does: 'work; echo lane >> deleted/f' },
      folder: { passes: 1, does: 'work; mkdir folder/f; touch folder/f/x' },
    },
    { files: { 'binary/f': '\0base', 'deleted/f': 'base\n', 'folder/other': '' } },
  );
  const ids = ['binary', 'deleted', 'folder'];
  const retryWith = async (script: string) => {
    for (const id of ids) box.script(id, script);
    await box.lanes('retry', ...ids);
    return box.lanes('run', '--merge');
  };
  await box.run();
  box.git('rm', 'deleted/f');
  box.commit('Meanwhile', { 'binary/f': '\0target', 'folder/f': '' });
  expect(await box.lanes('merge', '--all', '--json')).toMatchObject({
    code: 1,
    json: { results: ids.map(() => ({ outcome: 'failed' })) },
  });

  expect(await retryWith('true')).toMatchObject({ code: 1 });
  expect((await box.status()).tasks).toMatchObject(ids.map((id) => ({ id, reason: 'conflict' })));
  for (const id of ids) expect(box.prompt(id, 2)).toMatch(new RegExp(`- ${id}/f.*delete LANES-CONFLICTS\\.txt`, 's'));
  // The note comes back with the folder.
  await box.lanes('clean', '--all');
  for (const id of ids) expect(await box.lanes('finish', id), id).toMatchObject({ code: 1 });

  expect(await retryWith('rm LANES-CONFLICTS.txt')).toMatchObject({ code: 0 });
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
