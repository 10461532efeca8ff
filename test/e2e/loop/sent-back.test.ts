import { expect, test } from 'vitest';
import { APPROVE, project } from './project.ts';

test('after a new prompt or a note, the earlier work alone does not make a lane ready', async () => {
  const box = project({ edited: { passes: 1 }, noted: { passes: 1 } });
  const ids = ['edited', 'noted'];
  await box.run();
  await box.lanes('edit', 'edited', '--prompt', 'Something else');
  await box.lanes('retry', 'noted', '--note', 'Also this');
  for (const id of ids) box.script(id, 'echo "Which one do you mean?"');
  expect(await box.lanes('run', '--merge')).toMatchObject({ code: 1 });
  expect((await box.status()).tasks).toMatchObject(ids.map((id) => ({ id, state: 'failed', reason: 'no-changes' })));

  for (const id of ids) box.script(id, 'work');
  await box.lanes('retry', ...ids);
  expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
  expect([box.read('edited/file'), box.read('noted/file')]).toEqual(['3\n', '3\n']);
});

test('neither a change that is taken back nor one of the target counts, and one before a crash does', async () => {
  const box = project({ undoes: { passes: 2 }, crashes: {} });
  await box.run();
  await box.lanes('retry', 'undoes', 'crashes', '--note', 'More');
  box.commit('Elsewhere', { other: '' });
  box.script('undoes', 'if [ $CALL = 2 ]; then touch stray; else rm stray; fi');
  box.script('crashes', 'if [ $CALL = 2 ]; then work; exit 1; fi');
  await box.lanes('run');
  expect(await box.byId()).toMatchObject({ undoes: { reason: 'no-changes' }, crashes: { state: 'ready' } });
});

test('a person can accept that work as it is', async () => {
  const box = project({ a: { passes: 1, does: 'work same' } });
  await box.run();
  await box.lanes('edit', 'a', '--prompt', 'The same in other words');
  await box.lanes('run');
  expect(await box.lanes('finish', 'a')).toMatchObject({ code: 0 });
});

test('a command starts clean after a time-out, and when it is changed or sent back', async () => {
  const box = project({
    slow: { run: 'mkdir -p slow; echo half >> slow/file; [ -e "$NOTES/quick" ] || sleep 600', timeout: '1s' },
    changed: { run: 'mkdir -p changed; echo old >> changed/file' },
    back: { run: 'mkdir -p back; echo once >> back/file' },
  });
  await box.run();
  box.write(`${box.env.NOTES}/quick`, '');
  await box.lanes('edit', 'slow', '--timeout', '1h');
  await box.lanes('retry', 'slow', 'back', '--note', 'Again');
  await box.lanes('edit', 'changed', '--run', 'mkdir -p changed; echo new >> changed/file');
  expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
  expect([box.read('slow/file'), box.read('changed/file'), box.read('back/file')]).toEqual([
    'half\n',
    'new\n',
    'once\n',
  ]);
});

test('a lane whose budget ran out before its review goes on with the review', async () => {
  const box = project({ a: { does: `work; result '{"costUsd":0.4}'`, reviews: APPROVE } });
  expect(await box.run('--budget', '0.3')).toMatchObject({ code: 4 });
  await box.lanes('retry', 'a');
  expect(await box.lanes('run', '--budget', '0.3')).toMatchObject({ code: 0 });
  expect(box.calls('a')).toEqual(['execute 1 new', 'review 1 new']);
});

test('a review that the settings ask for later also binds a lane that is ready', async () => {
  const box = project({ a: {} });
  await box.run();
  box.write('lanes.yaml', `${box.read('lanes.yaml')}review: true\n`);
  box.script('a', APPROVE, 'review');
  expect((await box.lanes('merge', '--dry-run', '--json')).json.queue).toMatchObject([{ lands: false }]);
  expect(await box.lanes('merge', 'a')).toMatchObject({ code: 1, output: expect.stringContaining('lanes finish a') });
  await box.lanes('finish', 'a');
  expect(await box.lanes('merge', 'a')).toMatchObject({ code: 0 });
  expect(box.calls('a')).toEqual(['execute 1 new', 'review 2 new']);
});

test("a ready lane's paths cannot leave out what it changed", async () => {
  const box = project({ a: { scope: 'grow', does: 'work; echo > extra' } });
  await box.run();
  const refused = await box.lanes('edit', 'a', '--paths', 'a/', 'docs/');
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('leave out: extra.') });
  expect(await box.task('a')).toMatchObject({ state: 'ready', paths: ['a/', 'extra'] });
  expect(await box.lanes('edit', 'a', '--paths', 'a/', 'docs/', 'extra')).toMatchObject({ code: 0 });
});

test('a command that had finished is not applied twice after a stop, or after a claim of what it strayed to', async () => {
  const box = project({
    stopped: { run: 'mkdir -p stopped; echo once >> stopped/file' },
    strays: { run: 'mkdir -p strays; echo once >> strays/file; echo once >> outside' },
  });
  await box.run();
  await box.lanes('stop', 'stopped');
  await box.lanes('claim', 'strays', 'outside');
  await box.lanes('retry', 'stopped', 'strays');
  expect(await box.lanes('run', '--merge')).toMatchObject({ code: 0 });
  expect(['stopped/file', 'strays/file', 'outside'].map((file) => box.read(file))).toEqual(Array(3).fill('once\n'));
});
