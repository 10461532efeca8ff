import { describe, expect, test } from 'vitest';
import {
  adds,
  landed,
  makeReady,
  paste,
  project,
  replaceLine,
  snapshot,
  succeeds,
  TEN_LINES,
  tasksOf,
} from './helpers.ts';

const edits = (id: string, file: string, from: string) => ({ id, paths: file, run: replaceLine(file, from, id) });

describe('a file that the target changed too', () => {
  test('fails the lane, names the commit, and lands on record once accepted', async () => {
    const box = project({ files: { 'a.txt': TEN_LINES } });
    await makeReady(box, edits('top', 'a.txt', '1'));
    const outside = box.commit('By hand', { 'a.txt': TEN_LINES.replace('10', 'ten') }).slice(0, 8);
    const before = snapshot(box);

    const refused = await box.lanes('merge', 'top');
    expect(refused.code).toBe(1);
    expect(refused.output).toContain(`a.txt (changed on the target by ${outside})`);
    expect(refused.output).toContain('lanes merge top --accept-collisions');
    expect(snapshot(box)).toEqual(before);
    const collisions = [{ kind: 'target-changed', path: 'a.txt', with: outside }];
    expect(await box.task('top')).toMatchObject({ state: 'failed', reason: 'collision', collisions });

    await succeeds(box, 'merge', 'top', '--accept-collisions');
    expect(box.read('a.txt')).toBe(TEN_LINES.replace('10', 'ten').replace('1', 'top'));
    expect(box.git('log', '-1', '--format=%(trailers)')).toBe('Lane: top\nLane-Collision: target-changed a.txt');
    const task = await box.task('top');
    expect(task).toMatchObject({ state: 'merged', collisions, landing: { accepted: collisions } });
    expect(JSON.parse(box.read(`${task.evidence}/merge.json`)).accepted).toEqual(collisions);
  });

  test('two failed lanes on the same file land in one train', async () => {
    const box = project({ files: { 'a.txt': TEN_LINES }, settings: { merge: { depth: 2 } } });
    for (const [id, line] of [
      ['top', '1'],
      ['middle', '5'],
    ]) {
      await succeeds(box, 'run', box.tasks([edits(id, 'a.txt', line)]), '--only', id);
      box.commit('By hand', { 'a.txt': `${box.read('a.txt')}more\n` });
      expect((await box.lanes('merge')).code).toBe(1);
    }
    await succeeds(box, 'merge', 'top', 'middle', '--accept-collisions');
    expect(landed(box)).toEqual(['top', 'middle']);
  });

  test('is only reported under `collisions: warn`, where a conflict still fails', async () => {
    const files = { 'a.txt': TEN_LINES, 'b.txt': TEN_LINES };
    const box = project({ files, settings: { merge: { collisions: 'warn' } } });
    await makeReady(box, edits('clash', 'b.txt', '10'), edits('top', 'a.txt', '1'));
    box.commit('By hand', { 'a.txt': TEN_LINES.replace('10', 'ten'), 'b.txt': TEN_LINES.replace('10', 'ten') });

    const merge = await box.lanes('merge', '--all', '--json');
    expect(merge.code).toBe(1);
    expect(merge.json.results).toMatchObject([
      { id: 'clash', outcome: 'failed', reason: 'conflict', message: expect.stringContaining('b.txt') },
      { id: 'top', outcome: 'landed', collisions: [{ kind: 'target-changed', path: 'a.txt' }] },
    ]);
    expect(merge.stderr).toContain('despite a.txt');
    expect(box.git('status', '--porcelain')).toBe('');
  });
});

