import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';
import { exits, folder, lands, savedCopies, savedRefs, writes } from './helpers.ts';

const rescued = (box: Sandbox, name: string) =>
  readdirSync(join(box.root, '.git/lanes'), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.includes('/rescued/') && path.endsWith(`/${name}`))
    .map((path) => box.read(join('.git/lanes', path)));

describe.each<[string, (box: Sandbox) => Promise<{ output: string }>]>([
  ['clean', (box) => exits(0, box, 'clean')],
  ['the next task', (box) => lands(box, [writes('next')])],
])('%s saves', (_, wipe) => {
  test('what was written and committed after a drop', async () => {
    const box = sandbox();
    await exits(1, box, 'run', box.tasks([writes('a', { verify: 'false' })]));
    await exits(0, box, 'drop', 'a');
    const cwd = folder(box, 'lane-1');
    box.write(join(cwd, 'a.txt'), 'committed');
    box.git('commit', '-qam', 'Late', { cwd });
    box.write(join(cwd, 'draft'), 'late');
    await wipe(box);
    expect(savedCopies(box, 'a.txt')).toContain('committed');
    expect(savedCopies(box, 'draft')).toContain('late');
  });

  test('an edit on the stage', async () => {
    const box = sandbox();
    await lands(box, [writes('a')]);
    box.write(join(folder(box, 'stage-1'), 'a.txt'), 'fixed here');
    expect((await wipe(box)).output).toContain('refs/lanes/');
    expect(savedCopies(box, 'a.txt')).toContain('fixed here');
  });

  test('ignored files, clones and worktrees, but no cache and nothing that setup made', async () => {
    const box = sandbox({
      files: { '.gitignore': '*.db\nnode_modules/\n.agents/\nbuild/\n' },
      settings: { setup: 'echo made > seed.db' },
    });
    const run = `echo a > a.txt; echo notes > notes.db; mkdir node_modules; echo > node_modules/cached
      git worktree add -q -b extra .agents/w; echo draft > .agents/w/in-worktree
      git clone -q . build/c; echo draft > build/c/in-clone`;
    const output = (await lands(box, [writes('a', { run })])).output + (await wipe(box)).output;
    expect(output).toContain('notes.db');
    const kept = ['notes.db', 'in-worktree', 'in-clone', 'cached', 'seed.db'].map((name) => rescued(box, name));
    expect(kept).toEqual([['notes\n'], ['draft\n'], ['draft\n'], [], []]);
    expect(box.git('worktree', 'list')).not.toContain('prunable');
  });
});

test('ordinary landings save nothing more than their commits', async () => {
  const box = sandbox({
    files: { '.gitignore': 'dist/\nvendor/\n.env\n', '.worktreeinclude': '.env\n' },
    settings: { setup: 'git clone -q . vendor/dep', verify: 'mkdir -p dist; touch dist/out' },
  });
  box.write('.env', 'KEY=1');
  const { output } = await lands(box, [writes('a'), writes('b', { after: 'a' })]);
  expect(output + (await exits(0, box, 'clean')).output).not.toMatch(/Saved (?!refs)|Moved/);
  expect(savedRefs(box)).toHaveLength(2);
});

test.each([
  ['the folder around both', 'new/repo', [['old', 'new']]],
  [
    'the repository and its lanes, under another name',
    'old/app',
    [
      ['old/repo', 'old/app'],
      ['old/repo.lanes', 'old/app.lanes'],
    ],
  ],
  ['the repository alone', 'elsewhere/repo', [['old/repo', 'elsewhere/repo']]],
])('lanes are found again after a move of %s', async (_, root, moves) => {
  const box = sandbox({ folder: 'old/repo', settings: { verify: 'true' } });
  await exits(0, box, 'run', box.tasks([writes('a')]));
  box.write(join((await exits(0, box, 'open', 'h', '--paths', 'h.txt')).stdout.trim(), 'h.txt'), 'by hand');
  mkdirSync(join(box.dir, 'elsewhere'));
  for (const [from, to] of moves) renameSync(join(box.dir, from), join(box.dir, to));

  const there = { cwd: join(box.dir, root) };
  await exits(0, box, 'finish', 'h', there);
  await exits(0, box, 'merge', '--all', there);
  expect(box.git('show', 'main:a.txt', 'main:h.txt', there)).toBe('a\nby hand');
});

test('two clones can share a folder for their worktrees', async () => {
  const box = sandbox({ settings: { worktrees: { dir: '../worktrees' } } });
  box.git('clone', '-q', '.', '../two');
  const tasks = ['a', 'b', 'c', 'd'].map((id) => writes(id));
  await Promise.all([lands(box, tasks), lands(box, tasks, { cwd: '../two' })]);
  expect(box.git('rev-list', '--count', 'main', { cwd: '../two' })).toBe('5');
});

test('an ignored file is moved aside when catching up brings in a tracked one', async () => {
  const box = sandbox({ files: { '.gitignore': '*.local\n' } });
  await exits(
    1,
    box,
    'run',
    box.tasks([
      writes('a', { run: 'test $LANES_PASS = 2 || echo mine > x.local; echo a > a.txt', verify: 'test -e go' }),
    ]),
  );
  box.write('x.local', 'tracked\n');
  box.git('add', '--force', 'x.local');
  box.commit('Go', { go: '' });
  await exits(0, box, 'retry', 'a');
  await exits(0, box, 'run');
  expect(rescued(box, 'x.local')).toEqual(['mine\n']);
});

describe('with a submodule', () => {
  function withSubmodule() {
    const box = sandbox({ files: { '.gitignore': '*.db\n', file: 'old\n' }, settings: { verify: 'true' } });
    box.git('clone', '-q', '.', '../lib');
    box.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', join(box.dir, 'lib'), 'lib');
    box.commit();
    return box;
  }

  test('its ignored files and its stash are saved', async () => {
    const box = withSubmodule();
    await lands(box, [
      writes('a', { run: 'echo a > a.txt; cd lib; echo notes > notes.db; echo draft > file; git stash' }),
    ]);
    await exits(0, box, 'clean');
    expect(rescued(box, 'notes.db')).toEqual(['notes\n']);
    expect(savedCopies(box, 'file')).toContain('draft');
  });

  test('git works in a lane after the repository alone is renamed', async () => {
    const box = withSubmodule();
    const lane = (await exits(0, box, 'open', 'h', '--paths', 'h.txt')).stdout.trim();
    box.write(join(lane, 'h.txt'), 'by hand');
    const cwd = join(box.dir, 'renamed');
    renameSync(box.root, cwd);
    await exits(0, box, 'status', { cwd });
    expect(box.git('status', '--porcelain', { cwd: lane })).toBe('?? h.txt');
    await exits(0, box, 'finish', 'h', { cwd: lane });
    await exits(0, box, 'merge', 'h', { cwd });
  });
});
