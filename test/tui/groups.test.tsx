import { expect, test } from 'vitest';
import { mounted } from './board.tsx';

const ESCAPE = '\x1b';
const TASKS = [
  { id: 'log', each: ['packages/api', 'packages/ui', 'packages/db'] },
  { id: 'docs', paths: 'docs/' },
];

test('a group is one row that counts its tasks, opens with Enter, and takes no action', async () => {
  const { move, press, task } = await mounted(TASKS);
  move('log-packages-api', 'ready');
  move('log-packages-ui', 'running', { activity: 'editing main.ts' });

  const folded = await press('g');
  expect(folded).toMatch(/▸ log\/ +▹ 3 tasks +1 running · 1 ready · 1 todo.*\n│ +docs/);
  expect(folded).toMatch(/ui +● running +editing main\.ts/);
  expect(await press('m')).toContain('Only a ready lane can be merged.');
  expect(task('log-packages-api').status.is).toBe('ready');

  expect(await press('\r', 'j')).toMatch(/log\/ +▿ 3 tasks.*\n│ ▸ +ui .*\n│ +api .*\n│ +db .*\n│ +docs/);
  expect(await press(ESCAPE)).toMatch(/▸ log\/ +▹ 3 tasks.*\n│ +docs/);
});

test('a task in a folded group is reached by the key for what needs a person, and by the filter', async () => {
  const { move, press, cockpit } = await mounted(TASKS);
  move('log-packages-db', 'failed', { reason: 'verify' });
  expect(await press('!')).toMatch(/▸ +db +✗ failed/);
  expect(cockpit.list.selected?.id).toBe('log-packages-db');

  await press(ESCAPE);
  expect(await press('f', 'ui', '\r')).toMatch(/▸ log-packages-ui/);
  expect(await press(ESCAPE)).toMatch(/▸ +ui +○ todo/);
});
