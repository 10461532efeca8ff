import { describe, expect, test } from 'vitest';
import { project, sharedRun } from './project.ts';

describe('failures', () => {
  const seen = sharedRun(
    {
      setup: {},
      crashes: { does: 'work; echo out of memory >&2; exit 7' },
      recovers: { does: '[ $CALL = 3 ] || exit 1; work' },
      blocked: { does: `work; result '{"blocked":"Please log in"}'` },
      'review-blocked': { reviews: `result '{"blocked":"No key"}'` },
      parrot: { does: 'cat "$LANES_PROMPT_FILE"', passes: 2 },
      asks: { does: 'echo "Which file do you mean? Anyway: all done."', passes: 1 },
      strays: { does: 'work; echo $CALL > stray', passes: 2 },
      wrong: { verify: 'echo "FAIL: $(cat wrong/file) left"; false', passes: 4 },
      command: { run: 'echo "error: no such rule"; exit 2' },
      behind: { after: ['wrong'] },
    },
    { settings: { setup: '[ $LANES_TASK != setup ] || { echo no registry; exit 9; }' } },
  );

  test.each([
    ['setup', 'setup', 0, /exited with 9.*no registry/s],
    ['crashes', 'agent', 3, /code 7.*out of memory/],
    ['blocked', 'agent', 1, /blocked: Please log in/],
    ['review-blocked', 'agent', 1, /reviewer is blocked: No key/],
    ['parrot', 'no-changes', 2, /No file was changed/],
    ['asks', 'no-changes', 1, /No file was changed/],
    ['strays', 'scope', 2, /outside its paths: stray/],
    ['wrong', 'verify', 4, /FAIL: 4 left/],
    ['command', 'agent', 1, /no such rule/],
  ])('%s fails as %s after %i passes', (id, reason, passes, detail) => {
    expect(seen.tasks[id]).toMatchObject({ state: 'failed', reason, passes, detail: expect.stringMatching(detail) });
    // The two that changed nothing have one cause, and so share a command.
    const { next } = seen.tasks[id];
    expect(seen.run.stdout).toContain(`→ ${reason === 'no-changes' ? next.replace(id, 'parrot asks') : next}`);
  });

  test('the run goes on past them, and exits 1', () => {
    expect(seen.run.code).toBe(1);
    expect(seen.tasks).toMatchObject({ recovers: { state: 'ready', passes: 3 }, behind: { state: 'todo' } });
    expect(seen.run.stdout).toContain('Waits for wrong to land.');
    expect(seen.box.calls('setup')).toEqual([]);
    expect(seen.box.calls('blocked')).toHaveLength(1);
    expect(seen.box.changes('blocked')).toEqual(['A blocked/file']);
  });
});

test('stale and repeat exit 3, ahead of a plain failure', async () => {
  const noisy = 'echo "FAIL sum ($$ms) at $(date +%T) in $(mktemp), pid $$"; false';
  const box = project(
    {
      still: { does: 'work same', verify: 'false' },
      empty: { does: 'true' },
      circles: { verify: noisy },
      moves: { verify: 'echo "FAIL $PWD/test-$(cat moves/file).js"; test $(cat moves/file) = 4' },
      plain: { verify: 'false', passes: 1 },
    },
    { settings: { passes: 9, stale: 2 } },
  );
  expect(await box.run()).toMatchObject({ code: 3 });
  expect(await box.byId()).toMatchObject({
    still: { reason: 'stale', passes: 3 },
    empty: { reason: 'stale', passes: 2 },
    circles: { reason: 'repeat', passes: 3 },
    moves: { state: 'ready', passes: 4 },
  });
});

test('time-outs: overall, silent, after the result, and in a check', async () => {
  const box = project(
    {
      endless: { does: 'work; while echo busy; do sleep 0.1; done', timeout: '1s' },
      silent: { does: 'work; sleep 600' },
      lingers: { does: `work; result '{"response":"done"}'; while echo busy; do sleep 0.1; done` },
      holder: { does: 'work; sleep 600 &' },
      check: { verify: `trap 'exit 0' TERM; sleep 600 & wait`, timeout: '3s' },
    },
    { settings: { parallel: 5, silence: '3s', linger: '200ms' } },
  );
  expect(await box.run()).toMatchObject({ code: 1 });
  const timedOut = (words: string) => ({ reason: 'timeout', passes: 1, detail: expect.stringContaining(words) });
  expect(await box.byId()).toMatchObject({
    endless: timedOut('did not finish within 1s'),
    silent: timedOut('printed nothing for 3s'),
    lingers: { state: 'ready' },
    holder: { state: 'ready' },
    check: timedOut('timed out after 3s'),
  });
  expect(box.changes('silent')).toEqual(['A silent/file']);
  expect(box.leftovers()).toEqual([]);
});

test('says when the target itself fails a project check, and only then', async () => {
  const box = project(
    { innocent: {}, fixes: { does: 'mkdir fixes; touch fixes/fix' } },
    { settings: { verify: 'test -e fixes/fix', passes: 1 } },
  );
  expect((await box.run()).stdout).toMatch(/The target itself fails: main at \w+ does not pass `test -e fixes\/fix`/);
  expect(await box.byId()).toMatchObject({ innocent: { reason: 'verify' }, fixes: { state: 'ready' } });

  const guilty = project({ breaks: {} }, { settings: { verify: 'test ! -e breaks', passes: 1 } });
  expect(await guilty.run()).toMatchObject({ code: 1, stdout: expect.not.stringContaining('target itself') });
});

test('tells the user and the agent of a red target after the first pass', async () => {
  const box = project({ a: {} }, { settings: { verify: 'echo $LANES_TASK >> "$NOTES/checks"; grep -q 3 a/file' } });
  expect(await box.run()).toMatchObject({ code: 0, stdout: expect.stringContaining('The target itself fails') });
  expect(box.prompt('a', 2)).toMatch(/The target itself fails.*exited with 1/s);
  // Three passes, and the target once.
  expect(box.lines('checks')).toHaveLength(4);
});

test.each([
  ['--parallel', '0'],
  ['--parallel', '-1'],
  ['--parallel', 'many'],
  ['--max-passes', '0'],
  ['--budget', '-1'],
  ['--paralel', '2'],
])('%s %s exits 2 before anything starts', async (...flags) => {
  const box = project({ a: {} });
  expect(await box.run(...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(flags[0].slice(2)) });
  expect(box.calls('a')).toEqual([]);
});
