import { chmodSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, folder, folders, lands, savedCopies, savedRefs, snapshot, writes } from './helpers.ts';

test('a dry run changes nothing, and clean then frees just that, saving leftovers first', async () => {
  const box = sandbox({ files: { 'data/precious.txt': 'mine\n' } });
  await lands(box, [writes('a')]);
  box.write(folder(box, 'lane-1/late.txt'), 'late\n');
  symlinkSync(join(box.root, 'data'), folder(box, 'lane-1/link'));
  box.write(folder(box, '.laneway-trash-0123456789ab/cache/x'), 'x');
  chmodSync(folder(box, '.laneway-trash-0123456789ab/cache'), 0o555);
  box.write(folder(box, 'lane-7/notes.txt'), 'not made by Laneway');

  const before = snapshot(box);
  const planned = (await exits(0, box, 'clean', '--dry-run', '--json')).json;
  expect(snapshot(box)).toEqual(before);
  expect(planned.folders.map(({ kind }) => kind)).toEqual(['lane', 'stage', 'trash']);
  expect(planned.bytes).toBeGreaterThan(0);

  const { output } = await exits(0, box, 'clean');
  for (const { path } of planned.folders) expect(output).toContain(`Removed ${path}`);
  expect(output).toMatch(/get it back with `git branch <name> refs\/lanes\/a\./);
  expect(output).toContain('kept for 30 days');
  expect(folders(box)).toEqual(['lane-7']);
  expect(savedCopies(box, 'late.txt')).toEqual(['late']);
  expect(box.read('data/precious.txt')).toBe('mine\n');
  expect(box.git('worktree', 'list').split('\n')).toHaveLength(1);
  await lands(box, [writes('b')]);
});

test('--all takes the folder of a failed task, which comes back at the same path with its work', async () => {
  const box = sandbox();
  await exits(
    1,
    box,
    'run',
    '--parallel',
    '1',
    box.tasks([writes('bad', { verify: 'test -e ../pass' }), writes('good')]),
  );
  const [bad, good] = (await box.status()).tasks;
  box.write(join(bad.worktree, 'bad.txt'), 'by hand\n');
  expect((await exits(0, box, 'clean')).stdout).toContain(`Kept ${bad.worktree}: bad is failed; --all removes it`);

  const { json } = await exits(0, box, 'clean', '--all', '--older-than', '0s', '--json');
  expect(json.folders).toContainEqual(expect.objectContaining({ path: bad.worktree, task: 'bad' }));
  expect(json.kept).toEqual([{ path: good.worktree, why: 'good is ready' }]);
  expect(box.exists(bad.worktree)).toBe(false);
  expect(box.git('show', `${json.saved[0]}:bad.txt`)).toBe('by hand');
  expect((await exits(0, box, 'clean', '--all', '--older-than', '0s', '--json')).json).toMatchObject({
    folders: [],
    refs: [],
    logs: [],
  });

  box.write(join(bad.worktree, 'from-editor.txt'), 'saved late\n');
  box.write(folder(box, 'pass'), '');
  const { output } = await exits(0, box, 'finish', 'bad');
  expect(box.read(join(bad.worktree, 'bad.txt'))).toBe('bad\n');
  expect(box.read(join(output.match(/cannot store, to (.*)\./)?.[1], 'from-editor.txt'))).toBe('saved late\n');
});

test('refs, logs and events go after `retain`, but never those of an unfinished task or those just saved', async () => {
  const box = sandbox({ settings: { retain: '0s' } });
  await exits(1, box, 'run', '--merge', box.tasks([writes('done'), writes('bad', { verify: 'echo why; false' })]));
  await exits(0, box, 'retry', 'bad', '--fresh');
  await exits(1, box, 'run');
  const landedIn = folders(box).find(
    (name) =>
      name.startsWith('lane') &&
      box.exists(folder(box, `${name}/done.txt`)) &&
      !box.exists(folder(box, `${name}/bad.txt`)),
  );
  box.write(folder(box, `${landedIn}/late.txt`), 'late\n');
  const strangers = ['refs/lanes/lost.abc123/20200101T000000Z-saved-00000000', 'refs/lanes/mine'];
  for (const ref of strangers) box.git('update-ref', ref, 'HEAD');
  const before = savedRefs(box);

  const patient = await exits(0, box, 'clean', '--dry-run', '--older-than', '1h', '--json');
  expect(patient.json).toMatchObject({ refs: [], logs: [], events: 0 });
  const { json } = await exits(0, box, 'clean', '--json');
  expect(json.refs.map(({ ref }) => ref)).toEqual([expect.stringMatching(/^refs\/lanes\/done\..*-landed-/)]);
  expect(savedRefs(box)).toEqual([...before.filter((ref) => !ref.includes('-landed-')), ...json.saved].sort());
  expect(savedCopies(box, 'late.txt')).toEqual(['late']);
  expect(savedCopies(box, 'bad.txt')).toEqual(['bad']);
  expect(json.events).toBeGreaterThan(0);
  expect(readdirSync(join(box.root, '.git/lanes/tasks'))).toEqual([expect.stringMatching(/^bad\./)]);
  expect((await exits(0, box, 'logs', 'bad')).stdout).toContain('why');
  expect((await exits(0, box, 'why', 'done.txt')).stdout).toContain('done');
  expect((await exits(2, box, 'clean', '--older-than', '7')).stderr).toContain('--older-than 7d');
});

test('beside a live run it leaves the folders in use, on the stage too', async () => {
  const box = sandbox();
  const [working, verifying] = [box.gate('working'), box.gate('verifying')];
  const run = box.spawn(
    'run',
    '--merge',
    box.tasks([
      writes('slow', { run: `echo slow > slow.txt; ${working}` }),
      writes('staged', { verify: `case $PWD in */stage-*) ${verifying};; esac; test -s staged.txt` }),
    ]),
  );
  await Promise.all([working.reached(), verifying.reached()]);
  const { json } = await exits(0, box, 'clean', '--all', '--older-than', '0s', '--json');
  // The lane that is queued to land has left its folder, and needs only its branch.
  expect(json).toMatchObject({ folders: [{ kind: 'lane', task: null }], logs: [], events: 0 });
  expect(json.kept).toHaveLength(2);
  working.open();
  verifying.open();
  expect(await run.done).toMatchObject({ code: 0 });
  expect([box.read('slow.txt'), box.read('staged.txt')]).toEqual(['slow\n', 'staged\n']);
});

test('a task that is retried while --all takes its folder waits for that, and goes on there', async () => {
  const box = sandbox();
  await exits(1, box, 'run', box.tasks([writes('a', { verify: 'test -e ../pass' })]));
  box.write(folder(box, 'pass'), '');
  const saving = box.gate();
  box.write('.git/info/attributes', 'late.txt filter=slow\n');
  box.git('config', 'filter.slow.clean', box.program('slow', `${saving}; cat`));
  box.write(folder(box, 'lane-1/late.txt'), 'late\n');
  const cleaning = box.spawn('clean', '--all');
  await saving.reached();
  await exits(0, box, 'retry', 'a');
  const run = box.spawn('run', '--merge');
  await run.printed('works on main');
  saving.open();
  expect(await cleaning.done).toMatchObject({ code: 0 });
  expect(await run.done).toMatchObject({ code: 0 });
  expect(savedCopies(box, 'late.txt')).toEqual(['late']);
  expect(box.git('ls-files')).toBe('README.md\na.txt');
});
