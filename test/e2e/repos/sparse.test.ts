import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hasBwrap } from '../../support/bubblewrap.ts';
import { blockOf } from '../../support/manual.ts';
import { sandbox } from '../../support/sandbox.ts';
import { project } from '../loop/project.ts';

const filesIn = (...folders: string[]) => Object.fromEntries(folders.map((folder) => [`${folder}/old`, 'old\n']));
const LOOK = 'echo */old > "$NOTES/$LANES_TASK"';

test('one folder serves lanes with different cones, and the stage and the checkout stay whole', async () => {
  const files = filesIn('a', 'b', 'c', 'lib', 'tools');
  const box = project(
    {
      a: { does: `${LOOK}; rm a/old; git add -A`, reads: 'lib/' },
      b: {
        does: `if [ $CALL = 1 ]; then ${LOOK}; work; mkdir lib; else git restore -s main lib/old; fi; echo new >> lib/old`,
        scope: 'grow',
      },
      all: { does: `${LOOK}; work`, paths: [] },
      c: { does: `${LOOK}; work`, verify: 'test -f lib/old && test -f tools/lib.out' },
    },
    {
      files: { ...files, '.gitignore': '*.out\n' },
      settings: {
        worktrees: { sparse: ['tools/'] },
        setup: 'if [ -d lib ]; then touch tools/lib.out; fi',
        verify: { run: 'test -f b/old && test -f c/old', at: 'merge' },
        retry: { check: 1 },
      },
    },
  );
  const { code, output } = await box.run('--merge', '--parallel', '1');
  expect(code, output).toBe(0);

  expect(['a', 'b', 'all', 'c'].map((id) => box.note(id).trim())).toEqual([
    'a/old lib/old tools/old',
    'b/old tools/old',
    'b/old c/old lib/old tools/old',
    'c/old tools/old',
  ]);
  expect(box.git('diff', '--name-status', 'main~4', 'main', '--no-renames').replaceAll('\t', ' ').split('\n')).toEqual([
    'D a/old',
    'A all/file',
    'A b/file',
    'A c/file',
    'M lib/old',
  ]);
  expect(box.prompt('b', 2)).toContain('its earlier content is gone: lib/old.');
  expect(box.read('lib/old')).toBe('old\nnew\n');
  expect(box.prompt('a', 1)).toContain('sparse checkout');
  expect(box.prompt('all', 1)).not.toContain('sparse');
  expect(box.calls('c')).toHaveLength(1);
  expect(output).toMatch(/test -f lib\/old.* failed in the sparse lane.*`reads`/);
  expect(output).not.toMatch(/flak|shared settings|changed while/);
  expect(box.git('ls-files', '-t')).not.toMatch(/^S/m);
  expect(box.git('status', '--porcelain')).toBe('');
});

test.for(['off', 'repo'])(
  'a claim brings its folder before it returns, with the sandbox %s',
  async (level, { skip }) => {
    skip(level !== 'off' && !hasBwrap);
    const isConfined = level === 'off' ? 'true' : '! echo >> "$(git rev-parse --git-dir)/config.worktree"';
    const does = `set -e; test -z "$(git status --porcelain)"; git show HEAD:b/old
    $LANES claim a b/old; echo more >> b/old
    git sparse-checkout add c; cat c/old; test ! -e d
    $LANES claim a '*/new'; cat d/old; ${isConfined} || exit 1
    test "$(git status --porcelain)" = ' M b/old'`;
    const box = project(
      { a: { does } },
      { files: filesIn('a', 'b', 'c', 'd'), settings: { worktrees: { sparse: true }, sandbox: level, passes: 1 } },
    );
    box.env.LANES = box.program('lanes', `exec ${box.precompiledCommand} "$@"`);
    const { code, output } = await box.run();
    expect(code, output + (code ? (await box.lanes('logs', 'a')).output : '')).toBe(0);
    expect(box.changes('a')).toEqual(['M b/old']);
    expect(box.git('show', 'lanes/a:b/old')).toBe('old\nmore');
  },
);

test('a write outside the cone is judged and can be undone, and `setup` gets a folder that it lacks', async () => {
  const undo = 'rm c/new; git restore --source=main -- b/old';
  const box = project(
    {
      a: {
        does: `if [ $CALL = 1 ]; then work; mkdir b c; echo new | tee b/old c/new; else ${undo}; fi`,
        reads: 'tools/',
      },
      d: {},
    },
    { files: filesIn('a', 'b', 'c', 'tools'), settings: { worktrees: { sparse: true }, setup: 'cat tools/old' } },
  );
  const { code, output } = await box.run();
  expect(code, output).toBe(0);
  expect(box.prompt('a', 2)).toMatch(/Changed outside its paths: b\/old.*c\/new/);
  expect([box.changes('a'), box.changes('d')]).toEqual([['A a/file'], ['A d/file']]);
  expect(output).toMatch(/d: .*`setup` failed in the sparse lane/);
});

