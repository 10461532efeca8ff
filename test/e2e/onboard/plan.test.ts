import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';

test('a plan ends with a next command that fits the board or the file', async () => {
  const box = sandbox({ files: { 'to do.md': '- [ ] Tidy\n' } });
  expect((await box.lanes('plan')).stdout.trim()).toBe('No task is waiting to run. Add one with `lanes add`.');

  const preview = (await box.lanes('plan', 'to do.md')).stdout;
  expect(preview).toContain("first run `lanes add --file 'to do.md'`");
  expect(preview).toContain("Next: `lanes run 'to do.md'`.");

  await box.lanes('add', 'first', '--run', 'false');
  await box.lanes('add', 'second', '--run', 'true', '--after', 'first');
  expect((await box.lanes('plan')).stdout).toContain('Next: `lanes run`.');

  await box.lanes('run');
  expect((await box.lanes('plan')).stdout).toMatch(
    /^No task can start yet\..*second +waits for first.*`lanes status`/s,
  );
});
