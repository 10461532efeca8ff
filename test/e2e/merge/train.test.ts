import { describe, expect, test } from 'vitest';
import { adds, landed, makeReady, project, snapshot, succeeds, tasksOf } from './helpers.ts';

const firstParents = (box, format: string) => box.git('log', '--first-parent', `--format=${format}`).split('\n');

describe('the train', () => {
  test('verifies `depth` stacked candidates at once, and lands them in order', async () => {
    const box = project({ settings: { merge: { depth: 3 } } });
    const ids = ['a', 'b', 'c', 'd'];
    await makeReady(box, ...ids.map((id) => adds(id)));
    const [a, b, c, d] = ids.map((id) => box.gate(id));
    box.program(
      'check',
      `echo *.txt > ${box.dir}/$LANES_TASK.saw
      case $LANES_TASK in a) ${a};; b) ${b};; c) ${c};; d) ${d};; esac
      git rev-parse HEAD >> ${box.dir}/passed`,
    );
    const merge = box.spawn('merge', '--all');

    await Promise.all([a.reached(), b.reached(), c.reached()]);
    expect(box.read(`${box.dir}/c.saw`)).toBe('a.txt b.txt c.txt\n');
    b.open();
    c.open();
    await box.until(() => box.read(`${box.dir}/passed`).trim().split('\n').length === 2);
    expect(landed(box)).toEqual([]);
    expect(d.wasReached()).toBe(false);
    a.open();
    d.open();

    expect((await merge.done).code).toBe(0);
    expect(landed(box)).toEqual(ids);
    // Each landed commit is one that was checked, and none was checked twice.
    expect(box.read(`${box.dir}/passed`).trim().split('\n').sort()).toEqual(firstParents(box, '%H').slice(0, 4).sort());
  });

  test('blames only the lane at fault, and rebuilds those behind it', async () => {
    const box = project({ settings: { merge: { depth: 4 } } });
    await makeReady(box, ...['a', 'bad', 'c', 'd'].map((id) => adds(id)));
    const failedBehind = `${box.dir}/d.failed`;
    box.program(
      'check',
      `if [ $LANES_TASK = a ]; then until [ -e ${failedBehind} ]; do sleep 0.03; done; fi
      if [ -e a.txt -a -e bad.txt ]; then touch ${box.dir}/$LANES_TASK.failed; echo a and bad disagree; exit 1; fi
      git rev-parse HEAD >> ${box.dir}/passed`,
    );

    const merge = await box.lanes('merge', '--all');
    expect(merge).toMatchObject({
      code: 1,
      output: expect.stringContaining('bad (integration)\n  a and bad disagree'),
    });
    expect(landed(box)).toEqual(['a', 'c', 'd']);
    expect((await box.task('bad')).reason).toBe('integration');
    for (const commit of firstParents(box, '%H').slice(0, 3)) expect(box.read(`${box.dir}/passed`)).toContain(commit);
    expect(box.exists('bad.txt')).toBe(false);
  });

  test('builds again on a commit made meanwhile, but only so many times', async () => {
    const box = project({ settings: { merge: { depth: 2 } } });
    await makeReady(box, adds('a'), adds('b'));
    const commit = `git -C ${box.root} commit -q --allow-empty -m Outside`;
    box.program('check', `if [ $LANES_TASK = a ]; then ${commit}; fi; git rev-parse HEAD >> ${box.dir}/passed`);

    const merge = await box.lanes('merge', '--all');
    expect(merge).toMatchObject({ code: 1, output: expect.stringContaining('The target moved 6 times') });
    expect(firstParents(box, '%s').slice(1)).toEqual([...Array(6).fill('Outside'), 'Start']);
    expect(landed(box)).toEqual(['b']);
    expect(box.read(`${box.dir}/passed`)).toContain(box.git('rev-parse', 'HEAD'));
    expect((await box.task('a')).state).toBe('ready');
  });

  test('loses nothing to several merges at once', async () => {
    const box = project({ settings: { merge: { depth: 2 } } });
    const ids = ['a', 'b', 'c', 'd'];
    await makeReady(box, ...ids.map((id) => adds(id)));
    const gate = box.gate();
    box.program('check', gate.wait);
    const first = box.spawn('merge', 'a');
    await gate.reached();
    const others = [['a', 'c'], ['--all'], ['d', 'b'], []].map((words) => box.spawn('merge', ...words));
    await Promise.all(others.map((merge) => merge.printed('waits its turn')));
    gate.open();

    for (const merge of [first, ...others]) expect((await merge.done).code, merge.output).toBe(0);
    expect(landed(box).sort()).toEqual(ids);
    expect(box.git('status', '--porcelain')).toBe('');
  });
});

describe('stopping a merge', () => {
  test('Ctrl-C ends the checks and leaves all as it was', async () => {
    const box = project({ settings: { merge: { depth: 2 } } });
    await makeReady(box, adds('a'), adds('b'));
    const before = snapshot(box);
    const gate = box.gate();
    box.program('check', gate.wait);
    const merge = box.spawn('merge', '--all', '--json');
    await gate.reached();
    merge.interrupt();

    const { code, json } = await merge.done;
    expect({ code, json }).toEqual({ code: 130, json: { results: [] } });
    expect(box.leftovers()).toEqual([]);
    expect(snapshot(box)).toEqual(before);
    expect(await tasksOf(box)).toMatchObject({
      a: { state: 'ready', phase: null },
      b: { state: 'ready', phase: null },
    });
    gate.open();
    await succeeds(box, 'merge', '--all');
    expect(landed(box)).toEqual(['a', 'b']);
  });

  test.each(['check', 'hook'])('`stop` takes one lane out while the one ahead is in its %s', async (step) => {
    const box = project({ settings: { merge: { depth: 3 } } });
    await makeReady(box, adds('a'), adds('b'), adds('c'));
    const gate = box.gate();
    if (step === 'check') box.program('check', gate.wait);
    else box.write('.git/hooks/pre-commit', `#!/bin/sh\n${gate}\n`);
    const merge = box.spawn('merge', '--all');
    await gate.reached();
    await succeeds(box, 'stop', 'b');
    gate.open();

    expect((await merge.done).code).toBe(130);
    expect(landed(box)).toEqual(['a', 'c']);
    expect(box.exists('b.txt')).toBe(false);
    expect((await box.task('b')).state).toBe('cancelled');
    expect(box.git('show', 'lanes/b:b.txt')).toBe('b');
  });
});