describe('a file outside the paths', () => {
  test('names the lane that holds it or has changed it, and lands only when accepted and checked', async () => {
    const box = project({ files: { 'held.txt': TEN_LINES } });
    await makeReady(box, edits('holder', 'held.txt', '1'));
    const run = `echo x > stray.txt; echo x > free.txt; ${replaceLine('held.txt', '10', 'stray')}`;
    expect((await box.lanes('run', box.tasks([adds('stray', { run })]))).code).toBe(1);
    const free = { kind: 'out-of-scope', path: 'free.txt', with: null };
    expect(await box.task('stray')).toMatchObject({
      reason: 'scope',
      collisions: [free, { kind: 'claimed', path: 'held.txt', with: 'holder' }],
    });

    expect((await box.lanes('merge', 'stray', 'holder')).code).toBe(1);
    expect(landed(box)).toEqual(['holder']);

    box.program('check', 'echo not yet; false');
    const red = await box.lanes('merge', 'stray', '--accept-collisions');
    expect(red).toMatchObject({ code: 1, output: expect.stringContaining('not yet') });
    box.program('check', 'true');
    const merge = await succeeds(box, 'merge', 'stray', '--accept-collisions', '--json');
    expect(merge.json.results[0].collisions).toEqual([
      free,
      { kind: 'out-of-scope', path: 'held.txt', with: null },
      { kind: 'target-changed', path: 'held.txt', with: 'holder' },
    ]);
    expect(landed(box)).toEqual(['holder', 'stray']);
  });

  test('is found by the stage itself, also under `collisions: warn`', async () => {
    const box = project({ settings: { shared: { 'log.txt': 'union' } } });
    await makeReady(box, adds('a', { run: 'echo a > a.txt; echo a > log.txt' }));
    box.settings({ verify: 'check', merge: { collisions: 'warn' } });
    await succeeds(box, 'open', 'logger', '--paths', 'log.txt');

    const { code, json } = await box.lanes('merge', 'a', '--json');
    expect(code).toBe(1);
    expect(json.results).toMatchObject([
      { reason: 'collision', collisions: [{ kind: 'claimed', path: 'log.txt', with: 'logger' }] },
    ]);
  });

  test('a failed lane whose own paths were taken waits, and the other named lanes land', async () => {
    const box = project();
    await box.lanes('run', box.tasks([adds('stray', { run: 'echo > stray.txt; echo > x.txt' }), adds('good')]));
    await succeeds(box, 'open', 'taker', '--paths', 'stray.txt');

    const merge = await box.lanes('merge', 'stray', 'good', '--accept-collisions');
    expect(merge).toMatchObject({ code: 5, output: expect.stringContaining('stray.txt is held by the lane taker') });
    expect(landed(box)).toEqual(['good']);
  });

  test('the command in the failure allows exactly those files, whatever their names', async () => {
    const box = project();
    const names = ['app/[id]/it is.tsx', '-dash', '!bang', '{a,b}.txt', '$(x).txt', 'é.txt'];
    const run = `mkdir -p 'app/[id]'; ${names.map((name) => `echo x > './${name}'`).join('; ')}`;
    const failed = await box.lanes('run', box.tasks([adds('odd', { run })]));
    const { next } = await box.task('odd');
    expect(failed.output).toContain(next);

    const allowed = await paste(box, next);
    expect(allowed.code, allowed.output).toBe(0);
    expect(allowed.stdout).toContain('holds none of them yet');
    await succeeds(box, 'open', 'neighbour', '--paths', 'a.txt', 'app/i/');
    await succeeds(box, 'merge', 'odd');
    expect(names.filter((name) => !box.exists(name))).toEqual([]);
  });
});

test('--dry-run forecasts the whole queue in order, and moves and runs nothing', async () => {
  const box = project({
    files: { 'a.txt': TEN_LINES, 'list.txt': 'one\n' },
    settings: { shared: { 'list.txt': 'merge' } },
  });
  const lists = (id: string) => adds(id, { run: `echo ${id} > list.txt` });
  await makeReady(box, lists('first'), lists('second'), edits('top', 'a.txt', '1'), adds('notes'), adds('edited'));
  box.commit('By hand', { 'a.txt': TEN_LINES.replace('10', 'ten') });
  box.write('notes.txt', 'mine\n');
  const tasks = await tasksOf(box);
  box.write(`${tasks.edited.worktree}/edited.txt`, 'later\n');
  box.program('check', `touch ${box.dir}/checked`);
  const before = snapshot(box);

  expect((await succeeds(box, 'merge', '--dry-run', '--json')).json.queue).toMatchObject([
    { id: 'first', lands: true },
    { id: 'second', lands: false, conflicts: ['list.txt'] },
    { id: 'top', lands: false, collisions: [{ kind: 'target-changed', path: 'a.txt' }], conflicts: [] },
    { id: 'notes', lands: false, message: expect.stringContaining('notes.txt') },
    { id: 'edited', lands: false, message: expect.stringContaining('edited after') },
  ]);
  const accepted = await succeeds(box, 'merge', 'top', '--dry-run', '--accept-collisions');
  expect(accepted.stdout).toMatch(/top +would be verified and land +despite a\.txt/);
  expect(snapshot(box)).toEqual(before);
  expect(await tasksOf(box)).toEqual(tasks);
  expect(box.exists(`${box.dir}/checked`)).toBe(false);
});
