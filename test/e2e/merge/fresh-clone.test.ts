import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import type { Sandbox } from '../../support/sandbox.ts';
import { adds, landed, makeReady, project, succeeds } from './helpers.ts';

const inOrder = (box: Sandbox, ...tasks: object[]) => box.lanes('run', '--merge', '--parallel', '1', box.tasks(tasks));

describe('the stage', () => {
  const generated = {
    files: { '.gitignore': 'gen/\n', schema: 'email\n', manifest: '' },
    settings: {
      setup: { run: 'mkdir -p gen && cp schema gen/client', inputs: ['manifest'] },
      worktrees: { keep: ['gen'] },
      verify: 'grep -q email gen/client',
    },
  };
  const dropsEmail = { id: 'drop', paths: 'schema', run: 'echo name > schema' };

  test('runs setup again although the inputs that it names are unchanged', async () => {
    const box = project(generated);
    await inOrder(box, adds('first'), dropsEmail);
    expect(landed(box)).toEqual(['first']);
    expect(await box.task('drop')).toMatchObject({ reason: 'integration' });
  });

  test('takes the shortcut under `merge.stage: reuse`', async () => {
    const box = project({ ...generated, settings: { ...generated.settings, merge: { stage: 'reuse' } } });
    await inOrder(box, adds('first'), dropsEmail);
    expect(landed(box)).toEqual(['first', 'drop']);
  });

  test('has nothing that an earlier check left in a kept folder', async () => {
    const box = project({
      files: { '.gitignore': 'out/\n', source: 'code\n' },
      settings: { worktrees: { keep: ['out'] }, verify: 'mkdir -p out; cp source out/built; test -s out/built' },
    });
    await inOrder(box, adds('first'), { id: 'gone', paths: 'source', run: 'rm source' });
    expect(landed(box)).toEqual(['first']);
  });

  test('has nothing that a commit hook or a regenerate command left', async () => {
    const box = project({
      files: { '.gitignore': 'left-*\n', lock: '' },
      settings: { verify: '! ls left-*', shared: { lock: { regenerate: 'touch left-by-lock; echo made > lock' } } },
    });
    box.write('.git/hooks/pre-commit', '#!/bin/sh\ntouch left-by-hook\n');
    await inOrder(box, adds('a', { run: 'echo a > a.txt; echo a > lock' }));
    expect(landed(box)).toEqual(['a']);
  });
});

describe('a plain npm install', () => {
  function npmProject(scripts = {}) {
    const lock = { lockfileVersion: 3, packages: { '': {}, 'node_modules/dep': { version: '1.0.0' } } };
    const box = project({
      files: {
        '.gitignore': 'node_modules/\n',
        'package.json': JSON.stringify({ scripts }),
        'package-lock.json': JSON.stringify(lock),
      },
      settings: { setup: 'npm ci' },
    });
    const log = join(box.dir, 'installs');
    box.program(
      'npm',
      `basename "$PWD" >> ${log}; rm -rf node_modules; mkdir -p node_modules/dep; echo ok > node_modules/dep/index`,
    );
    return { box, installs: () => box.read(log).match(/stage/g)?.length };
  }

  test('is kept on the stage without the caches that checks add, until a manifest changes', async () => {
    const { box, installs } = npmProject();
    box.program('check', 'test ! -e node_modules/.cache && mkdir node_modules/.cache');
    await inOrder(box, adds('a'), adds('b'), { id: 'c', paths: 'package.json', run: 'echo {} > package.json' });
    expect(landed(box)).toEqual(['a', 'b', 'c']);
    expect(installs()).toBe(2);
  });

  test('is made again for a manifest that the lockfile does not know', async () => {
    const { box, installs } = npmProject();
    await inOrder(box, adds('a'), { id: 'b', paths: 'b/', run: 'mkdir b; echo {} > b/package.json' });
    expect(installs()).toBe(2);
  });

  test('is made again once a check has changed it', async () => {
    const { box, installs } = npmProject();
    box.program('check', 'grep -q ok node_modules/dep/index && echo no > node_modules/dep/index');
    await inOrder(box, adds('a'), adds('b'));
    expect(landed(box)).toEqual(['a', 'b']);
    expect(installs()).toBe(2);
  });

  test('is not plain when the project has an install script', async () => {
    const { box, installs } = npmProject({ postinstall: 'generate' });
    await inOrder(box, adds('a'), adds('b'));
    expect(installs()).toBe(2);
  });
});

test("a lane whose check fails on an earlier task's setup gets its own before the pass fails", async () => {
  const box = project({
    files: { '.gitignore': 'gen/\n', schema: 'one\n', manifest: '' },
    settings: {
      setup: { run: 'mkdir -p gen && cp schema gen/client', inputs: ['manifest'] },
      worktrees: { keep: ['gen'] },
    },
  });
  const run = await inOrder(
    box,
    { id: 'a', paths: 'schema', run: 'echo two > schema' },
    adds('b', { verify: 'grep two gen/client' }),
  );
  expect(run.code, run.output).toBe(0);
});

test("the user's post-checkout hook prepares lanes and the stage", async () => {
  const box = project({ settings: { verify: 'test -e prepared' } });
  box.write('.git/hooks/post-checkout', '#!/bin/sh\ntest "$3" = 1 && touch prepared\n');
  await succeeds(box, 'run', '--merge', box.tasks([adds('a')]));
  expect(box.git('ls-tree', '--name-only', 'main')).not.toContain('prepared');
});

describe('a lane lands under the checks of the target and of its proof', () => {
  const NOT_BOTH = 'test ! -e a.txt -o ! -e b.txt';

  test.each<[string, (box: Sandbox) => void]>([
    ['on a branch with older settings', (box) => box.git('switch', '-q', 'old')],
    ['with lanes.yaml deleted', (box) => box.git('rm', '-q', 'lanes.yaml')],
    ['with the check taken out and not committed', (box) => box.write('lanes.yaml', 'verify: "true"')],
    ['with the check taken out after the proof', (box) => box.settings({ verify: 'true' })],
  ])('%s', async (_, change) => {
    const box = project();
    box.git('branch', 'old');
    box.settings({ verify: NOT_BOTH });
    await makeReady(box, adds('a'), adds('b'));
    change(box);
    await box.lanes('merge', '--all');
    expect(landed(box)).toEqual(['a']);
    expect(await box.task('b')).toMatchObject({ reason: 'integration' });
  });

  test('with a lanes.yaml that was never committed and is now stashed', async () => {
    const box = project();
    box.git('rm', '-q', 'lanes.yaml');
    box.commit();
    box.write('lanes.yaml', stringify({ verify: NOT_BOTH }));
    await makeReady(box, adds('a'), adds('b'));
    box.git('stash', '--include-untracked');
    await box.lanes('merge', '--all');
    expect(landed(box)).toEqual(['a']);
  });

  test('and `finish` replaces a proof by a check that has been given up', async () => {
    const box = project({ settings: { verify: NOT_BOTH } });
    await makeReady(box, adds('a'), adds('b'));
    box.settings({ verify: 'true' });
    expect((await box.lanes('merge', '--all')).output).toContain('lanes finish b');
    await succeeds(box, 'finish', 'b');
    await succeeds(box, 'merge', 'b');
  });

  test('and under those that it adds to lanes.yaml itself', async () => {
    const box = project();
    await inOrder(box, { id: 'a', paths: 'lanes.yaml', run: `echo 'verify: "false"' > lanes.yaml` });
    expect(await box.task('a')).toMatchObject({ reason: 'integration' });
  });
});
