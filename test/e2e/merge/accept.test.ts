import { expect, test } from 'vitest';
import { adds, landed, project, succeeds } from './helpers.ts';

const STRAYS = 'echo half > a.txt; echo > stray';

test('accepting collisions does not land a task that failed for another reason too', async () => {
  const box = project();
  const strays = 'echo half > $LANES_TASK.txt; echo > $LANES_TASK.stray';
  const tasks = [
    adds('crashed', { run: `${strays}; exit 1` }),
    adds('timed-out', { run: `${strays}; sleep 600`, timeout: '2s' }),
    adds('crashed-in-next-pass', { run: `${strays}; test $LANES_PASS = 1`, passes: 2 }),
    adds('fails-its-check', { run: strays, verify: 'false' }),
    adds('left-markers', { run: `${strays}; printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' > $LANES_TASK.txt` }),
  ];
  await box.lanes('run', box.tasks(tasks));
  for (const { id } of tasks) expect((await box.lanes('merge', id, '--accept-collisions')).code, id).toBe(1);
  expect(landed(box)).toEqual([]);
  expect((await box.status()).tasks).toMatchObject(tasks.map(({ id }) => ({ id, state: 'failed' })));
});

test('work that broke off is not offered for landing, until a person has called it finished', async () => {
  const box = project();
  await box.lanes('run', box.tasks([adds('a', { run: `${STRAYS}; exit 1` })]));
  expect((await box.task('a')).next).toBe('lanes retry a --fresh');
  const forecast = await box.lanes('merge', 'a', '--accept-collisions', '--dry-run', '--json');
  expect(forecast.json.queue).toMatchObject([{ lands: false }]);

  await box.lanes('finish', 'a');
  await succeeds(box, 'merge', 'a', '--accept-collisions');
  expect(landed(box)).toEqual(['a']);
});
