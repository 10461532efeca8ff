import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeDeniedWrite } from '../../src/exec/denied-write.ts';
import { killOrphans } from '../../src/exec/end-processes.ts';
import { findProgram } from '../../src/exec/find-program.ts';
import { commandProcess } from '../../src/exec/sandbox.ts';
import { hasBwrap } from '../support/bubblewrap.ts';
import { writeFile } from '../support/scratch.ts';
import { children } from './children.ts';

const sandboxOf = (level, rules = [], runner = { bwrap: findProgram('bwrap') }) => ({
  level,
  runner,
  lane: [],
  rules,
  env: {},
});

describe.runIf(hasBwrap).each(['repo', 'strict'])('at the level %s', (level) => {
  function confined() {
    const place = children();
    const sandbox = sandboxOf(level, [[place.dir, 'write']]);
    /** Leaves its session and its parent, and keeps only the test's own marker. */
    const daemon = (onStop) => {
      const script = `trap '${onStop}' TERM; : > up; while :; do sleep 0.05; done`;
      const file = writeFile(join(place.dir, 'daemon.sh'), script);
      const [marker] = Object.keys(place.marker);
      return `(setsid env -i ${marker}=1 /bin/sh ${file} >/dev/null 2>&1 &); until [ -e up ]; do sleep 0.01; done`;
    };
    return { ...place, sandbox, daemon, run: (command, more) => place.run(command, { sandbox, ...more }) };
  }

  test('a daemon is asked to end when its command does, and is killed if it will not', async () => {
    const { run, daemon, dir, leftovers } = confined();
    expect(await run(`${daemon('echo asked > seen')}; exit 7`)).toMatchObject({ ending: 'exited', exitCode: 7 });
    expect(readFileSync(join(dir, 'seen'), 'utf8')).toBe('asked\n');
    expect(leftovers()).toEqual([]);
  });

  test('a stop lets the command clean up first', async () => {
    const { run, gate, leftovers } = confined();
    const [hold, stop] = [gate(), new AbortController()];
    const done = run(`trap 'sleep 0.1; echo saved; exit' TERM; ${hold}`, { signal: stop.signal });
    await hold.reached();
    stop.abort();
    expect(await done).toMatchObject({ ending: 'aborted', output: expect.stringContaining('saved\n') });
    expect(leftovers()).toEqual([]);
  });

  test('a signal can be sent to the command itself, and recovery finds a daemon by the token alone', async () => {
    const { run, daemon, gate, started, sandbox, tracker, leftovers, dir } = confined();
    const hold = gate();
    const done = run(`${daemon('exit')}; trap ': > interrupted' INT; ${hold}`);
    await hold.reached();
    process.kill(commandProcess(started[0], sandbox).pid, 'SIGINT');
    await expect.poll(() => existsSync(join(dir, 'interrupted')), { timeout: 60_000 }).toBe(true);
    await killOrphans(tracker.token, []);
    expect(leftovers()).toEqual([]);
    await done;
  });

  test('the deepest rule wins, and then the last', async () => {
    const { run, dir } = confined();
    for (const name of ['a/b/c', 'd']) mkdirSync(join(dir, name), { recursive: true });
    writeFile(join(dir, 'a/secret'), 'x');
    const rules = [
      ['a/b/c', 'write'],
      ['', 'write'],
      ['a', 'hide'],
      ['a/b', 'read'],
      ['d', 'write'],
      ['d', 'read'],
      ['gone', 'hide'],
    ];
    const sandbox = sandboxOf(
      level,
      rules.map(([path, access]) => [join(dir, path), access]),
    );
    const script = 'for at in . a a/b a/b/c d; do touch $at/new 2>/dev/null && echo $at; done; ls a';
    expect(await run(script, { sandbox })).toMatchObject({ output: '.\na/b/c\nb\n' });
  });

  test('a program that is missing has not started, and streams work as they do outside', async () => {
    const { run } = confined();
    expect(await run(['/no/such/agent'])).toMatchObject({ ending: 'not-started', exitCode: null });
    expect(await run('cat /dev/stdin > /dev/stderr', { input: 'text' })).toMatchObject({
      exitCode: 0,
      stderrTail: 'text',
    });
  });
});

