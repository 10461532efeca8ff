import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';

test.each([
  [['--json', 'nonesuch']],
  [['show', '--json']],
  [['run', '--parallel', '0', '--json']],
  [['status', '--json', '--nonesuch']],
])('%j exits 2 with one JSON error on stdout, and no help', async (words) => {
  const { code, stdout, stderr } = await sandbox().lanes(...words);
  expect(code).toBe(2);
  const { error } = JSON.parse(stdout);
  expect(error).toEqual({
    code: 'usage',
    message: expect.any(String),
    where: null,
    fix: expect.stringContaining('--help'),
  });
  expect(stderr).toBe(`error: ${error.message}\n${error.fix}\n`);
});

test('ids that look like numbers, switches or requests for help stay text', async () => {
  const box = sandbox();
  const ids = ['007', '1e3', 'true', 'help'];
  for (const id of ids) await box.lanes('add', '--run', 'true', '--json', id);
  expect((await box.lanes('drop', '--json', ...ids)).json).toEqual({ dropped: ids });
});

test('in a deleted folder, help and an absolute -C work, and anything else names the cause', async () => {
  const box = sandbox();
  const inDeletedFolder = (...words: string[]) =>
    box.start('sh', '-c', `mkdir gone; cd gone; rmdir ../gone; exec ${box.lanesCommand} "$@"`, 'sh', ...words).done;
  expect(await inDeletedFolder('--help')).toMatchObject({ code: 0, stderr: '' });
  expect(await inDeletedFolder('-C', box.root, 'status')).toMatchObject({ code: 0, stderr: '' });
  for (const words of [['status'], ['-C', 'tmp', 'status']]) {
    expect(await inDeletedFolder(...words)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('The current folder is not there'),
    });
  }
});
