import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, folder, snapshot, writes } from './helpers.ts';

const at = (level: string, { findings }) => findings.filter((finding) => finding.level === level);

test('a healthy set-up exits 0, with no agent started and nothing changed', async () => {
  const box = sandbox({ settings: { agent: 'claude' } });
  box.program('claude', `touch ${box.dir}/started`);
  const before = snapshot(box);
  const { json } = await exits(0, box, 'doctor', '--json');
  expect(json).toMatchObject({ healthy: true, work: null });
  expect(at('ok', json).map(({ check }) => check)).toEqual([
    'git',
    'identity',
    'settings',
    'board',
    'target',
    'agents',
    'worktrees',
    'sandbox',
    'hooks',
    'leftovers',
  ]);
  expect(snapshot(box)).toEqual(before);
});

test('a missing agent is no fault on a board of commands', async () => {
  const box = sandbox({ settings: { verify: 'true' } });
  await exits(2, box, 'doctor');
  await exits(0, box, 'run', '--merge', box.tasks([{ id: 'a', paths: 'a', run: 'touch a' }]));
  await exits(0, box, 'doctor');
});

test('every fault is found at once, each with its fix', async () => {
  const box = sandbox({ settings: { target: 'trunk', agent: 'codex', worktrees: { dir: 'README.md/lanes' } } });
  box.write(join(box.home, '.gitconfig'), '');
  box.git('config', 'core.hooksPath', '.husky/_');
  const { json } = await exits(2, box, 'doctor', '--json');
  expect(at('error', json).map(({ check, fix }) => [check, fix])).toEqual([
    ['identity', expect.stringContaining('user.email')],
    ['target', expect.stringContaining('git branch trunk')],
    ['agents', expect.stringContaining('npm install -g')],
    ['worktrees', expect.stringContaining('worktrees.dir')],
  ]);
  expect(at('warning', json)).toMatchObject([{ check: 'hooks', message: expect.stringContaining('.husky/_') }]);

  box.write('lanes.yaml', 'paralel: 2\n');
  const { stdout } = await exits(2, box, 'doctor');
  expect(stdout).toMatch(/error +settings +.*lanes\.yaml:1/);
  expect(stdout).toMatch(/ok +board/);
});

test('a damaged or newer board is left as it is, and the work is listed without it', async () => {
  const box = sandbox();
  await exits(0, box, 'run', '--parallel', '1', box.tasks([writes('a'), writes('b')]));
  await exits(0, box, 'drop', 'b');
  box.write(folder(box, 'lane-1/draft.txt'), 'draft\n');
  const file = join(box.root, '.git/lanes/board.db');
  const { default: Database } = await import('libsql');
  const database = new Database(file);
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
  const sound = readFileSync(file);
  const newer = Buffer.from(sound);
  newer.writeUInt32BE(99, 60);
  const boards = [
    [Buffer.from('not a database'), 'mv '],
    [Buffer.from(sound).fill(0xff, sound.length - 4096), 'mv '],
    [newer, 'Upgrade Laneway'],
  ] as const;

  for (const [content, fix] of boards) {
    for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true });
    box.write(file, content);
    const { json } = await exits(2, box, 'doctor', '--json');
    expect(at('error', json)).toContainEqual(
      expect.objectContaining({ check: 'board', fix: expect.stringContaining(fix) }),
    );
    expect(json.work).toMatchObject({
      branches: [{ branch: 'lanes/a' }],
      folders: [{ path: folder(box, 'lane-1'), branch: 'lanes/a', uncommitted: 1 }],
      refs: [{ ref: expect.stringMatching(/^refs\/lanes\/b\./) }],
    });
    expect(readFileSync(file).equals(content)).toBe(true);
  }
  expect((await exits(2, box, 'doctor')).stdout).toContain('lane-1, on lanes/a, with 1 uncommitted file');

  rmSync(join(box.root, '.git/lanes'), { recursive: true });
  box.program('claude', 'exit 1');
  const { stdout } = await exits(0, box, 'doctor');
  expect(stdout).toMatch(/Lane folders that the board does not know: .*lane-1/);
  expect(stdout).toContain('Branches that belong to no task: lanes/a');
  expect(stdout).toContain('Saved refs of tasks that the board does not know: refs/lanes/b.');
});

test('what a killed run left is a warning', async () => {
  const box = sandbox();
  const gate = box.gate();
  const run = box.spawn('run', box.tasks([writes('a', { run: `${gate}` })]));
  await gate.reached();
  run.kill('SIGKILL');
  gate.open();
  await run.done;
  rmSync(folder(box, 'lane-1'), { recursive: true });
  expect(at('warning', (await exits(0, box, 'doctor', '--json')).json)).toMatchObject([
    { message: expect.stringContaining(`pid ${run.pid}`), fix: expect.stringContaining('lanes status') },
    { message: expect.stringContaining('folder is gone: a'), fix: expect.stringContaining('lanes path a') },
  ]);
});