test.runIf(hasBwrap)('each command at the strict level has a temporary folder of its own', async () => {
  const { run, marker, dir } = children();
  const [name] = Object.keys(marker);
  const sandbox = sandboxOf('strict', [[dir, 'read']]);
  expect(await run(`touch /tmp/${name}`, { sandbox })).toMatchObject({ exitCode: 0 });
  expect(await run(`test -e /tmp/${name}`, { sandbox })).toMatchObject({ exitCode: 1 });
  expect(existsSync(`/tmp/${name}`)).toBe(false);
});

test.each([
  ["touch: cannot touch '/home/a b/x': Read-only file system", ' to /home/a b/x;'],
  ['mkdir: cannot create directory ‘/home/x’: Read-only file system', ' to /home/x;'],
  ['/bin/sh: 1: cannot create /home/x: Read-only file system', ' to /home/x;'],
  ["npm error code EROFS\nnpm error rofs EROFS: read-only file system, mkdir '/home/.npm'", ' to /home/.npm;'],
  ["OSError: [Errno 30] Read-only file system: '/home/x'", ' to /home/x;'],
  ['failed to initialize build cache at /home/go: mkdir /home/go/00: read-only file system', ' to /home/go/00;'],
  ['Caused by:\n  Read-only file system (os error 30)', ';'],
  ['/bin/sh: 1: cannot create ../x: Read-only file system', ' to ../x;'],
])('%j is a refused write', (output, path) => {
  expect(describeDeniedWrite(output, sandboxOf('repo'))).toContain(`refused a write${path}`);
  expect(describeDeniedWrite(output, undefined)).toBeUndefined();
});

test('an error that could have another cause counts only where the sandbox is read-only', () => {
  const npm = "npm error enoent ENOENT: no such file or directory, mkdir '/usr/.npm/_cacache'";
  expect(describeDeniedWrite(npm, sandboxOf('strict'))).toContain('/usr/.npm/_cacache;');
  expect(describeDeniedWrite(npm, sandboxOf('strict', [['/usr', 'write']]))).toBeUndefined();
  const git = 'error: could not write config file /usr/.gitconfig: Device or resource busy';
  expect(describeDeniedWrite(git, sandboxOf('repo', [['/usr', 'read']]))).toContain('/usr/.gitconfig;');
  expect(describeDeniedWrite(git, sandboxOf('repo'))).toBeUndefined();
});

test("git's own refusals say who commits", () => {
  const output = 'error: unable to create temporary file: Read-only file system\nfatal: adding files failed';
  expect(describeDeniedWrite(output, sandboxOf('repo'))).toMatch(/Laneway makes the commits.*`sandbox.write`/);
});

test.each(['env A=1', 'A=1 env', 'exec env A=1 "$@"', 'export A=1; env', 'env A=1 "$@" || exit'])(
  'the wrapper %j gets the command as it is',
  async (wrapper) => {
    const sandbox = sandboxOf('repo', [], { wrapper });
    const command = ['/bin/sh', '-c', 'echo "$A $# $1"', 'sh', "$(x) 'y'"];
    expect(await children().run(command, { sandbox })).toMatchObject({ exitCode: 0, output: "1 1 $(x) 'y'\n" });
  },
);

test('a simple wrapper is the process that gets the signals', async () => {
  const { run, started } = children();
  const { output } = await run(['/bin/sh', '-c', 'echo $$'], { sandbox: sandboxOf('repo', [], { wrapper: 'env' }) });
  expect(Number(output)).toBe(started[0].pid);
});

test("only a wrapper's refusal can read as a missing permission", () => {
  const output = 'touch: /Users/a/x: Operation not permitted';
  expect(describeDeniedWrite(output, sandboxOf('repo'))).toBeUndefined();
  expect(describeDeniedWrite(output, sandboxOf('repo', [], { wrapper: 'wrap' }))).toContain('/Users/a/x;');
});
