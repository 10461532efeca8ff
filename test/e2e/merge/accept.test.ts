import { expect, test } from 'vitest';
import { adds, landed, project, succeeds } from './helpers.ts';

const STRAYS = 'echo half > a.txt; echo > stray';

test.each([
  ['crashed', { run: `${STRAYS}; exit 1` }],
  ['ran out of time', { run: `${STRAYS}; sleep 600`, timeout: '2s' }],
  ['crashed in the pass after it strayed', { run: `${STRAYS}; test $LANES_PASS = 1`, passes: 2 }],
  ['fails its own check', { run: STRAYS, verify: 'false' }],
  ['left conflict markers', { run: `${STRAYS}; printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' > a.txt` }],
])('accepting collisions does not land a task that %s', async (_, how) => {
  const box = project();
  await box.lanes('run', box.tasks([adds('a', how)]));
  expect((await box.lanes('merge', 'a', '--accept-collisions')).code).toBe(1);
  expect([landed(box), (await box.task('a')).state]).toEqual([[], 'failed']);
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
