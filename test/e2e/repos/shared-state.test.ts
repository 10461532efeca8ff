import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, lands, savedCopies, writes } from './helpers.ts';

const after = (script: string) => writes('a', { run: `${script}; echo a > a.txt` });
const HOOKS = '"$(git rev-parse --git-common-dir)/hooks"';

describe("a lane's change to git's settings", () => {
  test.each([
    ['git config core.hooksPath /dev/null', 'core.hookspath'],
    ['git config --global core.hooksPath /dev/null', 'core.hookspath'],
    [`rm ${HOOKS}/pre-commit`, 'hooks/pre-commit'],
    [`chmod -x ${HOOKS}/pre-commit`, 'hooks/pre-commit'],
  ])('does not turn a hook off, is named, and can be undone: %s', async (script, name) => {
    const box = sandbox();
    box.write('.git/hooks/pre-commit', '#!/bin/sh\nexit 1\n');
    expect((await exits(1, box, 'run', '--merge', box.tasks([after(script)]))).output).toContain(name);
    await exits(1, box, 'merge', 'a');
    expect((await exits(0, box, 'doctor')).output).toContain(name);

    await exits(0, box, 'git-changes', '--undo');
    expect(() => box.commit()).toThrow();
    expect((await box.lanes('git-changes', '--json')).json).toEqual({ changes: [] });
  });

  test('changes no author until it is accepted', async () => {
    const box = sandbox();
    await lands(box, [after('git config user.name Agent')]);
    expect(box.git('log', '-1', '--format=%an %cn')).toBe('Test User Test User');
    expect((await box.lanes('git-changes', '--accept', '--json')).json.changes).toEqual([
      { name: 'user.name', was: null, now: 'Agent' },
    ]);
    await lands(box, [writes('b')]);
    expect(box.git('log', '-1', '--format=%an')).toBe('Agent');
  });

  test.each([
    'echo b.txt >> "$(git rev-parse --git-common-dir)/info/exclude"',
    'mkdir -p ~/.config/git; echo b.txt >> ~/.config/git/ignore',
    'echo b.txt > ~/ignored; git config core.excludesFile ~/ignored',
    `git config filter.x.clean 'tr b x'; echo '* filter=x' > "$(git rev-parse --git-common-dir)/info/attributes"`,
  ])("neither hides nor alters another lane's file: %s", async (script) => {
    const box = sandbox();
    await lands(box, [after(script), writes('b', { after: 'a' })]);
    expect(box.git('cat-file', 'blob', 'main:b.txt')).toBe('b');
  });

  test.each([
    ['.git/hooks', 'echo x >> "$(git rev-parse --git-path info/exclude)"'],
    ['.git/hooks', `rm ${HOOKS}/parts/lint`],
    ['../home/hooks', 'chmod -x ~/hooks/pre-commit'],
  ])('leaves a hook in %s its own files, after `%s`', async (hooks, script) => {
    const box = sandbox();
    if (hooks !== '.git/hooks') box.git('config', '--global', 'core.hooksPath', '~/hooks');
    box.write(`${hooks}/pre-commit`, '#!/bin/sh\nfor part in $(ls "$(dirname "$0")"/parts/*); do "$part"; done\n');
    box.write(`${hooks}/parts/lint`, '#!/bin/sh\necho rejected by lint; exit 1\n');
    expect((await exits(1, box, 'run', '--merge', box.tasks([after(script)]))).output).toContain('rejected by lint');
  });

  test('stays in doubt when the repository is moved', async () => {
    const box = sandbox();
    await exits(0, box, 'run', box.tasks([after('git config user.name Agent')]));
    const cwd = join(box.dir, 'moved');
    renameSync(box.root, cwd);
    await exits(0, box, 'merge', 'a', { cwd });
    await exits(0, box, 'git-changes', '--undo', { cwd });
    expect([box.git('log', '-1', '--format=%an', { cwd }), box.git('config', 'user.name', { cwd })]).toEqual([
      'Test User',
      'Test User',
    ]);
  });

  test('is put back at once if it takes the checkout away from git', async () => {
    const box = sandbox();
    expect((await lands(box, [after('git config core.bare true')])).output).toContain('core.bare');
    expect(box.git('status', '--porcelain')).toBe('');
  });
});

test("a change between runs is the user's own", async () => {
  const box = sandbox();
  await lands(box, [writes('a')]);
  box.git('config', 'user.name', 'New Name');
  expect((await lands(box, [writes('b')])).output).not.toContain('warning');
  expect(box.git('log', '-1', '--format=%an')).toBe('New Name');
});

