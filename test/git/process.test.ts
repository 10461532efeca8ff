import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runGit } from '../../src/git/process.ts';
import { gitLinesSync } from '../../src/git/repository.ts';
import { type Sandbox, sandbox, until } from '../support/sandbox.ts';

/** Runs a shell script as a git alias, so that the script is a child of git and shares its output. */
function runScript(box: Sandbox, script: string, options: Partial<Parameters<typeof runGit>[0]> = {}) {
  const args = ['-c', `alias.script=!${script}`, 'script'];
  return runGit({ program: 'git', cwd: box.root, env: box.env, args, timeoutMs: 100_000, ...options });
}

const allHaveEnded = (box: Sandbox) => until(() => box.leftovers().length === 0, 'the children of git to end');

test.each([
  ['holds both pipes', 'sleep 1000'],
  ['floods stderr', 'yes noise >&2'],
])('a call ends with all of its output although a leftover process %s', async (_, leftover) => {
  const box = sandbox();
  const calls = Array.from({ length: 4 }, () => runScript(box, `${leftover} & seq 100000`));
  const expected = `${Array.from({ length: 100_000 }, (_, index) => index + 1).join('\n')}\n`;
  for (const { code, stdout } of await Promise.all(calls)) {
    expect(code).toBe(0);
    expect(stdout.toString() === expected).toBe(true);
  }
});

test('a call ends although a leftover process floods stdout', async () => {
  const { code, stdout } = await runScript(sandbox(), 'echo answer; yes noise &');
  expect(code).toBe(0);
  expect(stdout.subarray(0, 7).toString()).toBe('answer\n');
});

test('the start and the end of a long stderr are kept', async () => {
  const { stderr } = await runScript(sandbox(), '{ echo first; yes | head -c 20000000; echo last; } >&2');
  expect(stderr.length).toBeLessThanOrEqual(1_000_000);
  expect([stderr.slice(0, 6), stderr.slice(-5)]).toEqual(['first\n', 'last\n']);
});

test('input arrives when there is no temporary folder for it', async ({ onTestFinished }) => {
  const box = sandbox();
  vi.stubEnv('TMPDIR', join(box.dir, 'missing'));
  onTestFinished(() => void vi.unstubAllEnvs());
  const { stdout } = await runScript(box, 'test -f /dev/stdin || cat', { input: Buffer.from('text') });
  expect(stdout.toString()).toBe('text');
});

test('an abort sends SIGTERM to the children of git, and rejects with an AbortError whatever its reason', async () => {
  const box = sandbox();
  const gate = box.gate();
  const stop = new AbortController();
  const call = runScript(box, `trap ': > tidied; exit' TERM; ${gate}`, { signal: stop.signal });
  await gate.reached();
  stop.abort('a reason');
  await expect(call).rejects.toMatchObject({ name: 'AbortError' });
  expect(box.exists('tidied')).toBe(true);

  await expect(runScript(box, 'touch ran', { signal: stop.signal })).rejects.toMatchObject({ name: 'AbortError' });
  expect(box.exists('ran')).toBe(false);
});

test('an abort kills a child that ignores SIGTERM', async () => {
  const box = sandbox();
  const gate = box.gate();
  const stop = new AbortController();
  const call = runScript(box, `(trap '' TERM; ${gate}) & wait`, { signal: stop.signal });
  await gate.reached();
  stop.abort();
  await expect(call).rejects.toMatchObject({ name: 'AbortError' });
  await allHaveEnded(box);
});

test('a call that passes its time limit is ended', async () => {
  const box = sandbox();
  expect(await runScript(box, 'sleep 1000', { timeoutMs: 50 })).toMatchObject({ timedOut: true });
  await allHaveEnded(box);
});

test('a synchronous call is outside the process group that Ctrl-C reaches', () => {
  const box = sandbox();
  const [ids = ''] = gitLinesSync(box.root, '-c', 'alias.group=!ps -o pid= -o pgid= -p $PPID', 'group');
  const [pid, group] = ids.trim().split(/\s+/);
  expect(group).toBe(pid);
  expect(pid).toMatch(/^\d+$/);
});
