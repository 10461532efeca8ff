import { expect, test } from 'vitest';
import { project } from '../loop/project.ts';
import { landed, replaceLine, TEN_LINES } from '../merge/helpers.ts';
import { after, mark } from './helpers.ts';

const files = { 'config.txt': TEN_LINES, 'other.txt': TEN_LINES };

test('a lane that is refused a claim gives up its slot, and goes on with its work once the holder has landed', async () => {
  const box = project(
    {
      holder: { paths: 'config.txt', does: `${after('third-ran')}; ${replaceLine('config.txt', '1', 'holder')}` },
      needy: {
        passes: 1,
        does: `[ $CALL = 1 ] && work half
          lanes claim needy config.txt 2> "$NOTES/refusal" || { result '{"blocked":"config.txt is held"}'; exit; }
          cp config.txt "$NOTES/seen"; ${replaceLine('config.txt', '2', 'needy')}`,
      },
      third: { does: `work; ${mark('third-ran')}` },
    },
    { files, settings: { parallel: 2 } },
  );
  const run = await box.run('--merge');
  expect(run.code, run.output).toBe(0);
  expect(run.stdout).toContain('needy: todo. Waits for its turn at config.txt. Its work is kept.');
  expect(box.calls('needy')).toEqual(['execute 1 new', 'execute 1 new']);
  expect(box.note('seen')).toMatch(/^holder\n2\n/);
  expect(box.prompt('needy', 2)).toMatch(
    /waited for config.txt.* landed meanwhile: .*holder.* which changed config.txt/,
  );
  expect(box.prompt('needy', 2)).toContain('ask again if it still stands: config.txt is held');
  expect(box.read('config.txt')).toMatch(/^holder\nneedy\n3\n/);
  expect(box.read('needy/file')).toBe('half\n');
});

test('lanes that grow into each other’s files both land, and no agent is called for the wait', async () => {
  const edits = (id, own, foreign, other) =>
    `${replaceLine(own, '1', id)}; ${replaceLine(foreign, '9', id)}; ${mark(id)}; ${after(other)}`;
  const box = project(
    {
      a: { paths: 'config.txt', does: edits('a', 'config.txt', 'other.txt', 'b') },
      b: { paths: 'other.txt', does: edits('b', 'other.txt', 'config.txt', 'a') },
    },
    { files, settings: { scope: 'grow' } },
  );
  const run = await box.run('--merge');
  expect(run.code, run.output).toBe(0);
  expect(landed(box).sort()).toEqual(['a', 'b']);
  expect(box.lines('calls')).toHaveLength(2);
  expect(box.read('config.txt')).toMatch(/^a\n.*\nb\n10\n$/s);
  expect(box.read('other.txt')).toMatch(/^b\n.*\na\n10\n$/s);
});

test('a lane catches up on a file that it grew into after its holder had landed', async () => {
  const box = project(
    {
      holder: { paths: 'config.txt', does: `${after('begun')}; ${replaceLine('config.txt', '1', 'holder')}` },
      late: { does: `${mark('begun')}; ${after('landed')}; ${replaceLine('config.txt', '9', 'late')}` },
    },
    { files, settings: { scope: 'grow', hooks: { merged: mark('landed') } } },
  );
  const run = await box.run('--merge');
  expect(run.code, run.output).toBe(0);
  expect(box.calls('late')).toHaveLength(1);
  expect(box.read('config.txt')).toMatch(/^holder\n.*\nlate\n10\n$/s);
});

test('a wait for a lane that needs a person ends the run with its cause', async () => {
  const box = project(
    {
      holder: { paths: 'config.txt', does: 'echo more >> config.txt' },
      needy: { does: 'work; lanes claim needy config.txt; true' },
    },
    { files },
  );
  const run = await box.run();
  expect(run.code, run.output).toBe(5);
  expect(run.stdout).toMatch(/Waits for holder on config.txt.\n +holder is ready, and needs `lanes merge holder`./);
  expect((await box.byId()).needy).toMatchObject({
    state: 'todo',
    passes: 0,
    changes: { files: 1 },
    waitingOn: [{ task: 'holder', why: 'paths', path: 'config.txt' }],
  });
});
