import fc from 'fast-check';
import { expect, test } from 'vitest';
import { overlaps, SetIndex, witness } from '../../../src/domain/paths/overlap.ts';
import { EMPTY_SET, exactFiles, matches, unionOf } from '../../../src/domain/paths/path-set.ts';
import { glob, globSet, seeded, setOf } from './helpers.ts';

test.each([
  [['src/**/*.ts'], ['**/auth*'], 'src/auth.ts'],
  [['src/*.ts'], ['src/*.css'], null],
  [['src/*.ts'], ['src/**/*.css'], null],
  [['src/'], ['src/*.ts'], 'src/x.ts'],
  [['src/Button*'], ['**/*.tsx'], 'src/Button.tsx'],
  [['README.md'], ['readme.MD'], 'README.md'],
  [['src/', '!src/ui/'], ['src/ui/*.ts'], null],
  [['src/', '!src/*.ts'], ['**/*.ts'], 'src/x/x.ts'],
  [['src/', '!src/*', '!src/*/**'], ['src/'], null],
  [['[!a-z]'], ['[A-Z]'], null],
  [['.gi?/x'], ['.??t/x'], null],
  [['a/.?/x'], ['a/?./x'], null],
  [[], ['lanes.yaml'], null],
  [['a.d'], ['a.d/x'], 'a.d'],
  [['a.d'], ['A.D/**/*.ts'], 'a.d'],
  [['a.d'], ['a.dx/y'], null],
  [['new', '!new/x/'], ['new/x/'], null],
])('%j and %j meet at %s', (a, b, path) => {
  expect(witness(setOf(...a), setOf(...b), EMPTY_SET)).toBe(path);
  expect(overlaps(setOf(...b), setOf(...a), EMPTY_SET)).toBe(path !== null);
});

test('shared paths are never an overlap', () => {
  const shared = setOf('CHANGELOG.md', 'docs/', '!docs/api/');
  expect(overlaps(setOf('a/', 'CHANGELOG.md'), setOf('b/', '*.md'), shared)).toBe(false);
  expect(overlaps(setOf('docs/*.md'), setOf('docs/'), shared)).toBe(false);
  expect(witness(setOf('docs/**/*.md'), setOf('docs/'), shared)).toBe('docs/api/x.md');
});

test('the witness is an existing file where there is one, and files are listed only for an overlap', () => {
  const files = () => ['src/shared.ts', 'src/z/Auth.ts', 'src/a.css'];
  expect(witness(setOf('new.ts', 'src/'), setOf('**/*.ts'), setOf('src/shared.ts'), files)).toBe('src/z/Auth.ts');
  expect(witness(setOf('a/'), setOf('b/'), EMPTY_SET, () => expect.unreachable())).toBeNull();
});

test('sets of thousands of files', () => {
  const many = (stem) => Array.from({ length: 5000 }, (_, n) => `src/${stem}${n}.ts`);
  expect(overlaps(exactFiles(many('a')), exactFiles(many('b')), EMPTY_SET)).toBe(false);
  expect(witness(exactFiles(many('a')), exactFiles([...many('b'), 'src/A4999.ts']), EMPTY_SET)).toBe('src/a4999.ts');
  expect(witness(setOf('src/'), setOf('src/*.ts'), exactFiles(many('x')))).toBe('src/x.ts');
});

test('a search that would grow without bound ends, on the side of an overlap', () => {
  const tail = '?'.repeat(24);
  expect(overlaps(setOf(`*a${tail}`), setOf('*', `!*[a]${tail}`), EMPTY_SET)).toBe(true);
});

test('a witness is in both sets and not shared; without one, no short path is', () => {
  const names = ['a', 'b', 'c', '1', 'aa', 'ab', 'ba', 'bb', '.a', 'a.'];
  const deeper = (paths) => paths.flatMap((path) => names.map((name) => `${path}/${name}`));
  const paths = [...names, ...deeper(names), ...deeper(deeper(names))];
  const union = fc.tuple(globSet, globSet).map(([a, b]) => unionOf(a, b));
  fc.assert(
    fc.property(union, globSet, fc.oneof(globSet, union), (a, b, shared) => {
      const isCommon = (path) => matches(a, path) && matches(b, path) && !matches(shared, path);
      const path = witness(a, b, shared);
      expect(path === null ? !paths.some(isCommon) : isCommon(path)).toBe(true);
      expect(overlaps(b, a, shared)).toBe(path !== null);
    }),
    seeded(600),
  );
});

test('the index never hides an overlapping set', () => {
  const file = fc.array(fc.constantFrom('a', 'b', 'ab', 'a.b'), { minLength: 1, maxLength: 3 }).map((s) => s.join('/'));
  const set = fc.oneof(glob, glob, file).map((pattern) => [{ include: [pattern], exclude: [] }]);
  const sets = fc.array(set, { minLength: 70, maxLength: 70 });
  fc.assert(
    fc.property(sets, fc.oneof(fc.constant(EMPTY_SET), globSet), (all, shared) => {
      const index = new SetIndex(shared);
      for (const [at, each] of all.entries()) {
        const near = new Set([...index.near(each)].flat());
        expect(all.slice(0, at).filter((other) => !near.has(other) && overlaps(each, other, shared))).toEqual([]);
        index.add(each, each);
      }
    }),
    seeded(12),
  );
});

const numbered = (count: number, pattern: (index: number) => string) =>
  setOf(...Array.from({ length: count }, (_, index) => pattern(index)));

test('sets that no fixed text tells apart are compared exactly up to a limit, and then count as overlapping', () => {
  const endingIn = (letter: string, count: number) => numbered(count, (index) => `*x${index}*[${letter}]`);
  expect(overlaps(endingIn('a', 100), endingIn('b', 100), EMPTY_SET)).toBe(false);
  expect(overlaps(endingIn('a', 1000), endingIn('b', 1000), EMPTY_SET)).toBe(true);
});

test('large sets are shown to meet at an existing file that is neither excluded nor shared', () => {
  const a = setOf('!d7/excluded.ts', ...Array.from({ length: 20 }, (_, index) => `d${index}/`));
  const b = numbered(20, (index) => `d${index + 5}/*.ts`);
  const files = ['d1/a.ts', 'd6/shared.ts', 'd7/excluded.ts', 'd8/a.css', 'd9/both.ts', 'd22/b.ts'];
  expect(witness(a, b, setOf('d6/shared.ts'), () => files)).toBe('d9/both.ts');
});
