import { describe, expect, test } from 'vitest';
import { project, replaceLine, succeeds, TEN_LINES } from '../merge/helpers.ts';

const EDIT = 'echo lane > src/b';

/** The user commits to `src/a` and `other` while the lane runs `script`. */
async function meanwhile(script: string, settings = {}) {
  const box = project({ files: { 'src/a': TEN_LINES, 'src/b': 'old\n', other: 'old\n' }, settings });
  const gate = box.gate();
  const run = box.spawn('run', box.tasks([{ id: 'b', paths: 'src/', run: `${gate}; ${script}` }]));
  await gate.reached();
  const mine = box.commit('Mine', { 'src/a': TEN_LINES.replace('2', 'mine').replace('9', 'also'), other: 'mine\n' });
  gate.open();
  const { output } = await run.done;
  await box.lanes('merge', 'b');
  return { box, output, changed: box.git('diff', '--name-only', mine, 'main') };
}

describe.each(['strict', 'grow'])("under scope: %s, the user's commit survives", (scope) => {
  test.each([
    `${EDIT}; git add -A; git reset --soft main; git commit -qm tidy`,
    `${EDIT}; git reset -q main`,
    `${EDIT}; git commit -qam mine; git merge -q -s ours main -m merge`,
    `${EDIT}; git update-ref HEAD main`,
    `git reset -q --hard main; ${EDIT}`,
    `${EDIT}; git commit -qam mine; git rebase -q main`,
    `${EDIT}; git commit -qam mine; git merge -q --no-commit --no-ff main`,
  ])('%s', async (script) => {
    const { changed, output } = await meanwhile(script, { scope });
    expect(changed, output).toBe('src/b');
  });
});

test.each(['true', 'git rebase main || git rebase --abort', 'git checkout main -- other'])(
  'a soft reset over the same lines is a collision, and not an overwrite, after `%s`',
  async (before) => {
    const edit = `${replaceLine('src/a', '2', 'lane')}; git commit -qam mine`;
    const { box, changed } = await meanwhile(`${edit}; ${before}; git reset -q --soft main`);
    expect(changed).toBe('');
    expect(await box.task('b')).toMatchObject({ reason: 'collision' });
  },
);

test.each([
  `git reset -q --hard main; ${replaceLine('src/a', 'mine', 'both')}`,
  `${replaceLine('src/a', '2', 'lane')}; git commit -qam mine; git merge main; git checkout --ours src/a; ${replaceLine('src/a', 'lane', 'both')}`,
])('lines that the lane has seen and changed are its work: %s', async (script) => {
  const { box, changed } = await meanwhile(script);
  expect(changed).toBe('src/a');
  expect(box.read('src/a')).toContain('both');
});

test.each([
  ['git reset -q --hard HEAD~1', 'squash'],
  ['git checkout -q HEAD~1', 'merge'],
  ['git reset -q --soft HEAD~1', 'merge'],
  ['git checkout -q -b copy feature', 'merge'],
  ['git reset -q --hard feature', 'squash'],
  ['git reset -q --soft feature', 'merge'],
])('after `%s` only the edit lands, by %s', async (move, strategy) => {
  const box = project({
    files: { 'src/a': 'old\n', 'src/b': 'old\n' },
    settings: { scope: 'grow', merge: { strategy } },
  });
  const mine = box.commit('Mine', { 'src/a': 'mine\n' });
  box.git('switch', '-qc', 'feature');
  box.commit('Unfinished', { draft: 'draft\n' });
  box.git('switch', '-q', 'main');
  await succeeds(box, 'run', '--merge', box.tasks([{ id: 'b', paths: 'src/', run: `${move}; ${EDIT}` }]));
  expect(box.git('diff', '--name-only', mine, 'main')).toBe('src/b');
  expect(box.git('log', '--format=%s', 'main')).not.toContain('Unfinished');
});

test('a person may bring a branch into a lane by a reset', async () => {
  const box = project();
  box.git('switch', '-qc', 'feature');
  box.commit('Draft', { draft: 'draft\n' });
  box.git('switch', '-q', 'main');
  const cwd = (await succeeds(box, 'open', 'a', '--paths', 'draft')).stdout.trim();
  box.git('reset', '--hard', 'feature', { cwd });
  await succeeds(box, 'finish', 'a');
  await succeeds(box, 'merge', 'a');
  expect(box.read('draft')).toBe('draft\n');
});

test.each([
  ['a failed pass', 'echo $LANES_PASS | sed s/1/TOKEN/ > a.txt'],
  [
    'a file that was committed and removed',
    'echo TOKEN > keys; git add keys; git commit -qm keys; git rm -q keys; echo > a.txt',
  ],
])("%s stays out of the target's history", async (_, run) => {
  const box = project({ settings: { verify: '! grep TOKEN a.txt', merge: { strategy: 'merge' } } });
  await succeeds(box, 'run', '--merge', box.tasks([{ id: 'a', paths: 'a.txt', run, passes: 2 }]));
  expect(box.git('log', '--patch', '-m', 'main', '--', 'a.txt', 'keys')).not.toContain('+TOKEN');
  expect(box.git('log', '--full-history', '--oneline', 'main', '--', 'keys')).toBe('');
  expect(box.git('rev-list', '--merges', '--count', 'main')).toBe('1');
});

test.each(['git merge -q main', 'git rebase -q main', 'git merge -q main; git stash'])(
  'after `%s` a lane may take back what the target added',
  async (bringIn) => {
    const { box, output } = await meanwhile(
      `${EDIT}; git commit -qam mine; ${bringIn}; ${replaceLine('src/a', 'also', '9')}`,
    );
    expect(box.read('src/a')).toBe(TEN_LINES.replace('2', 'mine'));
    expect(output).not.toContain('HEAD was moved');
  },
);

test('a reset to an older commit is named, and an edit to lines that changed since is a collision', async () => {
  const box = project({ files: { a: 'old\n' } });
  box.commit('Mine', { a: 'mine\n' });
  const run = await box.lanes(
    'run',
    '--merge',
    box.tasks([{ id: 'a', paths: 'a', run: 'git reset -q --hard HEAD~1; echo lane > a' }]),
  );
  expect(run.output).toContain('Landing keeps the later changes to a');
  expect(await box.task('a')).toMatchObject({ reason: 'collision' });
});
