import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { markerName, markerVariable } from '../../src/exec/environment.ts';
import { MAX_LOG_BYTES, readLogTail } from '../../src/exec/log.ts';
import { until } from '../support/until.ts';
import { children } from './children.ts';

test('gives the exit code and the output, appends to the log and tells the tracker', async () => {
  const { run, logFile, started, ended } = children();
  expect(await run('echo out; exit 3')).toMatchObject({
    ending: 'exited',
    exitCode: 3,
    output: 'out\n',
    stderrTail: '',
  });
  expect(await run('echo err >&2; kill -9 $$')).toMatchObject({ exitCode: 137, output: 'err\n', stderrTail: 'err\n' });
  expect(readFileSync(logFile, 'utf8')).toBe('out\nerr\n');
  expect(started).toMatchObject([0, 1].map(() => ({ pid: expect.any(Number), start: expect.stringMatching(/\d/) })));
  expect(ended).toEqual(started);
});

test('arguments and input stay text', async () => {
  const { run } = children();
  const text = '$(echo no) `echo no` "é" *';
  expect((await run(['printf', '%s', text])).output).toBe(text);
  expect((await run('cat', { input: text })).output).toBe(text);
  expect((await run('-x')).exitCode).toBe(127);
});

test('stdin is empty without input, and input need not be read', async () => {
  const { run } = children();
  expect(await run('cat')).toMatchObject({ exitCode: 0, output: '' });
  expect(await run('true', { input: 'x'.repeat(5_000_000) })).toMatchObject({ ending: 'exited', exitCode: 0 });
});

test('a child can open its streams by name, as in a terminal', async () => {
  const result = await children().run('cat /dev/stdin > /dev/stderr && echo done > /dev/stdout', { input: 'in\n' });
  expect(result).toMatchObject({ exitCode: 0, stderrTail: 'in\n', output: expect.stringContaining('done\n') });
});

test('runs without a temporary folder', async () => {
  const { run, dir } = children();
  vi.stubEnv('TMPDIR', join(dir, 'missing'));
  const results = Promise.all(['cat', 'true'].map((command) => run(command, { input: 'x'.repeat(1_000_000) })));
  vi.unstubAllEnvs();
  expect(await results).toMatchObject([{ exitCode: 0, output: expect.stringMatching(/^x+\n/) }, { exitCode: 0 }]);
});

test('leaves no descriptor open, however the child ends', async () => {
  const { run } = children();
  // Eight children use up one batch of spare pipes.
  const openAfterEight = async () => {
    for (const command of ['cat', 'sleep 300 &', ['no-such-program'], ['echo', '\0']] as const) {
      await Promise.all([run(command), run(command, { input: 'text' })]);
    }
    return readdirSync('/dev/fd').length;
  };
  const before = await openAfterEight();
  expect(await openAfterEight()).toBeLessThanOrEqual(before);
});

test("a child has PWD, its own marker, its tracker's and those of outer runs", async () => {
  const { run, dir, tracker } = children();
  const lines: string[] = [];
  await run(['env'], { env: { ...markerVariable('outer'), HOME: undefined }, onLine: (line) => lines.push(line) });
  expect(lines).toEqual(
    expect.arrayContaining([`PWD=${dir}`, `${markerName('outer')}=1`, `${markerName(tracker.token)}=1`]),
  );
  expect(lines.filter((line) => line.startsWith('HOME='))).toEqual([]);
});

test('says why a child did not start', async () => {
  const { run, dir, logFile, started } = children();
  writeFileSync(join(dir, 'plain'), '');
  const cases = [
    [await run(['no-such-program']), 'not found'],
    [await run(['./plain']), 'not executable'],
    [await run('true', { cwd: join(dir, 'gone') }), 'does not exist'],
    [await run(['echo', 'x'.repeat(4_000_000)]), 'too long'],
    [await run(['echo', '\0']), 'null bytes'],
  ] as const;
  for (const [result, why] of cases) {
    expect(result).toMatchObject({ ending: 'not-started', exitCode: null, output: expect.stringContaining(why) });
    expect(readFileSync(logFile, 'utf8')).toContain(why);
  }
  expect(started).toEqual([]);
});

