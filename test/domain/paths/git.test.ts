import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { witness } from '../../../src/domain/paths/overlap.ts';
import { matches } from '../../../src/domain/paths/path-set.ts';
import { glob, globSet, seeded } from './helpers.ts';

const NAMES = ['a', 'b', 'c', 'd', '1', 'aa', 'ab', 'ba', 'bb', '.a', 'a.', 'a.b', 'aba'];
const below = (parents: string[]) => parents.flatMap((parent) => NAMES.map((name) => `${parent}/${name}`));
// A file and a folder cannot share a name in one index, so each depth has its own.
const DEPTHS = [NAMES, below(NAMES), below(below(NAMES))];
const ALL = DEPTHS.flat();
const folder = mkdtempSync(join(tmpdir(), 'lanes-paths-'));

function git(index: string, args: string[], input = '') {
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1', GIT_INDEX_FILE: join(folder, index) };
  return execFileSync('git', args, { cwd: folder, env, input, encoding: 'utf8' });
}

function fill(index: string, files: string[]) {
  const blob = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';
  rmSync(join(folder, index), { force: true });
  git(index, ['update-index', '-z', '--index-info'], files.map((file) => `100644 ${blob}\t${file}\0`).join(''));
}

function listed(indexes: string[], patterns: readonly string[]) {
  if (patterns.length === 0) return [];
  const pathspecs = patterns.map((pattern) => `:(glob)${pattern}`);
  return indexes.flatMap((index) =>
    git(index, ['ls-files', '-z', '--', ...pathspecs])
      .split('\0')
      .slice(0, -1),
  );
}

function inSet(indexes: string[], [{ include, exclude }]) {
  const out = new Set(listed(indexes, exclude));
  return listed(indexes, include).filter((file) => !out.has(file));
}

const INDEXES = DEPTHS.map((_, depth) => `depth-${depth}`);
beforeAll(() => {
  git('index', ['init', '-q']);
  for (const [depth, files] of DEPTHS.entries()) fill(INDEXES[depth], files);
});
afterAll(() => rmSync(folder, { recursive: true }));

test('a glob matches the files that git matches', () => {
  const oddities = ['[]a]', '[!]a]', '[a-]', '[c-a]', '[a\\]b]', 'a[', '***/a', '*/**/**/b', '?**a', '[[:digit:]b]'];
  fc.assert(
    fc.property(glob, (pattern) => {
      const set = [{ include: [pattern], exclude: [] }];
      expect(ALL.filter((file) => matches(set, file)).sort()).toEqual(listed(INDEXES, [pattern]).sort());
    }),
    { ...seeded(120), examples: oddities.map((pattern) => [pattern]) },
  );
});

test('no overlap that git sees is missed, and git accepts every witness and finds it in both sets', () => {
  let found = 0;
  fc.assert(
    fc.property(globSet, globSet, (a, b) => {
      const path = witness(a, b, []);
      if (path === null) {
        const inA = new Set(inSet(INDEXES, a));
        expect(inSet(INDEXES, b).filter((file) => inA.has(file))).toEqual([]);
      } else {
        found++;
        fill('witness', [path]);
        expect([inSet(['witness'], a), inSet(['witness'], b)]).toEqual([[path], [path]]);
      }
    }),
    seeded(80),
  );
  expect(found).toBeGreaterThan(10);
});
