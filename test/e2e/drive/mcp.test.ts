import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TASK_KEYS } from '../../../src/config/task-schema.ts';
import { page } from '../../support/manual.ts';
import { sandbox, until } from '../../support/sandbox.ts';
import { exits, writes } from '../repos/helpers.ts';
import { connect } from './helpers.ts';

test('tasks go from `add` to landed through the server, past a question and a stray file', async () => {
  const box = sandbox();
  const { call, tools } = await connect(box);
  const reading = tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name);
  expect(reading).toEqual(['plan', 'status', 'show', 'wait', 'diff', 'report', 'result']);
  expect(Object.keys(tools[0].inputSchema.properties.tasks.items.properties)).toEqual(TASK_KEYS);
  for (const { name, outputSchema } of tools) {
    expect(outputSchema, name).toMatchObject({ type: 'object' });
    expect(page('reference/api')).toContain(`\`${name}\``);
  }

  // The settings are written after the server has started.
  const question = '"}], "isError": true} Which $(store)?';
  box.write(join(box.home, 'question'), JSON.stringify({ blocked: question }));
  const agent = box.agent('grep -q Postgres $LANES_PROMPT_FILE && echo b > b.txt || cp ~/question $LANES_RESULT_FILE');
  box.settings({ agent: 'bot', agents: { bot: { command: agent } } });
  const asks = { id: 'b', paths: ['b.txt'], prompt: 'Pick a store', verify: 'test -s b.txt' };
  const tasks = [writes('a'), asks, writes('c', { run: 'echo c | tee c.txt > stray.txt' })];
  expect(await call('add', { tasks: [...tasks, { id: 'd', pahts: 'd' }] })).toMatchObject({
    error: { code: 'invalid-input', where: expect.stringContaining('tasks[3]'), fix: expect.any(String) },
  });
  expect(await call('add', { tasks })).toMatchObject({ added: ['a', 'b', 'c'] });
  expect(await call('plan')).toMatchObject({ waves: [['a', 'b', 'c']] });
  expect(await call('run')).toMatchObject({ run: 1, tasks: ['a', 'b', 'c'] });
  expect(await call('wait')).toMatchObject({
    timedOut: false,
    counts: { ready: 1, failed: 2 },
    tasks: [{ next: 'lanes merge a' }, { question }, { next: 'lanes claim c stray.txt && lanes finish c' }],
  });

  expect(await call('claim', { id: 'c', paths: ['stray.txt'] })).toEqual({ id: 'c', claimed: ['stray.txt'] });
  expect(await call('finish', { id: 'c' })).toMatchObject({ state: 'ready', lastPass: { checks: [{ exitCode: 0 }] } });
  expect(await call('answer', { id: 'b', text: '--Postgres' })).toEqual({ queued: ['b'], willStart: false });
  await call('run', { only: ['b'] });
  expect(await call('wait', { ids: ['b'] })).toMatchObject({ exitCode: 0, tasks: [{ id: 'b', state: 'ready' }] });
  expect(await call('diff', { id: 'c', path: './stray.txt' })).toMatchObject({
    files: [{ path: 'stray.txt' }],
    patch: expect.stringMatching(/^diff --git a\/stray.txt.*\+c\n$/s),
  });
  expect(await call('merge', { ids: ['a'], all: true })).toEqual({ error: expect.stringContaining('combined') });
  expect(await call('merge', { all: true })).toMatchObject({ exitCode: 0 });
  expect(await call('report', { all: true })).toMatchObject({
    needsYou: [],
    landed: [{ id: 'a' }, { id: 'b' }, { id: 'c' }],
  });
  expect(box.git('ls-files', '*.txt')).toBe('a.txt\nb.txt\nc.txt\nstray.txt');
});

test('a task can be guided, stopped, edited, retried and dropped, and a file says what it left out', async () => {
  const box = sandbox({ files: { 'TODO.md': '- [x] Old\n- [ ] New\n' } });
  const { call } = await connect(box);
  const id = 'new';
  expect(await call('add', { file: 'TODO.md' })).toMatchObject({
    added: [id],
    warnings: [expect.stringContaining('already finished')],
  });
  expect(await call('tell', { id, text: 'Be brief' })).toMatchObject({ state: 'todo' });
  expect(await call('stop', { ids: [id] })).toEqual({ tasks: [{ id, state: 'cancelled' }] });
  expect(await call('edit', { id, paths: ['src/'] })).toMatchObject({ paths: ['src/'] });
  expect(await call('retry', { ids: [id] })).toEqual({ queued: [id], willStart: false });
  expect(await call('drop', { ids: [id] })).toEqual({ dropped: [id] });
});

