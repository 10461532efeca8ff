import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { sandbox } from '../../support/sandbox.ts';
import { exits, folder, lands, writes } from '../repos/helpers.ts';
import { doctorSays, link, ONLY_GOOD_LANDS, outcomesOf, recorder } from './helpers.ts';

test.each([
  ['PATH', '@/src:$PATH', 'tool'],
  ['PATH', '@/../alias/src/:$PATH', 'tool'],
  ['NODE_PATH', '/nowhere:@/src', 'node -r tool -e 0'],
  ['NODE_OPTIONS', '--require=@/src/tool', 'node -e 0'],
  ['PROJECT_ROOT', '@', '"$PROJECT_ROOT/src/tool"'],
])("%s=%s leads to the lane's files", async (name, value, verify) => {
  const box = sandbox({ files: { 'src/tool': '#!/usr/bin/env node\n' }, settings: { verify } });
  link(box, '../alias', box.root);
  box.env[name] = value.replace('@', box.root).replace('$PATH', box.env.PATH);
  expect(await outcomesOf(box, 'src/', 'echo "(" >> src/tool')).toEqual(ONLY_GOOD_LANDS);
  expect(await doctorSays(box, 'ok')).toEqual([`Each lane gets its own ${name}.`]);
});

test.each([
  ['PATH', 'tool'],
  ['NODE_PATH', 'node -r tool -e 0'],
])("what a check builds comes before the checkout's build on %s", async (name, use) => {
  const program = '#!/usr/bin/env node\n';
  const box = sandbox({
    files: { '.gitignore': 'out/\n', 'src/tool': program },
    settings: { verify: `cp -R src out && ${use}` },
  });
  box.write('out/tool', program);
  box.env[name] = `${box.root}/out:${box.env[name] ?? ''}`;
  expect(await outcomesOf(box, 'src/', 'echo "(" >> src/tool')).toEqual(ONLY_GOOD_LANDS);
});

test('untracked tools and data in the checkout stay within reach, and are named without their values', async () => {
  const box = sandbox({ files: { '.gitignore': 'local/\n' } });
  box.write('local/bin/compiler', '#!/bin/sh\n');
  box.env.PATH = `${box.root}/local/bin:${box.env.PATH}`;
  box.env.DATA = box.write('local/secret-name', 'data');
  expect(await doctorSays(box)).toEqual([
    expect.stringMatching(/^PATH .*: local\/bin\/compiler\.$/),
    expect.stringMatching(/: DATA\.$/),
  ]);
  const { output } = await lands(box, [writes('a', { verify: 'compiler && test -s "$DATA"' })]);
  expect(output).not.toContain('secret-name');
});

test("with `setup`, the checkout's node_modules/.bin is out of reach", async () => {
  const box = sandbox({ files: { '.gitignore': 'node_modules/\n' }, settings: { setup: 'true' } });
  box.write('node_modules/.bin/undeclared', '#!/bin/sh\n');
  box.env.PATH = `${box.root}/node_modules/.bin:${box.env.PATH}`;
  await exits(1, box, 'run', box.tasks([writes('a', { verify: 'undeclared' })]));
  expect(await box.task('a')).toMatchObject({ reason: 'verify' });
});

test.each([
  ['CARGO_TARGET_DIR', 'the shell'],
  ['CARGO_BUILD_TARGET_DIR', "cargo's settings"],
])('%s from %s becomes a folder of each worktree, empty for each use', async (name, source) => {
  const box = sandbox();
  const { record, lines } = recorder(box);
  const shared = join(box.dir, 'target');
  if (source === 'the shell') box.env[name] = shared;
  else box.write(join(box.home, '.cargo/config.toml'), `[build]\ntarget-dir = "${shared}"\n`);
  box.settings({ verify: `test ! -e "$${name}" && mkdir -p "$${name}" && ${record(`$PWD $${name}`)}` });
  await lands(box, [writes('a'), writes('b', { after: 'a' }), writes('c')]);
  const pairs = [...new Set(lines())].map((line) => line.split(' '));
  expect(pairs.map(([cwd]) => cwd)).toContain(folder(box, 'stage-1'));
  expect(new Set(pairs.map(([, target]) => target)).size).toBe(pairs.length);
  expect(box.exists(shared)).toBe(false);
});

test('no two worktrees, repositories or the user share a Compose project', async () => {
  const names = ['shop'];
  for (const env of [{}, {}, { COMPOSE_PROJECT_NAME: 'shop' }]) {
    const box = sandbox();
    const { record, lines } = recorder(box);
    box.settings({ verify: record('$COMPOSE_PROJECT_NAME') });
    await lands(box, [writes('a')], { env });
    names.push(...lines());
  }
  expect(new Set(names).size).toBe(7);
  for (const name of names) expect(name).toMatch(/^[a-z0-9][a-z0-9_-]*$/);
});

describe.skipIf(!findProgram('python3'))('a virtual environment with an editable install', () => {
  function project(venvPath: string, files = {}) {
    const box = sandbox({
      files: { '.gitignore': '.venv/\n__pycache__/\n', 'src/shop.py': 'TAX = 20\n', ...files },
      settings: { verify: ['python -c "import shop, library"', 'runner'] },
    });
    const venv = join(box.root, venvPath);
    execFileSync('python3', ['-m', 'venv', '--without-pip', venv]);
    const site = join(venv, 'lib', readdirSync(join(venv, 'lib'))[0], 'site-packages');
    box.write(join(site, 'shop.pth'), `${box.root}/src\n`);
    box.write(join(site, 'library.py'), '');
    box.write(join(venv, 'bin/runner'), `#!${venv}/bin/python\nimport shop\nassert shop.TAX == 20\n`);
    return { box, venv, site, active: { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${box.env.PATH}` } };
  }

  test.each([
    ['in the checkout', '.venv', {}],
    ['outside it', '../venv', {}],
    ['copied to each lane', '.venv', { '.worktreeinclude': '.venv/\n' }],
  ])("%s imports the lane's code", async (_, path, files) => {
    const { box, active } = project(path, files);
    Object.assign(box.env, active);
    expect(await outcomesOf(box, 'src/', 'echo "TAX = 0" > src/shop.py')).toEqual(ONLY_GOOD_LANDS);
    expect(await doctorSays(box)).toEqual([]);
  });

  test('gets nothing that a lane installs', async () => {
    const { box, site, active } = project('.venv');
    const install = `python -c 'import site; open(site.getsitepackages()[0] + "/extra.py", "w")'`;
    const task = writes('a', { run: `${install} && python -c 'import extra' && echo a > a.txt` });
    await lands(box, [task], { env: active });
    expect(box.exists(join(site, 'extra.py'))).toBe(false);
  });
});

test("an editable install among the user's own packages is named", async () => {
  const box = sandbox({ files: { 'src/shop.py': '' } });
  const file = box.write(join(box.home, '.local/lib/python3.12/site-packages/shop.pth'), `${box.root}/src\n`);
  expect(await doctorSays(box)).toEqual([expect.stringContaining(file)]);
});
