import { expect, test } from 'vitest';
import { adds, landed, project, succeeds, tasksOf } from '../merge/helpers.ts';

test('with `allowEmpty`, a task that changes nothing is done if its checks pass, and one that changes a file lands', async () => {
  const box = project();
  const idle = (id: string, more = {}) => adds(id, { run: 'true', ...more });
  const file = box.tasks([
    idle('idle', { allowEmpty: true }),
    adds('busy', { allowEmpty: true, after: 'idle' }),
    idle('red', { allowEmpty: true, verify: { run: 'false', paths: 'src/', at: 'merge' } }),
    idle('plain'),
  ]);
  await box.lanes('run', file, '--merge');
  expect(await tasksOf(box)).toMatchObject({
    idle: { state: 'done', branch: null },
    red: { state: 'failed', reason: 'verify' },
    plain: { state: 'failed', reason: 'no-changes' },
  });
  expect(landed(box)).toEqual(['busy']);

  await succeeds(box, 'edit', 'plain', '--allow-empty');
  await succeeds(box, 'edit', 'red', '--verify', 'true');
  await succeeds(box, 'finish', 'red');
  await succeeds(box, 'retry', 'plain');
  await succeeds(box, 'run');
  expect(await tasksOf(box)).toMatchObject({ plain: { state: 'done' }, red: { state: 'done' } });
});
