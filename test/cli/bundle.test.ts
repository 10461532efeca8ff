import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
const NOTICES = 'THIRD-PARTY-NOTICES.txt';
const read = (...path: string[]) => readFileSync(join(ROOT, ...path), 'utf8');

const bundles = readdirSync(join(ROOT, 'dist')).filter((file) => ![NOTICES, 'client.mjs', 'types'].includes(file));
const notices = read('dist', NOTICES).split(/\n\n={100}\n\n/);
const noticeOf = (name: string, version: string) => notices.find((text) => text.startsWith(`${name} ${version} (`));

test('the package ships one bundle, which points to the notices beside it', () => {
  expect(bundles).toHaveLength(1);
  expect(read('dist', bundles[0]).split('\n', 1)[0]).toContain(NOTICES);
  expect(JSON.parse(read('package.json')).files).toContain('dist');
});

test('every package in the bundle has a notice with the text of its licence', () => {
  // esbuild labels each module that it wraps with the module's path.
  const folders = new Set(read('dist', bundles[0]).match(/(?<=\{(?:async)?")(?:node_modules\/(?:@[^/]+\/)?[^/]+\/)+/g));
  expect([...folders]).toEqual(expect.arrayContaining(['node_modules/yargs/', 'node_modules/ink/']));
  for (const folder of folders) {
    const { name, version } = JSON.parse(read(folder, 'package.json'));
    const file = readdirSync(join(ROOT, folder)).find((each) => /^licen[cs]e/i.test(each));
    const text = file ? read(folder, file).trim() : 'Permission is hereby granted';
    expect(noticeOf(name, version), folder).toContain(text);
  }
});

test('a package that ships no licence file is credited to its own authors', () => {
  const copyright = /Copyright .*/.exec(read('node_modules/yoga-layout/dist/src/index.js'))?.[0];
  const { version } = JSON.parse(read('node_modules/yoga-layout/package.json'));
  expect(noticeOf('yoga-layout', version)?.match(/^Copyright .*/gm)).toEqual([copyright]);
});

test('packages that are not in the bundle have no notice', () => {
  expect(notices.filter((text) => /^(libsql|vitest|esbuild) /.test(text))).toEqual([]);
});
