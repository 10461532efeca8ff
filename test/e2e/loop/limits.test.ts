import { expect, test } from 'vitest';
import { APPROVE, project } from './project.ts';

const COSTS = `work; result '{"costUsd":0.4}'`;
const limited = (seconds: number) => `result '{"session":"s1","retryAfterSeconds":${seconds}}'`;
const passesAt = (id: string, call: number) => `echo "FAIL $(cat ${id}/file)"; test $(cat ${id}/file) = ${call}`;

test("a task's budget stops it within a pass of the limit, and binds its retry too", async () => {
  const box = project({
    dear: { does: COSTS, budget: 1, verify: passesAt('dear', 4) },
    reviewed: { does: COSTS, budget: 0.4, reviews: APPROVE },
    cheap: { does: COSTS },
  });
  expect(await box.run()).toMatchObject({ code: 4 });
  expect(await box.byId()).toMatchObject({
    dear: { reason: 'budget', passes: 3, costUsd: 1.2, next: 'lanes edit dear --budget 3 && lanes retry dear' },
    reviewed: { reason: 'budget' },
    cheap: { state: 'ready' },
  });
  expect(box.calls('reviewed')).toEqual(['execute 1 new']);

  await box.lanes('retry', 'dear');
  expect(await box.lanes('run', '--only', 'dear')).toMatchObject({ code: 4 });
  expect(box.calls('dear')).toHaveLength(3);
  expect((await box.lanes('edit', 'dear', '--budget', '3', '--json')).json.next).toBe('lanes retry dear');
  await box.lanes('retry', 'dear');
  expect(await box.lanes('run', '--only', 'dear')).toMatchObject({ code: 0 });
  expect(await box.task('dear')).toMatchObject({ passes: 4, costUsd: 1.6 });
});

test("the run's budget counts reviews, and starts nothing once it is spent", async () => {
  const box = project({
    a: { does: COSTS, reviews: `result '{"verdict":"approve","costUsd":0.3}'` },
    b: { does: COSTS, verify: 'false' },
    c: {},
  });
  const run = await box.run('--parallel', '1', '--budget', '1');
  expect(run).toMatchObject({ code: 4, stdout: expect.stringContaining('$1.10. It stopped at its budget.') });
  expect(await box.byId()).toMatchObject({
    a: { costUsd: 0.7 },
    b: { reason: 'budget', passes: 1 },
    c: { state: 'todo' },
  });
});

test('says that a budget cannot bind an agent that reports no cost', async () => {
  const box = project({ a: { agent: 'codex' }, b: {} });
  box.program('codex', 'exit 1');
  const { stdout } = await box.run('--budget', '5', '--only', 'a', 'b');
  const before = stdout.slice(0, stdout.indexOf('Run 1 works'));
  expect(before).toMatch(/warning: .*codex/);
  expect(before).toMatch(/warning: .*bot/);
  expect(await box.task('b')).toMatchObject({ state: 'ready', costUsd: null });
});

test('--max-passes bounds all lanes together, and the next run goes on with their counts', async () => {
  const box = project({ a: { verify: passesAt('a', 3) }, b: { verify: passesAt('b', 3) }, c: {} });
  const run = await box.run('--max-passes', '3', '--parallel', '2');
  expect(run).toMatchObject({
    code: 4,
    stdout: expect.stringMatching(/Waiting for a run.*→ lanes run.*stopped at --max-passes/s),
  });
  expect(box.lines('calls')).toHaveLength(3);

  expect(await box.lanes('run')).toMatchObject({ code: 0 });
  expect(box.calls('a')).toEqual(['execute 1 new', 'execute 2 new', 'execute 3 new']);
  expect(box.lines('calls')).toHaveLength(7);
});

test('a limit parks every lane of that agent and no other', async () => {
  const box = project(
    {
      hit: { does: `work; ${limited(3600)}` },
      same: {},
      free: { agent: 'other', does: 'echo "429: rate limit reached"; work' },
    },
    { settings: { parallel: 1 } },
  );
  const run = box.spawn('run', box.file);
  await run.printed('free: ready');
  const parked = { state: 'todo', passes: 0, waitingOn: [expect.objectContaining({ why: 'quota' })] };
  expect(await box.byId()).toMatchObject({ hit: parked, same: parked });
  expect(box.calls('same')).toEqual([]);
  run.interrupt();
  expect(await run.done).toMatchObject({ code: 130 });
});

test('after the reset a lane goes on where it was, having used no pass', async () => {
  const box = project({
    a: { passes: 1, does: `if [ $CALL = 1 ]; then work; ${limited(0.2)}; fi` },
    b: { passes: 1, reviews: `if [ $CALL = 1 ]; then ${limited(0.2)}; else ${APPROVE}; fi` },
  });
  expect(await box.run('--max-passes', '3')).toMatchObject({ code: 0 });
  expect(box.calls('a')).toEqual(['execute 1 new', 'execute 1 s1']);
  expect(box.calls('b')).toEqual(['execute 1 new', 'review 1 new', 'review 1 new']);
});

test('a pass that waits for its reviewer has been counted, and is not made again', async () => {
  const box = project({ a: { reviews: `if [ $CALL = 1 ]; then ${limited(0.2)}; else ${APPROVE}; fi` } });
  expect(await box.run('--max-passes', '1')).toMatchObject({ code: 4 });
  expect(await box.run()).toMatchObject({ code: 0 });
  expect(box.calls('a')).toEqual(['execute 1 new', 'review 1 new', 'review 1 new']);
});

test.each([
  ['quota: stop', { quota: 'stop' }, 60, 1],
  ['a reset beyond quotaLimit', { quotaLimit: '1h' }, 7200, 1],
  ['waits that add up to quotaLimit', { quotaLimit: '2s' }, 0, 2],
])('%s ends the run with exit 4', async (_, retry, seconds, calls) => {
  const hooks = { laneEnd: 'echo $LANES_TASK $LANES_STATE $LANES_REASON >> "$NOTES/hooks"' };
  const box = project({ a: { does: `work; ${limited(seconds)}` }, b: {} }, { settings: { parallel: 1, retry, hooks } });
  expect(await box.run()).toMatchObject({ code: 4 });
  expect(await box.byId()).toMatchObject({
    a: { reason: 'quota', passes: 0, next: 'lanes retry a' },
    b: { state: 'todo' },
  });
  expect(box.lines('calls')).toHaveLength(calls);
  expect(box.lines('hooks')).toEqual(['a failed quota']);
  const record = JSON.parse(box.read(`${(await box.task('a')).evidence}/pass-1/pass.json`));
  expect(record).toMatchObject({ step: 'execute', session: 's1' });

  box.script('a', 'true');
  await box.lanes('retry', 'a');
  expect(await box.lanes('run')).toMatchObject({ code: 0 });
  expect(box.calls('a').at(-1)).toBe('execute 1 s1');
});
