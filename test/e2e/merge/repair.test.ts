import { describe, expect, test } from 'vitest';
import { adds, landed, makeReady, project, snapshot, succeeds } from './helpers.ts';

/** A ready lane `a`. Its agent wrote `first` to a.txt, and runs `repair` on each later pass. */
async function readyLane(repair: string, settings = {}) {
  const agents = { bot: { command: 'bot' }, judge: { command: 'judge' } };
  const box = project({
    files: { 'a.txt': 'start\n' },
    settings: { agents, agent: 'bot', review: 'judge', ...settings },
  });
  box.program(
    'bot',
    `cat - a.txt > ${box.dir}/saw-$LANES_PASS; pwd >> ${box.dir}/folders
    if [ $LANES_PASS = 1 ]; then echo first > a.txt; else ${repair}; fi`,
  );
  box.program('judge', `cat a.txt >> ${box.dir}/reviewed; echo '{"verdict": "approve"}' > "$LANES_RESULT_FILE"`);
  await makeReady(box, { id: 'a', paths: 'a.txt', prompt: 'Work' });
  return box;
}

describe('a conflict', () => {
  test('is put before the agent in its own folder by `retry`, and the result is reviewed afresh', async () => {
    const box = await readyLane('echo both > a.txt');
    box.commit('By hand', { 'a.txt': 'outside\n' });
    const before = snapshot(box);
    expect(await box.lanes('merge')).toMatchObject({ code: 1, output: expect.stringContaining('lanes retry a') });
    const accepted = await box.lanes('merge', 'a', '--accept-collisions', '--json');
    expect(accepted.json.results).toMatchObject([{ outcome: 'failed', reason: 'conflict' }]);
    expect(snapshot(box)).toEqual(before);

    await succeeds(box, 'retry', 'a');
    await succeeds(box, 'run', '--merge');
    expect(box.read(`${box.dir}/saw-2`)).toMatch(/these files conflict: a\.txt.*<<<<<<<.*outside.*=======.*first/s);
    expect(new Set(box.read(`${box.dir}/folders`).trim().split('\n')).size).toBe(1);
    expect([box.read('a.txt'), box.read(`${box.dir}/reviewed`)]).toEqual(['both\n', 'first\nboth\n']);
  });

  test('is repaired unasked under `retry.conflict`, although it is met as a collision', async () => {
    const box = await readyLane('echo both > a.txt', { retry: { conflict: 1 } });
    box.commit('By hand', { 'a.txt': 'outside\n' });
    expect((await succeeds(box, 'run', '--merge')).output).toContain('Retry 1 of 1 after conflict');
    expect(box.read('a.txt')).toBe('both\n');
  });

  test('whose markers the agent leaves never lands', async () => {
    const box = await readyLane('echo more >> a.txt', { retry: { conflict: 1 }, passes: 1 });
    box.commit('By hand', { 'a.txt': 'outside\n' });
    expect(await box.lanes('run', '--merge')).toMatchObject({ code: 1, output: expect.stringContaining('markers') });
    expect(box.read('a.txt')).toBe('outside\n');
  });
});

describe('a failure on the merged result', () => {
  test.each(['retry', 'the retry table'])('is repaired by %s, from the failing output', async (how) => {
    const box = await readyLane('test -e rule && echo fixed > a.txt', {
      retry: { integration: how === 'retry' ? 0 : 1 },
    });
    box.commit('A rule that the target keeps', { rule: '' });
    box.program('check', 'if [ -e rule ] && grep first a.txt; then echo a.txt breaks the rule; exit 1; fi');
    if (how === 'retry') {
      expect((await box.lanes('merge')).code).toBe(1);
      await succeeds(box, 'retry', 'a');
    }
    await succeeds(box, 'run', '--merge');
    expect(box.read(`${box.dir}/saw-2`)).toContain('a.txt breaks the rule');
    expect([box.read('a.txt'), box.read(`${box.dir}/reviewed`)]).toEqual(['fixed\n', 'first\nfixed\n']);
  });

  test('is retried only as often as the table says', async () => {
    const box = project({ files: { '.gitignore': 'local\n' }, settings: { retry: { integration: 2 } } });
    const tasks = box.tasks([adds('a', { run: 'touch a.txt local', verify: 'test -e local' })]);
    expect((await box.lanes('run', '--merge', tasks)).code).toBe(1);
    expect(await box.task('a')).toMatchObject({ state: 'failed', reason: 'integration', passes: 3 });
    expect(landed(box)).toEqual([]);
  });
});
