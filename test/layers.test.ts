import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const SRC = fileURLToPath(new URL('../src', import.meta.url));
const LAYERS = 'support domain config exec store git agents engine api tui cli'.split(' ');

test('a folder imports only from those before it', () => {
  const rankOf = (file: string) => LAYERS.indexOf(relative(SRC, file).split(sep)[0]);
  const files = readdirSync(SRC, { recursive: true, encoding: 'utf8' }).filter((name) => /\.tsx?$/.test(name));
  const faults = files.flatMap((name) => {
    const file = join(SRC, name);
    const imports = [...readFileSync(file, 'utf8').matchAll(/(?:from |import\()'(\.[^']*)'/g)].map(([, path]) => path);
    const upward = imports.filter((path) => rankOf(resolve(file, '..', path)) > rankOf(file));
    return rankOf(file) < 0 ? `${name} is in no layer` : upward.map((path) => `${name} imports ${path}`);
  });
  expect(files.length).toBeGreaterThan(0);
  expect(faults).toEqual([]);
});
