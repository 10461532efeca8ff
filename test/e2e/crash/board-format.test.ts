import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';

const STATES = ['merged', 'reverted', 'ready', 'failed', 'dropped', 'cancelled', 'open', 'todo'];

test('a board of format 1 opens whole, and its crashed run is recovered', async () => {
  const box = sandbox();
  const board = readFileSync(new URL('../../../fixtures/board-format-1/board.db', import.meta.url));
  box.write('.git/lanes/board.db', board);

  // Each task is named after the state that it was saved in.
  const { tasks } = await box.status();
  expect(tasks).toMatchObject([...STATES.map((id) => ({ id, state: id })), { id: 'running', state: 'todo' }]);
  expect(await box.task('merged')).toMatchObject({
    prompt: 'Write merged.txt',
    response: 'Written.',
    commit: expect.stringMatching(/^[0-9a-f]{40}$/),
    history: [{ pass: 1, agent: 'writer', session: 's-1', costUsd: 0.25, checks: [{ exitCode: 0 }] }],
  });
  expect(await box.task('failed')).toMatchObject({ reason: 'verify', history: [{ checks: [{ exitCode: 1 }] }] });
  expect((await box.lanes('report', '--json')).json).toMatchObject({ total: 1, succeeded: 0, failed: [] });
  expect(await box.lanes('show', 'reverted')).toMatchObject({ code: 0, stderr: '' });
});