test('ends a child at its time limit, or when it goes silent', async () => {
  const { run } = children();
  expect(await run(['sleep', '300'], { timeoutMs: 30 })).toMatchObject({ ending: 'timeout', exitCode: 143 });
  expect(await run(['sleep', '300'], { silenceMs: 30 })).toMatchObject({ ending: 'silent', exitCode: 143 });
});

test('output puts off the silence limit, and a limit of years is no limit of zero', async () => {
  const { run, gate, logFile } = children();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const gates = ['a', 'b', 'c'].map((name) => gate(name));
  const result = run(gates.map((each) => `printf . >&2; ${each}`).join('; '), { silenceMs: 1400, timeoutMs: 1e12 });
  for (const [index, each] of gates.entries()) {
    await until(() => readLogTail(logFile, 100).length > index);
    vi.advanceTimersByTime(1000);
    each.open();
  }
  expect(await result).toMatchObject({ ending: 'exited', exitCode: 0 });
});

test('a child that spoke while this process was stalled is not silent', async () => {
  const { run, gate, logFile } = children();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const [speak, spoken] = [gate('speak'), gate('spoken')];
  const result = run(`${speak}; echo here; ${spoken}`, { silenceMs: 1000 });
  await speak.reached();
  // Among the timers, which a turn of the event loop runs before it reads any output.
  await sleep(1);
  speak.open();
  while (!spoken.wasReached());
  vi.advanceTimersByTime(1000);
  await until(() => readLogTail(logFile, 100) === 'here\n');
  spoken.open();
  expect(await result).toMatchObject({ ending: 'exited', exitCode: 0 });
});

test('an abort lets the child tidy up, and one that comes first starts nothing', async () => {
  const { run, gate, logFile, started } = children();
  const stop = new AbortController();
  const result = run(`trap 'echo saved; exit 7' TERM; echo working; ${gate()}`, { signal: stop.signal });
  await until(() => readLogTail(logFile, 100) === 'working\n');
  stop.abort();
  expect(await result).toMatchObject({ ending: 'aborted', exitCode: 7, output: expect.stringContaining('saved') });
  expect(await run('true', { signal: stop.signal })).toMatchObject({ ending: 'aborted', exitCode: null });
  expect(started).toHaveLength(1);
});

test('a flood of output is capped everywhere, and the lines around an overlong one arrive', async () => {
  const { run, logFile } = children();
  const lines: string[] = [];
  const flood = 'echo first; head -c 50000000 /dev/zero; echo; printf last';
  const { output } = await run(flood, { onLine: (line) => lines.push(line) });
  expect(lines).toEqual(['first', 'last']);
  expect(output).toMatch(/^first\n.*bytes left out.*\nlast$/s);
  expect(output.length).toBeLessThan(70_000);
  expect(statSync(logFile).size).toBeLessThanOrEqual(MAX_LOG_BYTES);
});

test.runIf(existsSync('/dev/full'))('a full disk ends the child and rejects with the cause', async () => {
  const { run, leftovers, started, ended } = children();
  await expect(run('echo hello; sleep 300', { logFile: '/dev/full' })).rejects.toMatchObject({
    code: 'ENOSPC',
    message: expect.stringContaining('Cannot write the log /dev/full'),
  });
  expect(leftovers()).toEqual([]);
  expect(ended).toEqual(started);
});

test('a listener or tracker that throws ends the child and rejects', async () => {
  const { run, leftovers, tracker } = children();
  const fail = () => {
    throw new Error('broken');
  };
  await expect(run('echo hello; sleep 300', { onLine: fail })).rejects.toThrow('broken');
  await expect(run('sleep 300', { tracker: { ...tracker, started: fail } })).rejects.toThrow('broken');
  expect(leftovers()).toEqual([]);
});