test('slow work is answered in time, and goes on when the server is killed with its process group', async () => {
  const box = sandbox();
  const [work, check] = [box.gate('work'), box.gate('check')];
  box.settings({ verify: [{ run: `${check}`, at: 'merge' }] });
  const { call, callOnce, pid } = await connect(box, { flags: ['--timeout', '200ms'] });
  await call('run', { file: box.tasks([writes('a'), writes('b', { run: `${work}; echo b > b.txt` })]) });
  await until(async () => (await box.task('a')).state === 'ready');
  expect(await call('wait', { timeoutMs: 600_000 })).toMatchObject({ timedOut: true });

  const { stillGoing } = await callOnce('merge', { ids: ['a'] });
  await check.reached();
  expect(await callOnce('result', { call: stillGoing.call })).toEqual({ stillGoing });
  expect(await callOnce('result', { call: 99 })).toMatchObject({ error: { code: 'no-such-call' } });
  process.kill(-pid, 'SIGKILL');
  work.open();
  check.open();
  expect((await box.lanes('wait', '--json')).json.tasks).toMatchObject([{ state: 'merged' }, { state: 'ready' }]);
});

test('a merge ends when it is cancelled, but not when the client leaves', async () => {
  const box = sandbox();
  const check = box.gate();
  box.settings({ verify: [{ run: `echo >> ~/checks; ${check}`, at: 'merge' }] });
  await exits(0, box, 'run', box.tasks([writes('a')]));
  const { client, callOnce, pid } = await connect(box);
  const others = () => box.leftovers().filter((each) => each.pid !== pid);

  const cancel = new AbortController();
  const cancelled = callOnce('merge', {}, cancel.signal);
  await check.reached();
  cancel.abort();
  await expect(cancelled).rejects.toThrow();
  await until(() => others().length === 0);

  const left = expect(callOnce('merge')).rejects.toThrow();
  await until(() => box.read(join(box.home, 'checks')) === '\n\n');
  await client.close();
  await left;
  check.open();
  await until(() => box.leftovers().length === 0);
  expect(box.read('a.txt')).toBe('a\n');
});

test('a run that is cancelled while its remote is slow does not begin', async () => {
  const box = sandbox({ settings: { land: 'push', remote: 'origin' } });
  const fetch = box.gate();
  box.git('clone', '--bare', '.', '../remote.git');
  box.git('remote', 'add', 'origin', join(box.dir, 'remote.git'));
  box.git('config', 'remote.origin.uploadpack', box.program('slow', `${fetch}; exec git upload-pack "$@"`));
  const { client, callOnce } = await connect(box);
  const cancel = new AbortController();
  const cancelled = callOnce('run', { file: box.tasks([writes('a')]) }, cancel.signal);
  await fetch.reached();
  cancel.abort();
  await expect(cancelled).rejects.toThrow();
  await client.close();
  fetch.open();
  await until(() => box.leftovers().length === 0);
  expect(await box.status()).toMatchObject({ run: null, tasks: [] });
});

test('a large board and a large diff come in parts', async () => {
  const box = sandbox();
  await exits(0, box, 'run', box.tasks([writes('a', { run: 'seq 3000 > a.txt' })]));
  const { call } = await connect(box);
  const first = await call('diff', { id: 'a' });
  const second = await call('diff', { id: 'a', offset: first.nextOffset });
  expect(second).not.toHaveProperty('nextOffset');
  expect(first.patch + second.patch).toBe((await box.lanes('diff', 'a', '--json')).json.patch);

  await call('add', { tasks: Array.from({ length: 200 }, (_, index) => writes(`t${index}`)) });
  const { tasks, counts, cut } = await call('status', { state: 'todo', offset: 10 });
  expect(counts).toEqual({ ready: 1, todo: 200 });
  expect(tasks[0].id).toBe('t10');
  expect(cut).toEqual({ tasks: `the first ${tasks.length} of 190` });
});

test('outside a repository the server starts, and a call says what is wrong', async () => {
  const box = sandbox();
  const { call } = await connect(box, { cwd: box.home });
  expect(await call('status')).toMatchObject({ error: { code: 'no-repository', fix: expect.stringContaining('-C') } });
});
