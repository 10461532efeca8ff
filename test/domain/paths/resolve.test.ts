import { expect, test } from 'vitest';
import { EMPTY_SET, exactFiles, matches, unionOf } from '../../../src/domain/paths/path-set.ts';
import { pathWarnings, resolvePaths } from '../../../src/domain/paths/resolve.ts';
import { treeOf } from '../../../src/domain/paths/tree.ts';
import { setOf } from './helpers.ts';

const tree = treeOf([
  'Makefile',
  'conf.d/a',
  'src/auth/login.ts',
  'src/page1.ts',
  'src/a.ts',
  'app/[id]/page.tsx',
  'tpl/{a,b}/x',
  'vendor/lib',
]);

test.each([
  [['Makefile'], ['Makefile', 'makefile'], ['Makefile/x']],
  [['conf.d'], ['conf.d/new/x', 'conf.d'], ['conf.dx']],
  [['CONF.D'], ['conf.d/a'], []],
  [['new.ts'], ['new.ts'], ['new.ts/x']],
  [['new'], ['new', 'new/x'], ['newer']],
  [['.husky'], ['.husky', '.husky/x'], []],
  [['new.d/'], ['new.d/x'], ['new.d']],
  [['vendor/lib/'], ['vendor/lib'], []],
  [['src/*'], ['src/a.ts', 'src/.env'], ['src/auth/login.ts']],
  [['src/*/'], ['src/auth/x/y'], ['src/a.ts']],
  [['src/{auth,b.{ts,css}}'], ['src/auth/x', 'src/b.css'], ['src/b.ts/x', 'src/a.ts']],
  [['{{name}}/x.py'], ['{{name}}/x.py'], ['name/x.py']],
  [['app/[id]/new.tsx'], ['app/[id]/new.tsx'], ['app/i/new.tsx']],
  [['{app,web}/[id]'], ['app/[id]/x'], ['app/i']],
  [['**/[id]/*.tsx'], ['app/[id]/page.tsx'], ['app/i/page.tsx']],
  [['app/[xy]/a.ts'], ['app/x/a.ts'], ['app/[xy]/a.ts']],
  [['app/\\[xy\\]/a.ts'], ['app/[xy]/a.ts'], ['app/x/a.ts']],
  [['tpl/{a,b}/'], ['tpl/{a,b}/y'], ['tpl/a/y']],
  [['src/', '!src/auth'], ['src/a.ts'], ['src/auth/login.ts']],
  [['!src/'], ['README.md'], ['src/a.ts', 'lanes.yaml']],
  [[], ['a/b/c', 'a/lanes.yaml', 'line\nbreak'], ['lanes.yaml', 'Lanes.YAML']],
  [['*.yaml'], ['ci.yaml'], ['lanes.yaml']],
  [['*.yaml', 'lanes.yaml'], ['lanes.yaml'], []],
  [['caf\u00e9/'], ['CAFE\u0301/x'], ['cafe/x']],
  [['caf?.md'], ['cafe\u0301.md', 'caf😀.md'], []],
  [['ΟΔΟΣ*'], ['οδος', 'οδοσα'], []],
  [['[A-CÉ]x'], ['bx', 'Bx', 'éx'], ['dx']],
  [['[!A]x'], ['bx'], ['ax', 'Ax']],
  [['a[+-9]b'], ['a.b'], ['a/b']],
])('%j holds %j and not %j', (patterns, inside, outside) => {
  const set = JSON.parse(JSON.stringify(resolvePaths(patterns, tree)));
  expect([...inside, ...outside].filter((file) => matches(set, file))).toEqual(inside);
});

test('a pattern that would make a backtracking matcher hang is answered', () => {
  expect(matches(setOf(`${'*a'.repeat(30)}[b]*`), 'a'.repeat(4000))).toBe(false);
});

test('exact files may have any name', () => {
  const names = ['a*', 'b?', 'c\\d', 'e\nf', '[g]', '{h,i}', '!j', '**/k', 'l\\'];
  const set = exactFiles(names);
  expect([...names, 'ax', 'bx', 'g', 'h', 'k', 'a*/x'].filter((file) => matches(set, file))).toEqual(names);
});

test('uniting gives back what one side excludes, and does not grow when repeated', () => {
  const set = unionOf(setOf('src/', '!src/old/'), exactFiles(['src/old/a']));
  expect(['src/x', 'src/old/a', 'src/old/b'].map((file) => matches(set, file))).toEqual([true, true, false]);
  expect(unionOf(set, unionOf(set, EMPTY_SET))).toEqual(set);
});

test('a folder lasts as long as its last file', () => {
  const changing = treeOf(['a/b/1', 'a/b/2', 'a/b/2']);
  changing.apply([], ['a/b/1', 'never/there']);
  expect(changing.kind('a/b')).toBe('folder');
  changing.apply(['a'], ['a/b/2']);
  expect([changing.kind('a/b'), changing.kind('a'), changing.files()]).toEqual([undefined, 'file', ['a']]);
});

test.each([
  ['scr/auth/', '"src/auth/"'],
  ['!src/auht/*.ts', '"src/auth/*.ts"'],
  ['src/auth/logn.ts', '"src/auth/login.ts"'],
  ['app/[slug]/*.tsx', '"app/\\[slug\\]/*.tsx"'],
  ['app/[...rest].tsx', '"app/\\[...rest\\].tsx"'],
])('%s gets a warning that suggests %s', (pattern, suggestion) => {
  expect(pathWarnings([pattern], tree)).toEqual([expect.stringContaining(suggestion)]);
});

test('ordinary new files and globs get no warning', () => {
  const patterns = ['src/b.ts', 'src/page2.ts', 'src/auth/logout.ts', 'lib/', 'app/[id]/x', 'src/[a-m]*', '*.[ch]'];
  expect(pathWarnings(patterns, tree)).toEqual([]);
});
