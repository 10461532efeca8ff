import { describe, expect, test } from 'vitest';
import { CHOSEN, lane } from './stage.ts';

describe.each(CHOSEN)('a lane of $harness $version', (client) => {
  test('fails its check, resumes on retry, is reviewed, and lands', async () => {
    const { box, server } = await lane(client, { passes: 1, review: { agent: client.harness } });
    server.play({ say: 'Counting from zero.', write: ['a.txt', 'one\n'] }, { say: 'Done.' });
    expect(await box.lanes('run')).toMatchObject({ code: 1 });
    const failed = await box.task('a');
    expect(failed).toMatchObject({ state: 'failed', reason: 'verify', session: expect.any(String) });
    expect((await box.lanes('logs', 'a')).stdout).toContain('Counting from zero.');

    server.play({ shell: 'echo two > a.txt' }, { say: 'Fixed.' }, { say: 'Fine.\n{"verdict":"approve","defects":[]}' });
    expect(await box.lanes('retry', 'a')).toMatchObject({ code: 0 });
    expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });

    const [, , resumed, , review, ...others] = server.requests;
    expect(resumed).toContain('Counting from zero.');
    expect(review).toContain('+two');
    expect(review).not.toContain('Counting from zero.');
    expect(others).toEqual([]);
    const landed = await box.task('a');
    expect(landed).toMatchObject({ state: 'merged', session: failed.session, response: 'Fixed.' });
    expect(landed.history.at(-1).review).toMatchObject({ verdict: 'approve' });
    // Five replies of one price, of which the first pass had two.
    expect(landed.costUsd).toEqual(failed.costUsd === null ? null : expect.closeTo(failed.costUsd * 2.5, 5));
    expect(box.read('a.txt')).toBe('two\n');
    expect(box.git('status', '--porcelain')).toBe('');
    expect(box.leftovers()).toEqual([]);
  });

  test('ends the run with exit 4 on a 429', async () => {
    const { box, server } = await lane(client, { retry: { quota: 'stop' } });
    server.play({ refuse: 'limit', resetAt: Date.UTC(2040, 0) });
    expect(await box.lanes('run')).toMatchObject({ code: 4 });
    expect(await box.task('a')).toMatchObject({ passes: 0 });
  });

  // The others' waits take a minute or so.
  test.runIf(client.harness === 'claude')('waits for the reset, and resumes within the same pass', async () => {
    const { box, server } = await lane(client);
    const resetAt = Math.ceil(Date.now() / 1000 + 5) * 1000;
    const before = { say: 'Counting from zero.', shell: 'true' };
    server.play(before, { refuse: 'limit', resetAt }, { write: ['a.txt', 'two\n'] }, { say: 'Done.' });
    expect(await box.lanes('run')).toMatchObject({ code: 0, output: expect.stringContaining('quota') });
    expect(await box.task('a')).toMatchObject({ state: 'ready', passes: 1 });
    expect(server.requests.at(-1)).toContain(before.say);
  });

  const isPriced = ['claude', 'pi', 'opencode'].includes(client.harness);
  test.runIf(isPriced)('goes on past its share of the budget, and stops at the whole', async () => {
    const { box, server } = await lane(client);
    const steps = (count: number) => Array.from({ length: count }, () => ({ shell: 'sleep 0.3' }));
    server.play({ write: ['a.txt', 'two\n'] }, { say: 'Done.' });
    await box.lanes('run');
    const reply = (await box.task('a')).costUsd / 2;
    const add = (id: string) => box.lanes('add', id, '--paths', `${id}.txt`, '--prompt', 'Take your time');
    await box.lanes('merge');

    // A lone lane's share is half of the budget.
    await add('b');
    server.play({ say: 'Counting from zero.', write: ['b.txt', 'b\n'] }, ...steps(6), { say: 'Done.' });
    expect(await box.lanes('run', '--budget', (reply * 11).toFixed(9))).toMatchObject({ code: 0 });
    expect(await box.task('b')).toMatchObject({ state: 'ready', passes: 1 });
    expect(server.requests.at(-1)).toMatch(/Counting from zero.*Take your time/s);

    await add('c');
    server.play(...steps(1));
    expect(await box.lanes('run', '--budget', (reply * 5.5).toFixed(9))).toMatchObject({ code: 4 });
    const { reason, costUsd } = await box.task('c');
    expect(reason).toBe('budget');
    // Six, or more if a busy machine is slow to end the agent.
    expect(costUsd / reply).toSatisfy((replies: number) => replies > 5.5 && replies < 11);
  });

  test('fails on a 401 with no second try', async () => {
    const { box, server } = await lane(client);
    server.play({ refuse: 'login' });
    expect(await box.lanes('run')).toMatchObject({ code: 1 });
    const task = await box.task('a');
    expect(task).toMatchObject({ state: 'failed', reason: 'agent' });
    expect(task.history).toHaveLength(1);
  });
});
