import { expect, test } from 'vitest';
import { landed, makeReady, project, succeeds } from './helpers.ts';

type Versions = Record<string, string>;

/** A package manager: it locks what `deps/` names and keeps locked versions. `name@version` sets one. */
const RELOCK = `#!/usr/bin/env node
const fs = require('node:fs');
const [file, ...pins] = process.argv.slice(2);
const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
const found = [...text.matchAll(/(\\w+)(?:\\W+version\\W+|@)([\\d.]+)/g)].map((match) => match.slice(1));
const locked = Object.fromEntries([...found, ...pins.map((pin) => pin.split('@'))]);
const all = fs.readdirSync('deps').sort().map((name) => [name, locked[name] ?? '1.0.0']);
fs.writeFileSync(file, {
  'package-lock.json': JSON.stringify(Object.fromEntries(all.map(([name, version]) => [name, { version }])), null, 2),
  'Cargo.lock': all.map(([name, version]) => '[[package]]\\nname = "' + name + '"\\nversion = "' + version + '"').join('\\n\\n'),
  'pnpm-lock.yaml': ['packages:', ...all.map(([name, version]) => '  ' + name + ':\\n    version: ' + version)].join('\\n'),
  'one-line.lock': all.map(([name, version]) => name + '@' + version).join(' '),
}[file] + '\\n');
`;

async function withLockfiles(files: string[], settings = {}) {
  const shared = Object.fromEntries(files.map((file) => [file, { regenerate: `relock ${file}` }]));
  const box = project({ files: { 'deps/alpha': '', 'deps/bravo': '' }, settings: { shared, ...settings } });
  box.program('relock', RELOCK);
  for (const file of files) await box.start('relock', file).done;
  box.commit('Lock');
  const installs = (id: string, pins: string) => ({
    id,
    paths: `deps/${id}`,
    run: [`touch deps/${id}`, ...files.map((file) => `relock ${file} ${pins}`)].join('; '),
  });
  const versions = (file = files[0]): Versions =>
    Object.fromEntries(
      [...box.read(file).matchAll(/(\w+)(?:\W+version\W+|@)([\d.]+)/g)].map((match) => match.slice(1)),
    );
  return { box, installs, versions };
}

const BOTH = { alpha: '1.0.1', bravo: '1.2.0', x: '2.0.0', y: '3.0.0' };

test('each of several lockfiles keeps the versions of both lanes', async () => {
  const files = ['package-lock.json', 'Cargo.lock', 'pnpm-lock.yaml'];
  const { box, installs, versions } = await withLockfiles(files);
  await makeReady(box, installs('x', 'x@2.0.0 bravo@1.2.0'), installs('y', 'y@3.0.0 alpha@1.0.1'));
  await succeeds(box, 'merge', '--all');
  for (const file of files) expect(versions(file), file).toEqual(BOTH);

  await succeeds(box, 'revert', 'x');
  for (const file of files) expect(versions(file), file).toEqual({ alpha: '1.0.1', bravo: '1.0.0', y: '3.0.0' });
});

test('a lane whose versions cannot be kept is held, and a retry keeps those of both', async () => {
  const { box, installs, versions } = await withLockfiles(['one-line.lock']);
  await makeReady(box, installs('x', 'x@2.0.0 bravo@1.2.0'), installs('y', 'y@3.0.0 alpha@1.0.1'));
  const held = await box.lanes('merge', '--all', '--accept-collisions');
  expect(held).toMatchObject({ code: 1, output: expect.stringMatching(/one-line.lock has .* in place of the/) });
  expect([landed(box), (await box.task('y')).next]).toEqual([['x'], 'lanes retry y']);

  await succeeds(box, 'retry', 'y');
  await succeeds(box, 'run', '--merge');
  expect(versions()).toEqual(BOTH);
});

test('of two upgrades of one package the higher lands, and a downgrade is held until it is accepted', async () => {
  const { box, installs, versions } = await withLockfiles(['package-lock.json']);
  await makeReady(box, installs('x', 'alpha@1.2.0'), installs('y', 'alpha@1.10.0'), installs('z', 'alpha@0.9.0'));
  expect((await box.lanes('merge', '--all')).output).toContain("alpha 1.10.0 in place of the target's 1.2.0");
  expect([landed(box), versions().alpha]).toEqual([['x', 'y'], '1.10.0']);
  await succeeds(box, 'merge', 'z', '--accept-collisions');
});

test.each([
  ['package-lock.json', 'merged by key', '"1.0.1"'],
  ['one-line.lock', 'left as a conflict', '<<<<<<<'],
])('when a lane catches up, %s is %s and keeps its versions', async (file, _, sign) => {
  const { box, installs } = await withLockfiles([file]);
  await makeReady(box, installs('x', 'x@2.0.0 bravo@1.2.0'), installs('y', 'y@3.0.0 alpha@1.0.1'));
  box.program('check', '! test -e deps/y');
  await box.lanes('merge', '--all');
  const lane = (await succeeds(box, 'open', 'y')).stdout.trim();
  for (const text of [sign, ...Object.values(BOTH)]) expect(box.read(`${lane}/${file}`)).toContain(text);
});
