import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';

const PAGE = 4096;
/** Where SQLite's header keeps the number that Laneway uses for its format. */
const FORMAT_OFFSET = 60;

// The other commands open the board through the same function as one of these.
const COMMANDS = ['status', 'add new --run true', 'plan', 'run', 'merge', 'retry a', 'claim a x', 'drop a'];

async function boardWithWork() {
  const box = sandbox({ settings: { verify: 'true' } });
  await box.lanes('run', box.tasks([{ id: 'a', paths: 'a.txt', run: 'echo a > a.txt' }]));
  const file = join(box.root, '.git/lanes/board.db');
  const expectRefusal = async (command: string, message: string) => {
    const before = readFileSync(file);
    const { code, stderr } = await box.lanes(...command.split(' '));
    expect({ command, code, stderr }).toEqual({ command, code: 2, stderr: expect.stringContaining(message) });
    expect(readFileSync(file).equals(before)).toBe(true);
  };
  return { box, file, whole: readFileSync(file), expectRefusal };
}

test('each kind of damage is reported, and the file is left as it is', async () => {
  const { box, file, whole, expectRefusal } = await boardWithWork();
  const kinds = [
    Buffer.from('This is no database.\n'.repeat(500)),
    Buffer.alloc(0),
    whole.subarray(0, whole.length / 2),
    whole.subarray(0, 50),
    Buffer.from(whole).fill('x', whole.length - 3 * PAGE, whole.length - 2 * PAGE),
  ];
  for (const damaged of kinds) {
    box.write(file, damaged);
    await expectRefusal('run', 'The board is damaged');
  }
  for (const command of COMMANDS) await expectRefusal(command, 'lanes doctor');
  expect((await box.lanes('doctor')).output).toContain('lanes/a');

  renameSync(file, `${file}.damaged`);
  const next = box.tasks([{ id: 'a', paths: 'b.txt', run: 'echo b > b.txt' }]);
  expect(await box.lanes('run', '--merge', next)).toMatchObject({ code: 0 });
  expect(box.git('show', 'lanes/a:a.txt')).toBe('a');
});

test('a board of a newer format is refused untouched', async () => {
  const { box, file, whole, expectRefusal } = await boardWithWork();
  whole.writeUInt32BE(99, FORMAT_OFFSET);
  box.write(file, whole);
  for (const command of ['status', 'run']) await expectRefusal(command, 'This board has format 99');
});

test('no new board is made beside the log of a lost one', async () => {
  const { box, file } = await boardWithWork();
  renameSync(file, `${file}-wal`);
  expect(await box.lanes('add', 'new', '--run', 'true')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('only its log'),
  });
  expect(box.exists(file)).toBe(false);
});
