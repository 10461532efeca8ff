import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.ts';
import { exits, lands, writes } from '../repos/helpers.ts';
import { doctorSays, link, ONLY_GOOD_LANDS, outcomesOf } from './helpers.ts';

const INCLUDES_DEPS = { '.gitignore': 'deps/\nout/\n', '.worktreeinclude': 'deps/\n' };

test.each([
  ['relative', () => '../core'],
  ['absolute', (root: string) => join(root, 'core')],
  ['through a link to the checkout', (root: string) => join(root, '../alias/core')],
])("an included link to a tracked folder leads to the lane's own: %s", async (_, target) => {
  const box = sandbox({
    files: { ...INCLUDES_DEPS, 'core/value': 'good\n' },
    settings: { verify: 'grep good deps/core/value' },
  });
  link(box, '../alias', box.root);
  link(box, 'deps/core', target(box.root));
  expect(await outcomesOf(box, 'core/', 'echo bad > core/value')).toEqual(ONLY_GOOD_LANDS);
});

test("an included link or launcher runs the lane's program, from where that really is", async () => {
  const box = sandbox({
    files: { ...INCLUDES_DEPS, 'core/cli.js': '#!/usr/bin/env node\nrequire("./lib.js")', 'core/lib.js': '' },
    settings: { verify: ['deps/.bin/linked', 'test "$(deps/.bin/launcher)" = "$PWD/core"'] },
  });
  link(box, 'deps/.bin/linked', '../../core/cli.js');
  box.write('deps/.bin/launcher', `#!/bin/sh\necho "${box.root}/core"\n`);
  expect(await outcomesOf(box, 'core/', 'echo "(" > core/lib.js')).toEqual(ONLY_GOOD_LANDS);
});

test('writing through an included link changes nothing outside the lane', async () => {
  const box = sandbox({ files: INCLUDES_DEPS });
  const originals = [box.write('out/built', 'mine\n'), box.write('../outside', 'mine\n')];
  link(box, 'deps/out', '../out');
  link(box, 'deps/outside', '../../outside');
  const run = 'cat deps/out/built deps/outside > a.txt; echo lane | tee deps/out/built deps/outside';
  await lands(box, [writes('a', { run })]);
  expect([...originals, 'a.txt'].map(box.read)).toEqual(['mine\n', 'mine\n', 'mine\nmine\n']);
});

test('a dependency beside the repository is found from lanes and the stage, and survives `clean`', async () => {
  const box = sandbox({
    files: { 'api/package.json': '{"dependencies": {"kit": "file:../../kit"}}' },
    settings: { verify: 'test -s ../kit/index.js' },
  });
  box.write('../kit/index.js', 'kit');
  // This must not make the folder of the lanes look like part of a working copy.
  mkdirSync(join(box.dir, '.git'));
  expect(await doctorSays(box)).toEqual([]);
  await lands(box, [writes('a')]);
  await exits(0, box, 'clean', '--all');
  expect(box.read('../kit/index.js')).toBe('kit');
});

test('a dependency that is committed during a run is found by the tasks that follow', async () => {
  const box = sandbox();
  const gate = box.gate();
  await exits(0, box, 'start', 'a', '--paths', 'a', '--run', `${gate}; touch a`);
  await gate.reached();
  box.write('../kit/go.mod', 'module kit');
  box.commit('Use the kit', { 'go.mod': 'replace kit => ../kit\n' });
  await exits(0, box, 'start', 'b', '--paths', 'b', '--run', 'cp ../kit/go.mod b');
  gate.open();
  await exits(0, box, 'wait');
  expect(box.git('show', 'lanes/b:b')).toBe('module kit');
});

test('what cannot be redirected is named by doctor, plan and the run', async () => {
  const box = sandbox({
    files: { ...INCLUDES_DEPS, 'Cargo.toml': 'kit = { path = "../kit" }', 'tool.sh': '#!/bin/sh\n' },
  });
  box.write('../kit/Cargo.toml', '');
  box.write('deps/.env', `DATA=${box.root}/data\n`);
  link(box, 'deps/shared', '../../kit');
  link(box, '../bin/tool', join(box.root, 'tool.sh'));
  link(box, 'absolute', join(box.root, 'tool.sh'));
  box.commit();
  box.settings({
    worktrees: { dir: 'out' },
    setup: `ln -s ${box.root}/deps out`,
    env: { CARGO_TARGET_DIR: join(box.dir, 'target'), MIX_BUILD_PATH: '$LANES_WORKTREE/out' },
  });
  const warnings = await doctorSays(box);
  expect(warnings).toEqual(
    [
      /^`env`.*: CARGO_TARGET_DIR\.$/,
      /^`setup` links/,
      /programs on PATH are links.*bin\/tool/,
      /tracked links.*: absolute/,
      /links to folders.*: deps\/shared/,
      /hold paths.*: deps\/\.env/,
      /worktrees\.dir is inside/,
      /\.\.\/kit \(in Cargo\.toml\)/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  const file = box.tasks([writes('a')]);
  for (const command of ['plan', 'run']) {
    const { output } = await box.lanes(command, file);
    for (const warning of warnings) expect(output).toContain(warning);
  }
});

test('an included link that leads nowhere does no harm', async () => {
  const box = sandbox({ files: INCLUDES_DEPS });
  link(box, 'deps/loop', 'loop');
  link(box, 'deps/gone', box.write('../gone', ''));
  rmSync(join(box.dir, 'gone'));
  await lands(box, [writes('a', { verify: 'test -L deps/gone -a -L deps/loop' })]);
  expect(await doctorSays(box)).toEqual([]);
});
