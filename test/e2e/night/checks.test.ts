import { describe, expect, test } from 'vitest';
import { project, sharedRun } from '../loop/project.ts';
import { landed } from '../merge/helpers.ts';

const logs = (name) => `echo "${name} $LANES_TASK" >> "$NOTES/checks"`;
const outcomes = (checks) => checks.map(({ exitCode, skipped, flaky }) => skipped ?? (flaky ? 'flaky' : exitCode));

describe('a run with limited and flaky checks', () => {
  const FLAKY = 'rm "$NOTES/failed" || { : > "$NOTES/failed"; echo bad luck; exit 1; }';
  const verify = [
    { run: `${logs('api')}; { echo $LANES_BASE; cat "$LANES_CHANGED"; } > "$NOTES/given"`, paths: 'api/' },
    { run: logs('slow'), paths: ['!docs/'], at: 'merge' },
    { run: FLAKY, paths: 'web/' },
  ];
  const shared = sharedRun(
    { api: { does: `work; echo > 'api/two words'` }, web: { passes: 1 }, docs: {} },
    { settings: { verify, retry: { check: 1 }, parallel: 1 } },
    '--merge',
  );

  test('runs a check only for its paths and at its place, and records the others as skipped', async () => {
    const { box } = shared;
    expect(box.lines('checks')).toEqual(['api api', 'api api', 'slow api', 'slow web']);
    const { history, landing } = await box.task('api');
    expect(outcomes(history[0].checks)).toEqual([0, 'merge', 'paths']);
    expect(outcomes(landing.checks)).toEqual([0, 0, 'paths']);
    expect(history[0].checks[1]).toMatchObject({ exitCode: null, log: null });
    expect(box.lines('given')).toEqual([landing.parent, 'api/file', 'api/two words']);
  });

  test('does not land a change that no check applies to', () => {
    expect(shared.run.code).toBe(5);
    expect(shared.tasks.docs).toMatchObject({ state: 'ready', unverified: true, worktree: expect.any(String) });
    expect(shared.run.stdout).toContain('unverified: no check applies to what it changed');
  });

  test('tries a failed check again in the lane and on the stage, and reports each flake', async () => {
    const { box, run } = shared;
    const { history, landing } = await box.task('web');
    expect([history[0].checks, landing.checks].map((checks) => outcomes(checks)[2])).toEqual(['flaky', 'flaky']);
    expect(box.read(landing.checks[2].log)).toContain('bad luck');
    expect(box.calls('web')).toHaveLength(1);
    expect(run.stdout).toMatch(/Flaky checks\n {2}rm .* failed and then passed 2 times/);
    expect((await box.lanes('report', '--json')).json.flaky).toEqual([{ command: FLAKY, count: 2 }]);
  });
});

test('a check that always fails is tried once more, is no flake, and is the cause of the stall', async () => {
  const box = project(
    { a: { does: 'work same', verify: `${logs('own')}; false` } },
    { settings: { retry: { check: 1 }, stale: 1 } },
  );
  const run = await box.run();
  expect(run.code).toBe(3);
  expect(box.lines('checks')).toHaveLength(4);
  expect(run.stdout).toContain('(stale: verify, 2 passes)');
  expect(run.stdout).not.toMatch(/flaky/i);
  expect((await box.byId()).a).toMatchObject({ reason: 'stale', cause: 'verify' });
});

test.each([
  [false, ['all', 'a', 'all', 'b', 'all', 'c']],
  [true, ['all', 'a', 'all', 'b', 'a', 'all', 'c', 'a', 'b']],
])('with merge.recheck %s, the stage runs %j', async (recheck, expected) => {
  const task = (id) => ({ verify: [logs('all'), logs(id)] });
  const box = project(
    { a: task('a'), b: task('b'), c: task('c') },
    { settings: { verify: logs('all'), merge: { recheck } } },
  );
  await box.run();
  box.write(`${box.env.NOTES}/checks`, '');
  await box.lanes('merge', 'a', 'b', 'c');
  expect(landed(box)).toEqual(['a', 'b', 'c']);
  expect(box.lines('checks').map((line) => line.split(' ')[0])).toEqual(expected);
});
