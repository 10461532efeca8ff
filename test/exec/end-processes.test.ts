import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { killOrphans } from '../../src/exec/end-processes.ts';
import { markerVariable, withoutMarkers } from '../../src/exec/environment.ts';
import { identify, isAlive } from '../../src/exec/platform.ts';
import { children, newToken, nodeScript } from './children.ts';

const DAEMON = nodeScript("child_process.spawn('sleep', ['300'], { detached: true, stdio: 'inherit' }).unref()");

describe('when a child ends', () => {
  test.each([
    ['holds its stdout', () => 'sleep 300 &'],
    ['ignores SIGTERM', () => "trap '' TERM; sleep 300 &"],
    ['is stopped', () => 'sleep 300 & kill -STOP $!'],
    ['has its own session and no parent', () => DAEMON],
    ['cleared its environment', (marker) => `env -i ${Object.keys(marker)}=1 /bin/sleep 300 &`],
    [
      'starts another as it dies',
      (_, gate) => `(trap 'sleep 300 & exit' TERM; ${gate}) & until [ -e gate.reached ]; do :; done`,
    ],
  ])('it leaves no grandchild that %s', async (_, script) => {
    const { run, leftovers, marker, gate } = children();
    expect(await run(script(marker, gate()))).toMatchObject({ ending: 'exited', exitCode: 0 });
    expect(leftovers()).toEqual([]);
  });

  test.runIf(process.platform === 'linux')('it leaves no daemon that is still forking or in mid-exec', async () => {
    const { run, leftovers } = children();
    for (let round = 0; round < 50; round++) await run(`setsid sh -c 'setsid env sh -c "sleep 300 &" &' &`);
    expect(leftovers()).toEqual([]);
  });

  test('a descendant with no marker and its own session is ended too', async () => {
    const { run, leftovers, hiddenSleeper } = children();
    const stop = new AbortController();
    const script = hiddenSleeper({}, "console.log('started'); setInterval(() => {}, 1000)");
    expect(await run(script, { signal: stop.signal, onLine: () => stop.abort() })).toMatchObject({ ending: 'aborted' });
    expect(leftovers()).toEqual([]);
  });

  test('and remembered when its parent goes first, while a detached supervisor is spared', async () => {
    const [hidden, supervisor] = [children(), children()];
    const gates = [hidden.gate(), supervisor.gate()];
    const linger = gates.map(({ wait }) => `child_process.execSync(${JSON.stringify(wait)})`);
    const runs = [
      hidden.run(hidden.hiddenSleeper({}, linger[0])),
      supervisor.run(supervisor.hiddenSleeper(withoutMarkers({}), linger[1])),
    ];
    await Promise.all(gates.map((gate) => gate.reached()));
    // Nothing shows from outside when the watcher has looked, but its timer is due before this one.
    await sleep(600);
    for (const gate of gates) gate.open();
    await Promise.all(runs);
    expect(hidden.leftovers()).toEqual([]);
    // It still holds stdout, and that has not kept `runChild` from returning.
    expect(supervisor.leftovers()).toHaveLength(1);
  });

  test('the other children of its tracker go on', async () => {
    const { run, gate } = children();
    const hold = gate();
    const quick = run('sleep 300 &');
    const sibling = run(`${hold}`);
    await quick;
    hold.open();
    expect(await sibling).toMatchObject({ exitCode: 0 });
  });
});

describe('killOrphans', () => {
  test('ends marked and recorded processes with their descendants, and counts them', async () => {
    const { unguarded, leftovers } = children();
    const token = newToken();
    const script = 'sleep 300 & echo up; wait';
    const [marked, recorded] = [unguarded(script, markerVariable(token)), unguarded(script)];
    await Promise.all([marked.printed('up'), recorded.printed('up')]);
    expect(await killOrphans(token, [identify(recorded.pid)])).toBe(4);
    expect(leftovers()).toEqual([]);
  });

  test("spares a reused pid and another tracker's process", async () => {
    const token = newToken();
    const stranger = identify(children().unguarded('exec sleep 300', markerVariable(`${token}2`)).pid);
    expect(await killOrphans(token, [{ pid: stranger.pid, start: 'earlier' }])).toBe(0);
    expect(isAlive(stranger)).toBe(true);
  });

  test('spares its caller and the ancestors of its caller', async () => {
    const { unguarded, dir } = children();
    const token = newToken();
    const entry = join(import.meta.dirname, '../../src/exec/end-processes.ts');
    buildSync({ entryPoints: [entry], bundle: true, platform: 'node', outfile: join(dir, 'end.cjs') });
    const caller = nodeScript(`require('./end.cjs').killOrphans('${token}', []).then(console.log)`);
    const { done } = unguarded(`sleep 300 & ${caller}; echo alive`, markerVariable(token));
    expect(await done).toMatchObject({ code: 0, stdout: '1\nalive\n' });
  });
});
