import { expect, test } from 'vitest';
import type { Sandbox } from '../../support/sandbox.ts';
import { adds, landed, makeReady, paste, project, replaceLine, succeeds, TEN_LINES, tasksOf } from './helpers.ts';

/** Lands the tasks in this order. */
const land = (box: Sandbox, ...tasks: object[]) => succeeds(box, 'run', '--merge', '--parallel', '1', box.tasks(tasks));

/** As `git pull --rebase` does. */
function rebase(box: Sandbox, from: string) {
  box.git('switch', '--quiet', '--create', 'upstream', from);
  box.commit('Theirs', { 'theirs.txt': 'theirs\n' });
  box.git('rebase', '--quiet', 'upstream', 'main');
}

function squash(box: Sandbox, from: string) {
  box.git('reset', '--soft', from);
  return box.commit('All of it');
}

const LOST = { state: 'reverted', lost: true };

test('a task that is reset away holds back what comes after it, until its commit is brought back', async () => {
  const box = project();
  await land(box, adds('a'));
  box.git('reset', '--hard', 'HEAD~');
  const run = await box.lanes('run', '--merge', box.tasks([adds('b', { after: 'a' })]));
  expect(run.code, run.output).not.toBe(0);
  expect(box.exists('b.txt')).toBe(false);
  expect((await box.lanes('status')).stdout).toContain('reverted (by hand)');
  expect(await box.lanes('revert', 'a')).toMatchObject({ code: 2, stderr: expect.stringContaining('by hand') });

  box.git('reflog', 'expire', '--expire=now', '--all');
  box.git('gc', '--quiet', '--prune=now');
  box.commit('Mine', { 'mine.txt': 'mine\n' });
  const a = await box.task('a');
  expect(a).toMatchObject(LOST);
  expect(await paste(box, a.detail?.match(/`(git cherry-pick.*?)`/)?.[1] ?? 'false')).toMatchObject({ code: 0 });
  expect(await box.task('a')).toMatchObject({ state: 'merged', lost: false, commit: box.git('rev-parse', 'main') });
  await succeeds(box, 'run', '--merge', box.tasks([adds('b', { after: 'a' })]));
  expect(landed(box)).toEqual(['a', 'b']);
});

test('its file has such a task done again, ahead of a lane that was built on it', async () => {
  const box = project();
  const tasks = [adds('a'), adds('b', { after: 'a' })];
  await land(box, adds('a'));
  await makeReady(box, ...tasks);
  box.git('reset', '--hard', 'HEAD~');
  for (const flags of [['--dry-run'], ['--accept-collisions']]) {
    expect((await box.lanes('merge', 'b', ...flags)).output).toContain('It comes after a, which is no longer on');
  }
  expect(landed(box)).toEqual([]);

  expect((await succeeds(box, 'run', '--merge', box.tasks(tasks))).output).toContain('added to be done again');
  expect(landed(box)).toEqual(['a', 'b']);
});

test('a reset during the checks keeps a dependant from landing', async () => {
  const box = project();
  await land(box, adds('a'));
  await makeReady(box, adds('b', { after: 'a' }));
  const gate = box.gate();
  box.program('check', gate.wait);
  const merge = box.spawn('merge', 'b');
  await gate.reached();
  box.git('reset', '--hard', 'HEAD~');
  gate.open();
  expect((await merge.done).code).toBe(1);
  expect(await tasksOf(box)).toMatchObject({ a: LOST, b: { state: 'ready' } });
  expect(landed(box)).toEqual([]);
});

const REWRITES: [string, (box: Sandbox, start: string) => unknown][] = [
  ['a rebase', rebase],
  ['a squash that drops the trailers', squash],
  [
    'an amend with a new message and another file',
    (box) => {
      box.write('mine.txt', 'mine\n');
      box.git('add', 'mine.txt');
      box.git('commit', '--amend', '--message', 'Reworded');
    },
  ],
];

test.each(['squash', 'merge'].flatMap((strategy) => REWRITES.map(([name, how]) => [name, strategy, how] as const)))(
  'after %s, with strategy %s, each task is merged and can be reverted alone',
  async (_, strategy, rewrite) => {
    const box = project({ settings: { merge: { strategy } } });
    const start = box.git('rev-parse', 'main');
    // Both lanes begin at `start`, which shows in the history under `strategy: merge`.
    await makeReady(box, adds('a'), adds('b'));
    await succeeds(box, 'merge', '--all');
    rewrite(box, start);
    const files = box.git('ls-files').split('\n');
    const { a, b } = await tasksOf(box);
    expect([a.state, b.state]).toEqual(['merged', 'merged']);
    expect(box.git('rev-list', 'main').split('\n')).toEqual(expect.arrayContaining([a.commit, b.commit]));

    box.git('reflog', 'expire', '--expire=now', '--all');
    box.git('gc', '--quiet', '--prune=now');
    expect((await box.lanes('why', 'b.txt:1', '--json')).json.task).toBe('b');
    await succeeds(box, 'revert', 'b');
    expect(box.git('ls-files').split('\n')).toEqual(files.filter((file) => file !== 'b.txt'));
  },
);

test('tasks that changed the same line are all found in their squash', async () => {
  const box = project({ files: { 'list.txt': TEN_LINES } });
  const start = box.git('rev-parse', 'main');
  const edits = (id: string, from: string) => ({ id, paths: 'list.txt', run: replaceLine('list.txt', from, id) });
  await land(box, edits('a', '5'), edits('b', 'a'));
  const merged = { state: 'merged', commit: squash(box, start) };
  expect(await tasksOf(box)).toMatchObject({ a: merged, b: merged });
  expect((await box.lanes('why', 'list.txt:5', '--json')).json.task).toBe('b');
});

