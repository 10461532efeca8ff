import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { killTaskProcesses } from '../../src/exec/end-processes.ts';
import { markerVariable } from '../../src/exec/environment.ts';
import {
  identify,
  isAlive,
  notifyDesktop,
  preventSleep,
  processesWithMarker,
  statusOf,
} from '../../src/exec/platform.ts';
import { readIfExists } from '../../src/support/files.ts';
import { writeFile } from '../support/scratch.ts';
import { until } from '../support/until.ts';
import { children, newToken, nodeScript } from './children.ts';

const real = process.platform;
const pretend = (value) => Object.defineProperty(process, 'platform', { value });

// The ps of Linux takes the same arguments, so the code for macOS runs there too.
describe.each(real === 'linux' ? ['linux', 'darwin'] : [real])('as on %s', (platform) => {
  beforeEach(() => void pretend(platform));
  afterEach(() => {
    pretend(real);
    vi.unstubAllEnvs();
  });

  test('knows a process by pid and start time, whatever its name', async () => {
    const { unguarded, dir } = children();
    symlinkSync('/bin/sh', join(dir, 'a) Z (b'));
    const child = unguarded(`exec './a) Z (b' -c 'echo up; while :; do sleep 0.1; done'`);
    const id = identify(child.pid);
    await child.printed('up');
    expect(isAlive(id)).toBe(true);
    expect(statusOf(child.pid).parent).toBe(process.pid);
    expect(isAlive({ ...id, start: `${id.start}0` })).toBe(false);
    child.kill();
    await child.done;
    expect([child.pid, 0, -1].map(identify)).toEqual([null, null, null]);
  });

  test('a zombie is dead', async () => {
    const { unguarded, gate } = children();
    const hold = gate();
    // The shell could still reap its child, so the program that replaces it tells the pid.
    const neverReaps = nodeScript('console.log(process.argv[1]); setInterval(() => {}, 1000)');
    const parent = unguarded(`${hold} & exec ${neverReaps} $!`);
    await Promise.all([parent.printed('\n'), hold.reached()]);
    const id = identify(Number(parent.stdout));
    hold.open();
    await until(() => statusOf(id.pid).zombie);
    expect(isAlive(id)).toBe(false);
  });

  test('finds processes by their marker', async () => {
    const { unguarded } = children();
    const token = newToken();
    const marked = unguarded('exec sleep 300', markerVariable(token));
    unguarded('exec sleep 300', markerVariable(`${token}2`));
    await expect.poll(() => processesWithMarker(token), { timeout: 60_000 }).toEqual([identify(marked.pid)]);
  });

  test('runChild leaves no grandchild', async () => {
    const { run, leftovers } = children();
    expect(await run('sleep 300 & echo done')).toMatchObject({ exitCode: 0, output: 'done\n' });
    expect(leftovers()).toEqual([]);
  });

  test('a descendant that shows no marker is recorded with its task, so that it can be ended after a crash', async () => {
    const { run, gate, started, ended, hiddenSleeper } = children();
    const hold = gate();
    const done = run(`exec ${hiddenSleeper({}, `child_process.execSync(${JSON.stringify(hold.wait)})`)}`, {
      env: { LANES_TASK: 'a' },
    });
    const sleeper = await until(() => started.slice(1).find((child) => statusOf(child.pid)?.leaders[0] === child.pid));
    expect(sleeper).toMatchObject({ task: 'a', isHook: false });
    await killTaskProcesses(newToken(), 'b', [sleeper]);
    expect(isAlive(sleeper)).toBe(true);
    await killTaskProcesses(newToken(), 'a', [sleeper]);
    expect(isAlive(sleeper)).toBe(false);
    hold.open();
    await done;
    expect(ended.map(({ pid }) => pid).sort()).toEqual(started.map(({ pid }) => pid).sort());
  });

  test('sleep is prevented until it is allowed again, and a system with no command for it is no error', async () => {
    const { dir, marker, leftovers } = children();
    vi.stubEnv('PATH', dir);
    preventSleep()();
    for (const [name, value] of Object.entries(marker)) vi.stubEnv(name, value);
    const program = platform === 'linux' ? 'systemd-inhibit' : 'caffeinate';
    writeFile(
      join(dir, program),
      `#!/bin/sh\necho "$1" > '${dir}/seen'; for last; do :; done; exec "/bin/$last"`,
      0o755,
    );
    const allowSleep = preventSleep();
    await until(() => readIfExists(join(dir, 'seen')));
    expect(readIfExists(join(dir, 'seen'))).toBe(platform === 'linux' ? '--what=idle:sleep\n' : '-i\n');
    expect(leftovers()).toHaveLength(1);
    allowSleep();
    await until(() => leftovers().length === 0);
  });

  test('a notification passes its texts as arguments, and a missing notifier is no error', async () => {
    const { dir } = children();
    vi.stubEnv('PATH', dir);
    notifyDesktop('nobody', 'listens');
    const script = `#!/bin/sh\nprintf '%s\\n' "$@" > "$0.tmp"; /bin/mv "$0.tmp" '${dir}/seen'`;
    for (const name of ['notify-send', 'osascript']) writeFile(join(dir, name), script, 0o755);
    notifyDesktop('-t "$(x)"', '<b> & "q"');
    await until(() => existsSync(join(dir, 'seen')));
    const body = platform === 'linux' ? '&lt;b&gt; &amp; "q"' : '<b> & "q"';
    expect(readFileSync(join(dir, 'seen'), 'utf8').split('\n').slice(-4)).toEqual(['--', '-t "$(x)"', body, '']);
  });
});
