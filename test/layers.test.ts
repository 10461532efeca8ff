import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SRC = fileURLToPath(new URL('../src', import.meta.url));
const LAYERS = 'support domain config exec store git forge temporal agents pass engine worker api mcp tui cli'.split(
  ' ',
);

const files = readdirSync(SRC, { recursive: true, encoding: 'utf8' }).filter((name) => /\.tsx?$/.test(name));
const imports = files.flatMap((file) =>
  [...readFileSync(join(SRC, file), 'utf8').matchAll(/(?:from |import\()'([^' ]*)'[;)]/g)].map(([, path]) => ({
    file,
    path: path.startsWith('.') ? posix.join(file, '..', path) : path,
  })),
);

const layerOf = (file) => file.split('/')[0];
const importsOf = (...layers) => imports.filter(({ file }) => layers.includes(layerOf(file)));

test('a folder imports only from those before it', () => {
  const rankOf = (file) => LAYERS.indexOf(layerOf(file));
  expect(new Set(imports.map(({ file }) => layerOf(file)))).toEqual(new Set(LAYERS));
  expect(imports.filter(({ file, path }) => rankOf(path) > rankOf(file))).toEqual([]);
});

test('the commands and the view reach the rest through api/index.ts', () => {
  const inner = LAYERS.slice(LAYERS.indexOf('domain'), LAYERS.indexOf('mcp'));
  const reached = importsOf('cli', 'tui').filter(({ path }) => inner.includes(layerOf(path)));
  expect(new Set(reached.map(({ path }) => path))).toEqual(new Set(['api/index.ts']));
});

test("the server has only the package's public API, whose client and types bring nothing else with them", () => {
  const reached = importsOf('mcp').filter(({ path }) => LAYERS.includes(layerOf(path)));
  expect(reached.filter(({ path }) => !/^(mcp|support|api\/public)\//.test(path))).toEqual([]);
  const published = imports.filter(({ file }) => /^api\/public\/(client|types)\.ts$/.test(file));
  expect(published.filter(({ path }) => !/^(node:|api\/public\/types\.ts$)/.test(path))).toEqual([]);
});

test('git, the forges, Temporal, the agents and a pass know no board', () => {
  expect(
    importsOf('git', 'forge', 'temporal', 'agents', 'pass').filter(({ path }) => layerOf(path) === 'store'),
  ).toEqual([]);
});

test('the domain touches no file and starts no process', () => {
  const effects = /^(node:(fs|child_process|os|net)|execa|support\/(files|timer))/;
  expect(importsOf('domain').filter(({ path }) => effects.test(path))).toEqual([]);
});
