import { describe, expect, test } from 'vitest';
import { adds, landed, makeReady, project, snapshot, succeeds, tasksOf } from './helpers.ts';

describe('work that only looks done', () => {
  test('a caller of a name that another lane renamed fails as integration, with the output', async () => {
    const box = project({
      files: { 'lib.mjs': 'export const old = 1;\n' },
      settings: { verify: 'for f in *.mjs; do node $f || exit; done' },
    });
    const merge = await box.lanes(
      'run',
      box.tasks([
        { id: 'rename', paths: 'lib.mjs', run: 'echo "export const fresh = 1;" > lib.mjs' },
        { id: 'caller', paths: 'use.mjs', run: `echo "import { old } from './lib.mjs';" > use.mjs` },
      ]),
    );
    expect(merge.code).toBe(0);
    await succeeds(box, 'merge', 'rename');
    const before = snapshot(box);

    const refused = await box.lanes('merge', 'caller');
    expect(refused.code).toBe(1);
    expect(refused.output).toContain("does not provide an export named 'old'");
    expect(refused.output).toContain('lanes retry caller');
    expect((await box.task('caller')).reason).toBe('integration');
    expect(snapshot(box)).toEqual(before);
  });

  test("an ignored file, from the lane or from an earlier candidate's check, is not on the stage", async () => {
    const box = project({ files: { '.gitignore': 'cache/\n' } });
    const fillsCache = 'mkdir -p cache; touch cache/x';
    await makeReady(
      box,
      adds('a', { verify: fillsCache }),
      adds('b', { run: `echo b > b.txt; ${fillsCache}`, verify: 'test -e cache/x' }),
    );
    expect((await box.lanes('merge', '--all')).code).toBe(1);
    expect(await tasksOf(box)).toMatchObject({ a: { state: 'merged' }, b: { reason: 'integration' } });
  });

  test('an edit before or during the merge voids the proof', async () => {
    const box = project();
    await makeReady(box, adds('before'), adds('during'));
    const { before, during } = await tasksOf(box);
    box.write(`${before.worktree}/before.txt`, 'edited\n');
    box.program('check', `echo edited > ${during.worktree}/during.txt`);

    const merge = await box.lanes('merge', '--all');
    expect(merge).toMatchObject({ code: 1, output: expect.stringContaining('lanes finish before') });
    expect(landed(box)).toEqual([]);
    expect(await tasksOf(box)).toMatchObject({ before: { state: 'open' }, during: { state: 'open' } });

    box.program('check', 'true');
    await succeeds(box, 'finish', 'during');
    await succeeds(box, 'merge');
    expect(box.read('during.txt')).toBe('edited\n');
  });

  test('an unverified lane lands only by name or with --allow-unverified', async () => {
    const box = project({ settings: { verify: [] } });
    const run = await box.lanes('run', '--merge', box.tasks([adds('a'), adds('checked', { verify: 'true' })]));
    expect(run.code, run.output).toBe(5);
    const all = await box.lanes('merge', '--all');
    expect(all).toMatchObject({ code: 5, output: expect.stringContaining('lanes merge a') });
    expect((await box.lanes('merge', '--dry-run', '--json')).json.queue).toMatchObject([{ id: 'a', lands: false }]);
    expect(landed(box)).not.toContain('a');

    await succeeds(box, 'merge', 'a');
    await succeeds(box, 'run', '--merge', '--allow-unverified', box.tasks([adds('b')]));
    expect(landed(box).sort()).toEqual(['a', 'b', 'checked']);
  });
});

describe("other tasks' checks", () => {
  test.each([1, 3])('run on a lane that began before they landed, each once, at depth %i', async (depth) => {
    const box = project({ settings: { merge: { depth } } });
    const guards = { verify: ['check', 'test ! -e bad.txt'] };
    await makeReady(box, adds('a', guards), adds('bad'), adds('c', { verify: 'test -e c.txt' }));

    const merge = await box.lanes('merge', '--all');
    expect(merge).toMatchObject({ code: 1, output: expect.stringContaining("a's check `test ! -e bad.txt`") });
    expect(landed(box)).toEqual(['a', 'c']);
    const { checks } = (await box.task('c')).landing;
    expect(checks.map(({ command }) => command)).toEqual(['check', 'test -e c.txt', 'test ! -e bad.txt']);
  });

  test('still run after a retry has brought the lane up to the target', async () => {
    const box = project({ settings: { retry: { integration: 1 } } });
    await makeReady(box, adds('a', { verify: 'test ! -e bad.txt' }), adds('bad'));
    const run = await box.lanes('run', '--merge');
    expect(run).toMatchObject({ code: 1, output: expect.stringContaining('Retry 1 of 1') });
    expect(landed(box)).toEqual(['a']);
  });

  test('are not held against a lane once later work has made them obsolete', async () => {
    const box = project();
    await makeReady(box, adds('a', { verify: 'test -e a.txt' }), adds('b'));
    await succeeds(box, 'merge', 'a');
    box.git('mv', 'a.txt', 'moved.txt');
    box.commit();
    expect((await succeeds(box, 'merge', 'b')).output).toContain('fails without this lane too');
  });
});

test('a target that is red by itself is named, and costs no retry', async () => {
  const box = project({ settings: { verify: 'test ! -e broken', retry: { integration: 2 } } });
  await makeReady(box, adds('a'));
  box.commit('Break it', { broken: '' });
  const run = await box.lanes('run', '--merge');
  expect(run.code).toBe(1);
  expect(run.output).toMatch(/The target itself fails.*`lanes merge a`.*→ lanes merge a/s);
  expect(run.output).not.toContain('Retry 1');

  box.git('revert', '--no-edit', 'HEAD');
  await succeeds(box, 'merge', 'a');
  expect(landed(box)).toEqual(['a']);
});
