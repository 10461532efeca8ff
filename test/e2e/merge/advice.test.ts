// Each command that Laneway suggests is pasted, and must do what it promises.
import { expect, test } from 'vitest';
import { adds, landed, makeReady, paste, project, succeeds, tasksOf } from './helpers.ts';

const suggestion = ({ stderr }: { stderr: string }) => /`(lanes [^`]+)`/.exec(stderr)?.[1] ?? '';

test('a task after a dropped or reverted one is shown the way out', async () => {
  const box = project();
  const tasks = [adds('gone'), adds('undone'), adds('kept'), adds('late', { after: ['gone', 'kept', 'undone'] })];
  await succeeds(box, 'run', box.tasks(tasks), '--merge', '--only', 'undone');
  await succeeds(box, 'revert', 'undone');
  await succeeds(box, 'drop', 'gone');
  const { next } = (await tasksOf(box)).late;
  expect(next).toBe('lanes edit late --after kept');
  expect((await succeeds(box, 'report', '--all', '--json')).json).toMatchObject({
    succeeded: 0,
    landed: [],
    reverted: [{ id: 'undone' }],
    dropped: [{ id: 'gone' }],
    unfinished: [{ next: 'lanes run' }, { next }],
  });
  await paste(box, next);
  expect(await paste(box, suggestion(await box.lanes('open', 'late')))).toMatchObject({ code: 0 });
  await succeeds(box, 'open', 'late');
});

test('what waits on a ready lane is not told to run', async () => {
  const box = project();
  await box.lanes('run', box.tasks([adds('a'), adds('b', { paths: ['a.txt', 'b.txt'] })]));
  const { unfinished } = (await succeeds(box, 'report', '--json')).json;
  expect(unfinished).toMatchObject([
    { detail: 'Waits for a on a.txt.\na is ready, and needs `lanes merge a`.', next: null },
  ]);
  expect((await succeeds(box, 'status')).stdout).toMatch(/\n→ lanes merge a\n$/);
  const forecast = await succeeds(box, 'merge', 'b', '--dry-run', '--json');
  expect(forecast.json.queue).toMatchObject([{ lands: false, message: expect.stringContaining('todo') }]);
});

test('a lane opened by hand is landed to free its paths, and never goes to an agent with no prompt', async () => {
  const box = project();
  box.write(`${(await succeeds(box, 'open', 'wip', '--paths', 'a.txt')).stdout.trim()}/a.txt`, 'half\n');
  await succeeds(box, 'stop', 'wip');
  const retry = await box.lanes('retry', 'wip');
  expect([retry.code, suggestion(retry), (await box.task('wip')).next]).toEqual([
    2,
    'lanes open wip',
    'lanes open wip',
  ]);
  await paste(box, 'lanes open wip');

  expect(await paste(box, suggestion(await box.lanes('open', 'other', '--paths', 'a.txt')))).toMatchObject({ code: 0 });
  expect(landed(box)).toEqual(['wip']);
});

test('a lane opened by hand that conflicts is opened again on the target', async () => {
  const box = project({ settings: { limits: { review: 1 } } });
  const file = `${(await succeeds(box, 'open', 'wip', '--paths', 'a.txt')).stdout.trim()}/a.txt`;
  expect(await box.lanes('open', 'more', '--paths', 'b.txt')).toMatchObject({ code: 5 });
  box.write(file, 'mine\n');
  await succeeds(box, 'finish', 'wip');
  box.commit('Meanwhile', { 'a.txt': 'theirs\n' });
  await box.lanes('merge', 'wip');

  await paste(box, (await box.task('wip')).next);
  expect(box.read(file)).toMatch(/<<<.*theirs.*===.*mine/s);
  expect(await box.lanes('finish', 'wip')).toMatchObject({ code: 1 });
  box.write(file, 'both\n');
  await succeeds(box, 'finish', 'wip');
  await succeeds(box, 'merge', 'wip');
  expect(box.read('a.txt')).toBe('both\n');
});

test('finish names a file that appeared during its checks, and takes it once it is added', async () => {
  const box = project();
  const gate = box.gate();
  box.program('check', gate.wait);
  const cwd = (await succeeds(box, 'open', 'h', '--paths', 'src/')).stdout.trim();
  box.write(`${cwd}/src/a`, 'mine\n');
  const finish = box.spawn('finish', 'h');
  await gate.reached();
  box.write(`${cwd}/src/new.txt`, 'precious\n');
  gate.open();
  expect((await finish.done).output).toMatch(/Left out.*src\/new\.txt.*git add/);

  box.git('add', 'src/new.txt', { cwd });
  await succeeds(box, 'finish', 'h');
  await succeeds(box, 'merge', 'h');
  expect(box.read('src/new.txt')).toBe('precious\n');
});

test('a merged hook that asks for a landing is refused, and does not wait for itself', async () => {
  const box = project({ settings: { hooks: { merged: 'lanes revert "$LANES_TASK" 2> "$HOME/said"' } } });
  await makeReady(box, adds('a'));
  expect(await paste(box, 'lanes merge a')).toMatchObject({
    code: 0,
    output: expect.stringContaining('exited with 2'),
  });
  expect(box.read(`${box.home}/said`)).toContain('runEnd');
});

test('a merge commit does not bring back history that was taken off the target', async () => {
  const box = project({ settings: { merge: { strategy: 'merge' } } });
  const removed = box.commit('Oops', { secret: 'key\n' });
  await makeReady(box, adds('a'));
  box.git('reset', '--hard', 'HEAD~');
  await succeeds(box, 'merge', 'a');
  expect(box.git('rev-list', 'main')).not.toContain(removed);
  expect([box.exists('a.txt'), box.exists('secret')]).toEqual([true, false]);
});