test.each(['git stash; git stash pop; git checkout README.md', 'git stash clear'])(
  'a stash entry is kept through `%s`',
  async (script) => {
    const box = sandbox();
    box.write('README.md', 'mine\n');
    box.git('stash');
    expect((await lands(box, [after(script)])).output).toContain('git stash store');
    expect(savedCopies(box, 'README.md')).toContain('mine');
  },
);

test('a lane that moves the target is undone, and its commit kept', async () => {
  const box = sandbox();
  const start = box.git('rev-parse', 'main');
  const script = 'echo a > a.txt; git add -A; git commit -qm past; git update-ref refs/heads/main HEAD';
  expect((await exits(0, box, 'run', box.tasks([after(script)]))).output).toContain('moved the target');
  expect(box.git('rev-parse', 'main')).toBe(start);
  expect(savedCopies(box, 'a.txt')).toContain('a');
});

test('so is one that moves it to a failed pass, while the checkout is elsewhere', async () => {
  const box = sandbox({ settings: { target: 'main' } });
  const start = box.git('rev-parse', 'main');
  box.git('switch', '-qc', 'feature');
  const run = 'echo $LANES_PASS > a.txt; test $LANES_PASS = 1 || git branch -f main';
  await exits(0, box, 'run', box.tasks([writes('a', { run, passes: 2, verify: 'grep 2 a.txt' })]));
  expect(box.git('rev-parse', 'main')).toBe(start);
});

test("the user's own push to the checked-out target stands", async () => {
  const box = sandbox();
  box.git('config', 'receive.denyCurrentBranch', 'updateInstead');
  const cwd = join(box.dir, 'second');
  box.git('worktree', 'add', '-q', '-b', 'second', cwd);
  box.write(join(cwd, 'README.md'), 'pushed');
  box.git('commit', '-qam', 'Mine', { cwd });
  const gate = box.gate();
  const run = box.spawn('run', '--merge', box.tasks([after(gate.wait)]));
  await gate.reached();
  box.git('push', '-q', '.', 'HEAD:main', { cwd });
  gate.open();
  await run.done;
  expect(box.git('show', 'main:a.txt', 'main:README.md')).toBe('a\npushed');
});

describe('a commit hook', () => {
  const withHook = (script: string, options = {}) => {
    const box = sandbox(options);
    box.write('.git/hooks/pre-commit', `#!/bin/sh\nset -e\n${script}\n`);
    return box;
  };

  test("cannot reach the user's repository through git", async () => {
    const box = withHook('git config user.name Hook; git tag from-hook; cd "$(mktemp -d)"; git init -q');
    const config = box.read('.git/config');
    await lands(box, [writes('a')]);
    expect(box.read('.git/config')).toBe(config);
    expect(box.git('tag')).toBe('');
  });

  test("is on the lane's branch, and sees the target", async () => {
    const box = withHook('echo "$(git symbolic-ref --short HEAD) $(git diff --cached --name-only main)" > ~/seen');
    await lands(box, [writes('a')]);
    expect(box.read(join(box.home, 'seen'))).toBe('lanes/a a.txt\n');
  });

  test("can ask for the remote's default branch", async () => {
    const box = withHook('git symbolic-ref --short refs/remotes/origin/HEAD > ~/seen');
    box.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
    box.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/main');
    await lands(box, [writes('a')]);
    expect(box.read(join(box.home, 'seen'))).toBe('origin/main\n');
  });

  test("lands no file of another lane, no included file and none of setup's", async () => {
    const box = withHook('echo hook >> a.txt; echo hook >> b.txt; git add --all --force', {
      files: { 'b.txt': 'old\n', '.gitignore': '.env\ninstalled\n', '.worktreeinclude': '.env\n' },
      settings: { setup: 'touch installed' },
    });
    box.write('.env', 'SECRET=1\n');
    await exits(0, box, 'run', box.tasks([writes('a'), writes('b')]));
    expect((await exits(0, box, 'merge', 'a')).output).toContain('b.txt');
    expect(box.git('show', '--format=', '--name-only')).toBe('a.txt');
    expect(box.read('a.txt')).toBe('a\nhook\n');
  });
});

test("the identity of the user's own worktree applies", async () => {
  const box = sandbox();
  box.git('config', 'extensions.worktreeConfig', 'true');
  box.git('worktree', 'add', '-q', '-b', 'client', '../client');
  box.git('config', '--worktree', 'user.email', 'work@example.com', { cwd: '../client' });
  await lands(box, [writes('a')], { cwd: '../client' });
  expect(box.git('log', '-1', '--format=%ae', 'client')).toBe('work@example.com');
});
