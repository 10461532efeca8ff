// `.ci/run` runs these a second time, with the newest git first on PATH.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, lands, savedCopies, writes } from './helpers.ts';

const [major, minor] = execFileSync('git', ['--version'], { encoding: 'utf8' }).match(/\d+/g).map(Number);
const isAtLeast = (wanted: number) => major > 2 || minor >= wanted;

function madeWith(flag: string) {
  const box = sandbox();
  rmSync(join(box.root, '.git'), { recursive: true });
  box.git('init', '--quiet', '--initial-branch=main', flag);
  box.commit('Start');
  return box;
}

describe.each([
  ['--ref-format=reftable', 45],
  ['--object-format=sha256', 38],
])('a repository made with %s', (flag, since) => {
  test.runIf(isAtLeast(since))('lands through a hook, reuses folders, reverts and cleans', async () => {
    const box = madeWith(flag);
    box.write('.git/hooks/commit-msg', '#!/bin/sh\ngit symbolic-ref --short HEAD > ~/branch\n');
    await lands(box, [writes('a'), writes('b', { after: 'a' })]);
    expect(box.read(join(box.home, 'branch'))).toBe('lanes/b\n');
    await exits(0, box, 'revert', 'a');
    await exits(0, box, 'clean');
    expect(box.git('ls-tree', '--name-only', 'main')).toBe('README.md\nb.txt');
    expect(box.git('branch', '--format=%(refname:short)')).toBe('main');
  });

  test.runIf(isAtLeast(since))('saves a commit on no branch, and a stash entry', async () => {
    const box = madeWith(flag);
    box.write('README.md', 'mine');
    box.git('stash');
    const run =
      'git stash clear; git switch -qd; echo lost > x; git add x; git commit -qm x; git switch -q -; echo a > a.txt';
    await lands(box, [writes('a', { run })]);
    await exits(0, box, 'clean');
    expect(savedCopies(box, 'x')).toEqual(['lost']);
    expect(savedCopies(box, 'README.md')).toContain('mine');
  });

  test.runIf(isAtLeast(since))('saves a commit on no branch when HEAD is left on an orphan branch', async () => {
    const box = madeWith(flag);
    const run = 'git switch -qd; echo lost > x; git add x; git commit -qm x; git switch -q --orphan new; exit 1';
    await exits(1, box, 'run', box.tasks([writes('a', { run })]));
    await exits(0, box, 'drop', 'a');
    await exits(0, box, 'clean');
    expect(savedCopies(box, 'x')).toContain('lost');
  });
});

describe.runIf(isAtLeast(54))('a hook in the config', () => {
  function withHook(event: string, command: string) {
    const box = sandbox();
    box.git('config', 'hook.mine.event', event);
    box.git('config', 'hook.mine.command', command);
    return box;
  }

  test('stops a landing, also after a lane has turned it off', async () => {
    const box = withHook('pre-commit', 'false');
    await exits(
      1,
      box,
      'run',
      '--merge',
      box.tasks([writes('a', { run: 'git config hook.mine.enabled false; echo a > a.txt' })]),
    );
    expect(box.exists('a.txt')).toBe(false);
  });

  test("does not run for Laneway's own bookkeeping", async () => {
    const box = withHook('reference-transaction', 'touch ~/ran');
    await lands(box, [writes('a')]);
    expect(box.exists(join(box.home, 'ran'))).toBe(false);
  });
});

describe.runIf(process.getuid() === 0)("another user's repository", () => {
  function foreign() {
    const box = sandbox();
    execFileSync('chown', ['-R', '65534', box.root]);
    return box;
  }

  test("is refused with git's own advice", async () => {
    expect((await exits(2, foreign(), 'status')).stderr).toContain('safe.directory');
  });

  test('works once safe.directory names the checkout', async () => {
    const box = foreign();
    box.git('config', '--global', 'safe.directory', box.root);
    box.write('.git/hooks/pre-commit', '#!/bin/sh\ngit status\n');
    await lands(box, [writes('a', { verify: 'git status' }), writes('b', { after: 'a' })]);
    expect(box.read('b.txt')).toBe('b\n');
  });
});