test('in a sparse checkout, a person claims a folder, and meets a conflict outside the cone', async () => {
  const text = 'one\ntwo\nthree\nfour\nfive\n';
  const files = { ...filesIn('a', 'b', 'c', 'mine'), 'a/moved': text };
  const box = sandbox({ files, settings: { worktrees: { sparse: true }, verify: 'true' } });
  box.git('sparse-checkout', 'set', 'mine');
  const lane = (await box.lanes('open', 'a', '--paths', 'a/')).stdout.trim();
  const present = (root: string) => ['a', 'b', 'c', 'mine'].filter((folder) => box.exists(join(root, folder, 'old')));
  expect(present(lane)).toEqual(['a']);
  await box.lanes('claim', 'a', 'b/');
  expect(present(lane)).toEqual(['a', 'b']);
  await box.lanes('edit', 'a', '--reads', 'c/');
  expect([present(lane), (await box.task('a')).reads]).toEqual([['a', 'b', 'c'], ['c/']]);
  box.write(join(lane, 'a/moved'), text.replace('one', 'lane'));
  expect((await box.lanes('finish', 'a')).code).toBe(0);

  box.git('rm', '--sparse', 'a/moved');
  box.write('mine/moved', text.replace('one', 'target'));
  box.commit('Move');
  expect((await box.lanes('merge', 'a')).code).not.toBe(0);
  await box.lanes('open', 'a');
  expect(box.read(join(lane, 'mine/moved'))).toContain('<<<<<<<');
  box.write(join(lane, 'mine/moved'), text.replace('one', 'both'));
  await box.lanes('claim', 'a', 'mine/');
  await box.lanes('finish', 'a');
  const { code, output } = await box.lanes('merge', 'a');
  expect(code, output).toBe(0);
  expect(box.git('diff', '--name-only', 'main~', 'main')).toBe('mine/moved');
  expect([present(box.root), box.git('sparse-checkout', 'list')]).toEqual([['mine'], 'mine']);
});

test('a retry gets the folders that were added to `reads`, whatever locks were left', async () => {
  const box = project(
    { a: { run: 'cat b/old > a/new' } },
    { files: filesIn('a', 'b', 'c'), settings: { worktrees: { sparse: true } } },
  );
  expect((await box.run()).code).toBe(1);
  for (const lock of ['index', 'info/sparse-checkout']) box.write(`.git/worktrees/lane-1/${lock}.lock`, '');
  await box.lanes('edit', 'a', '--reads', 'b/');
  await box.lanes('retry', 'a');
  const { code, output } = await box.lanes('run', '--merge');
  expect(code, output).toBe(0);
  expect(box.read('a/new')).toBe('old\n');
});

test('lanes of a bare repository are whole until its config allows otherwise', async () => {
  const box = sandbox({ files: filesIn('a', 'b', 'c'), settings: { worktrees: { sparse: true }, verify: 'true' } });
  const [bare, cwd] = [join(box.dir, 'bare.git'), join(box.dir, 'work')];
  box.git('clone', '--bare', '.', bare);
  box.git('worktree', 'add', cwd, 'main', { cwd: bare });
  const run = (id: string, test: string) =>
    box.lanes('run', box.tasks([{ id, paths: `${id}/`, run: `${test} && echo new > ${id}/old` }]), '--merge', { cwd });
  expect(await run('a', 'test -d c')).toMatchObject({ code: 0, output: expect.stringContaining('core.bare') });
  box.git('sparse-checkout', 'disable', { cwd });
  expect(await run('b', 'test ! -d c')).toMatchObject({ code: 0, output: expect.not.stringContaining('core.bare') });
  expect(box.git('rev-parse', '--is-bare-repository', { cwd: bare })).toBe('true');
});

test("the manual's recipe gives each package's lane what it names", async () => {
  const packages = ['api', 'web', 'logger'].map((name) => `packages/${name}`);
  const box = sandbox({
    files: { ...filesIn(...packages, 'tools', 'docs'), 'lanes.yaml': blockOf('many-packages', 'yaml', 'sparse') },
  });
  const run = 'echo */old */*/old > "$LANES_ITEM/seen"';
  const tasks = [{ id: 'a', each: ['packages/api'], reads: ['packages/logger/', '{item}'], run, verify: 'true' }];
  expect((await box.lanes('run', box.tasks(tasks), '--merge')).code).toBe(0);
  expect(box.read('packages/api/seen')).toBe('tools/old packages/api/old packages/logger/old\n');
});

test('a command that appends to a shared file which its lane lacks does not land', async () => {
  const run = 'mkdir b; echo new >> b/old';
  const settings = { worktrees: { sparse: true }, shared: { '**/old': 'union' } };
  const box = project({ a: { run } }, { files: filesIn('a', 'b'), settings });
  expect((await box.run('--merge')).code).toBe(1);
  expect(await box.task('a')).toMatchObject({ reason: 'scope', detail: expect.stringContaining('retry a --fresh') });
  expect(box.read('b/old')).toBe('old\n');
});
