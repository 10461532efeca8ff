import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';
import { exits, folder, lands, writes } from './helpers.ts';

const files = { 'src/app.txt': 'app\n', 'docs/guide.txt': 'guide\n' };

/** Lands a task that needs the whole tree, and checks that the checkout has moved with its branch. */
async function worksIn(box: Sandbox, cwd: string, env = {}) {
  await lands(box, [writes('a', { verify: 'test -s docs/guide.txt && test -z "$(git status --short)"' })], {
    cwd,
    env,
  });
  expect(box.read(join(cwd, 'a.txt'))).toBe('a\n');
  expect(box.git('status', '--short', { cwd })).toBe('');
}

function clone(box: Sandbox, name: string, ...flags: string[]) {
  box.git('clone', '--quiet', ...flags, `file://${box.root}`, join(box.dir, name));
  return join(box.dir, name);
}

test('odd names for the folder, the branch and the tasks, through a link, with tags named like the branches', async () => {
  const box = sandbox({ files, folder: "My Répo's", branch: 'trunk' });
  for (const tag of ['trunk', 'lanes/a']) box.git('tag', tag);
  box.commit('Later', { 'later.txt': 'later\n' });
  symlinkSync(join(box.root, 'src'), join(box.dir, 'link'));
  const names = [
    ['修复', '修复 登录'],
    ['x', '-x'],
    ['a..b', 'a..b'],
    ['a-b', 'a b'],
    ['a.lock', '@{'],
  ];
  const titled = names.map(([id, title], index) => writes(`t${index}`, { id, title }));
  await lands(box, [writes('a', { verify: 'test -s later.txt' }), ...titled], { cwd: join(box.dir, 'link') });
  expect(box.git('rev-list', '--count', 'refs/heads/trunk')).toBe('8');
  expect(box.git('status', '--short')).toBe('');
  expect(box.git('rev-list', '--count', 'refs/tags/trunk', 'refs/tags/lanes/a')).toBe('1');
});

test.each([
  ['a shallow clone', ['--depth=1']],
  ['a sparse clone', ['--sparse']],
  ['a partial clone', ['--filter=blob:none', '--sparse']],
  ['a clone whose git folder is elsewhere', ['--separate-git-dir=../elsewhere.git']],
])('%s', async (_, flags) => {
  const box = sandbox({ files });
  box.git('config', 'uploadpack.allowFilter', 'true');
  box.commit();
  const cwd = clone(box, 'clone', ...flags);
  const config = box.git('config', '--list', { cwd });
  await worksIn(box, cwd);
  expect(box.exists(join(cwd, 'docs'))).toBe(!flags.includes('--sparse'));
  expect(box.git('config', '--list', { cwd })).toBe(config);
});

test('a bare repository with worktrees, from one of them and from itself', async () => {
  const box = sandbox({ files });
  const [bare, cwd] = [clone(box, 'bare.git', '--bare'), join(box.dir, 'work')];
  box.git('worktree', 'add', '--quiet', cwd, 'main', { cwd: bare });
  await worksIn(box, cwd);
  await lands(box, [writes('b')], { cwd: bare });
  expect(box.read(join(cwd, 'b.txt'))).toBe('b\n');
});

test('a SHA-256 repository', async () => {
  const box = sandbox({ files });
  rmSync(join(box.root, '.git'), { recursive: true });
  box.git('init', '--quiet', '--object-format=sha256', '--initial-branch=dev');
  box.commit();
  await worksIn(box, box.root);
  expect((await exits(0, box, 'why', 'a.txt', '--json')).json).toMatchObject({ task: 'a' });
});

test('inside a submodule, whose lanes do not show in the project around it', async () => {
  const box = sandbox({ files });
  const outer = join(box.dir, 'outer');
  box.git('init', '--quiet', outer);
  box.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', box.root, 'lib', { cwd: outer });
  box.git('commit', '--quiet', '--message', 'Start', { cwd: outer });
  await worksIn(box, join(outer, 'lib'));
  expect(box.git('status', '--short', { cwd: outer })).toBe(' M lib');
});

test("git's location variables reach no child, and a run inside a lane lands on the target", async () => {
  const box = sandbox({ files });
  const gitDir = join(box.root, '.git');
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: box.root, GIT_INDEX_FILE: join(gitDir, 'index') };
  const run = 'test -z "$GIT_DIR$GIT_WORK_TREE$GIT_INDEX_FILE" && echo a > a.txt && git add -A && git commit -qm Mine';
  await lands(box, [writes('a', { run })], { cwd: box.dir, env });
  const lane = (await exits(0, box, 'open', 'by-hand', '--paths', 'docs/')).stdout.trim();
  box.write(join(lane, 'lanes.yaml'), 'verify: "false"\n');
  await exits(0, box, 'run', '--merge', box.tasks([writes('b')]), '--only', 'b', { cwd: join(lane, 'src') });
  expect(box.git('log', '--format=%s', '--', 'a.txt', 'b.txt').split('\n')).toHaveLength(2);
  expect(box.git('status', '--short')).toBe('');
});

test('worktrees inside the checkout stay out of its status', async () => {
  const box = sandbox({ files, settings: { worktrees: { dir: '.worktrees' } } });
  await worksIn(box, box.root);
  expect(box.exists('.worktrees/lane-1/a.txt')).toBe(true);
});

const realGit = findProgram('git');
test.each<[string, (box: Sandbox) => unknown, RegExp]>([
  ['no commit', (box) => box.git('update-ref', '-d', 'HEAD'), /no commit yet.*git commit/s],
  ['a detached HEAD', (box) => box.git('checkout', '--quiet', '--detach'), /detached.*git switch/s],
  ['no identity', (box) => box.write(join(box.home, '.gitconfig'), ''), /who you are.*user\.email/s],
  [
    'an old git',
    (box) => box.program('git', `case "$*" in *--version) echo git version 2.30.2;; *) exec ${realGit} "$@";; esac`),
    /2\.38 or later.*Upgrade/s,
  ],
  ['no agent', (box) => rmSync(join(box.dir, 'bin/claude')), /not installed.*npm install/s],
  [
    'a worktrees folder that cannot be made',
    (box) => box.write('lanes.yaml', 'worktrees: { dir: README.md/lanes }'),
    /is not a folder.*worktrees\.dir/s,
  ],
])('%s is exit 2 with the fix, before anything runs', async (_, spoil, message) => {
  const box = sandbox();
  box.program('claude', `touch ${box.dir}/started`);
  spoil(box);
  const tasks = box.tasks([writes('a'), { id: 'b', paths: 'b.txt', prompt: 'Write b' }]);
  expect((await exits(2, box, 'run', tasks)).stderr).toMatch(message);
  expect([box.exists('../started'), box.exists(folder(box, ''))]).toEqual([false, false]);
});

test('sixteen lanes start at once while one commits 200 times and is looked at', async () => {
  const box = sandbox();
  box.git('config', 'branch.autoSetupMerge', 'always');
  const commits = 'for n in $(seq 200); do echo $n > busy.txt; git add busy.txt && git commit -qm $n || exit 1; done';
  const others = Array.from({ length: 15 }, (_, index) => writes(`t${index}`));
  const run = box.spawn('run', '--parallel', '16', box.tasks([writes('busy', { run: commits }), ...others]));
  await box.until(() => box.exists(folder(box, 'lane-1/busy.txt')));
  await exits(0, box, 'diff', 'busy');
  const { code, output } = await run.done;
  expect(code, output).toBe(0);
  expect(output).not.toMatch(/lock|warning/);
  expect(box.git('rev-list', '--count', 'main..lanes/busy')).toBe('200');
});