test('a task that was edited in an amend is merged, and is reverted as edited while its trailer vouches for that', async () => {
  const box = project();
  await land(box, adds('a'));
  box.write('a.txt', 'corrected\n');
  box.git('commit', '--all', '--amend', '--message', 'Reworded');
  expect(await box.task('a')).toMatchObject({ state: 'merged', commit: box.git('rev-parse', 'main') });
  expect(await box.lanes('revert', 'a')).toMatchObject({ code: 1, output: expect.stringContaining('changed by hand') });

  box.git('commit', '--amend', '--message', 'Reworded\n\nLane: a');
  await succeeds(box, 'revert', 'a');
  expect(box.exists('a.txt')).toBe(false);
});

test.each([
  ['most of its lines', `${TEN_LINES.replace('5', 'five')}11\n`, 'merged'],
  ['other lines in its file', '1\nmine\n', 'reverted'],
])('a task whose commit is replaced by one with %s', async (_, text, state) => {
  const box = project({ files: { 'ten.txt': TEN_LINES } });
  await land(box, adds('a', { run: 'cp ten.txt a.txt' }));
  box.git('reset', '--soft', 'HEAD~');
  box.commit('Mine', { 'a.txt': text });
  expect((await box.task('a')).state).toBe(state);
});

test('a task is followed through a rebase across a rename of its file', async () => {
  const box = project({ files: { 'old.txt': TEN_LINES } });
  await land(box, { id: 'a', paths: 'old.txt', run: replaceLine('old.txt', '5', 'a') });
  box.git('switch', '--quiet', '--create', 'upstream', 'HEAD~');
  box.git('mv', 'old.txt', 'new.txt');
  box.commit('Rename');
  box.git('rebase', '--quiet', 'upstream', 'main');
  expect((await box.lanes('why', 'new.txt:5', '--json')).json).toMatchObject({ task: 'a', checks: [] });
  await succeeds(box, 'revert', 'a');
  expect(box.read('new.txt')).toBe(TEN_LINES);
});

test('only the task that a rebase drops, or that an amend empties, is gone', async () => {
  const box = project();
  await land(box, adds('a'), adds('b'), adds('c'));
  box.git('rebase', '--onto', 'HEAD~3', 'HEAD~2');
  box.git('rm', 'c.txt');
  box.git('commit', '--amend', '--no-edit', '--allow-empty');
  expect(landed(box)).toEqual(['b', 'c']);
  expect(await tasksOf(box)).toMatchObject({ a: LOST, b: { state: 'merged' }, c: LOST });
});

test('a revert is followed too', async () => {
  const box = project();
  const start = box.git('rev-parse', 'main');
  await land(box, adds('a'), adds('b'));
  await succeeds(box, 'revert', 'a');
  box.git('reset', '--hard', 'HEAD~');
  expect((await box.task('a')).state).toBe('merged');

  await succeeds(box, 'revert', 'a');
  squash(box, start);
  expect(await tasksOf(box)).toMatchObject({ a: { state: 'reverted' }, b: { state: 'merged' } });
});

test('an id goes back to the task that landed under it, once its namesake is dropped', async () => {
  const box = project();
  await land(box, adds('a'));
  await succeeds(box, 'open', 'a', '--paths', 'other.txt');
  expect(await box.lanes('revert', 'a')).toMatchObject({ code: 2, stderr: expect.stringContaining('lanes drop a') });
  await succeeds(box, 'drop', 'a');
  await succeeds(box, 'revert', 'a');
  expect(box.exists('a.txt')).toBe(false);
});

test('a lane that was fast-forwarded, merged or squashed by hand is merged with no commit, and can be reverted', async () => {
  const box = project();
  const bringIn = {
    forwarded: () => box.git('merge', '--ff-only', 'lanes/forwarded'),
    merged: () => box.git('merge', '--no-ff', '--no-edit', 'lanes/merged'),
    squashed: () => box.commit('Mine', { 'squashed.txt': 'squashed\n', 'mine.txt': 'mine\n' }),
  };
  const ids = Object.keys(bringIn);
  await makeReady(box, ...ids.map((id) => adds(id)));
  const expected = Object.entries(bringIn).map(([id, byHand]) => {
    byHand();
    return { id, state: 'merged', commit: box.git('rev-parse', 'main'), collisions: [] };
  });
  const tip = box.commit('Later', { 'later.txt': 'later\n' });
  const { queue } = (await succeeds(box, 'merge', '--dry-run', '--json')).json;
  expect(queue).toMatchObject(ids.map((id) => ({ id, lands: true, alreadyOnTarget: true })));
  await succeeds(box, 'merge', ...ids);
  expect((await box.status()).tasks).toMatchObject(expected);
  expect(box.git('rev-parse', 'main')).toBe(tip);

  for (const id of ids) {
    const before = box.git('rev-parse', 'main');
    await succeeds(box, 'revert', id);
    expect(box.git('diff', '--name-status', before, 'main')).toBe(`D\t${id}.txt`);
  }
});

test('a lane of which the target has only a part is not taken for merged', async () => {
  const box = project({ files: { 'list.txt': TEN_LINES } });
  const run = `${replaceLine('list.txt', '1', 'a')} && ${replaceLine('list.txt', '10', 'b')}`;
  await makeReady(box, { id: 'a', paths: 'list.txt', run });
  box.commit('Half', { 'list.txt': TEN_LINES.replace('1', 'a') });
  await box.lanes('merge', 'a');
  expect(await box.task('a')).toMatchObject({ state: 'failed', reason: 'collision' });
});
