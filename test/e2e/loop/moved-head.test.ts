import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { project, replaceLine, succeeds, TEN_LINES, tasksOf } from '../merge/helpers.ts';

const EDIT = 'echo lane > src/b';

/**
 * One run with a lane for each script, which has a folder of its own. The user commits to `src/a` and `other` in each
 * folder while the lanes run, and then merges them. Returns a function that tells what became of a script.
 */
function meanwhile(scripts: string[], settings = {}) {
  const ids = scripts.map((_, index) => `t${index}`);
  const inEachFolder = (files: Record<string, string>) =>
    Object.fromEntries(ids.flatMap((id) => Object.entries(files).map(([path, text]) => [`${id}/${path}`, text])));
  let box: Sandbox;
  let output: string;
  let tasks: Awaited<ReturnType<typeof tasksOf>>;

  beforeAll(async () => {
    const files = inEachFolder({ 'src/a': TEN_LINES, 'src/b': 'old\n', other: 'old\n' });
    box = project({ manual: true, files, settings: { parallel: ids.length, ...settings } });
    const gates = ids.map((id) => box.gate(id));
    const lanes = ids.map((id, at) => ({ id, paths: `${id}/src/`, run: `${gates[at]}; cd ${id}; ${scripts[at]}` }));
    const run = box.spawn('run', box.tasks(lanes));
    await Promise.all(gates.map((gate) => gate.reached()));
    box.commit('Mine', inEachFolder({ 'src/a': TEN_LINES.replace('2', 'mine').replace('9', 'also'), other: 'mine\n' }));
    for (const gate of gates) gate.open();
    ({ output } = await run.done);
    await box.lanes('merge', '--all');
    tasks = await tasksOf(box);
  });
  afterAll(() => box.dispose());

  return (script: string) => {
    const id = ids[scripts.indexOf(script)];
    const landing = ['log', `--grep=^Lane: ${id}$`, '--format=', '--name-only', 'main'];
    const changed = box.git(...landing).replaceAll(`${id}/`, '');
    return { task: tasks[id], output, changed, a: box.read(`${id}/src/a`) };
  };
}

describe.each(['strict', 'grow'])("under scope: %s, the user's commit survives", (scope) => {
  const scripts = [
    `${EDIT}; git add -A; git reset --soft main; git commit -qm tidy`,
    `${EDIT}; git reset -q main`,
    `${EDIT}; git commit -qam mine; git merge -q -s ours main -m merge`,
    `${EDIT}; git update-ref HEAD main`,
    `git reset -q --hard main; ${EDIT}`,
    `${EDIT}; git commit -qam mine; git rebase -q main`,
    `${EDIT}; git commit -qam mine; git merge -q --no-commit --no-ff main`,
  ];
  const outcomeOf = meanwhile(scripts, { scope });

  test.each(scripts)('%s', (script) => {
    const { changed, output } = outcomeOf(script);
    expect(changed, output).toBe('src/b');
  });
});

describe('over lines that the user changed', () => {
  const edit = `${replaceLine('src/a', '2', 'lane')}; git commit -qam mine`;
  const unseen = ['true', 'git rebase main || git rebase --abort', 'git checkout main -- other'];
  const softReset = (before: string) => `${edit}; ${before}; git reset -q --soft main`;
  const seen = [
    `git reset -q --hard main; ${replaceLine('src/a', 'mine', 'both')}`,
    `${edit}; git merge main; git checkout --ours src/a; ${replaceLine('src/a', 'lane', 'both')}`,
  ];
  const outcomeOf = meanwhile([...unseen.map(softReset), ...seen]);

  test.each(unseen)('a soft reset is a collision, and not an overwrite, after `%s`', (before) => {
    expect(outcomeOf(softReset(before))).toMatchObject({ changed: '', task: { reason: 'collision' } });
  });

  test.each(seen)('what the lane has seen and changed is its work: %s', (script) => {
    expect(outcomeOf(script)).toMatchObject({ changed: 'src/a', a: expect.stringContaining('both') });
  });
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

describe('a lane may take back what the target added', () => {
  const ways = ['git merge -q main', 'git rebase -q main', 'git merge -q main; git stash'];
  const script = (bringIn: string) => `${EDIT}; git commit -qam mine; ${bringIn}; ${replaceLine('src/a', 'also', '9')}`;
  const outcomeOf = meanwhile(ways.map(script));

  test.each(ways)('after `%s`', (bringIn) => {
    const { a, output } = outcomeOf(script(bringIn));
    expect(a).toBe(TEN_LINES.replace('2', 'mine'));
    expect(output).not.toContain('HEAD was moved');
  });
});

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
