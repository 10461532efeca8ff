import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/config/defaults.ts';
import { exactFiles } from '../../../src/domain/paths/path-set.ts';
import { admissible, waitsOf, widthOf } from '../../../src/domain/plan/admit.ts';
import { findHolder, holderOfFile } from '../../../src/domain/plan/holders.ts';
import { planOrder } from '../../../src/domain/plan/queue.ts';
import { board, task, tree } from './helpers.ts';

const starts = (tasks, options?) => admissible(board(tasks, options)).map(({ id }) => id);
const waits = (id, tasks, options?) => waitsOf(board(tasks, options)).get(id);
const reasons = (id, tasks, options?) =>
  waits(id, tasks, options)?.map(({ why, task }) => `${why} ${task ?? ''}`.trim());

test('a task moves behind those it is after, and nothing else moves', () => {
  const tasks = [task('a', { after: ['c'] }), task('b'), task('c', { after: ['gone'] }), task('d')];
  expect(planOrder(tasks).map(({ id }) => id)).toEqual(['b', 'c', 'a', 'd']);
});

test('the smallest limit sets the width', () => {
  const settings = { ...DEFAULT_SETTINGS, limits: { provider: 4, machine: 6 } };
  expect(widthOf(settings, null)).toEqual({ width: 3, limit: 'parallel' });
  expect(widthOf(settings, 8)).toEqual({ width: 4, limit: 'limits.provider' });
  const strict = { ...settings, preflight: 'strict', written: { parallel: true, limits: true, retry: false } };
  expect(widthOf(strict, 8)).toEqual({ width: 1, limit: 'preflight: strict' });
  expect(widthOf({ ...strict, written: { ...strict.written, retry: true } }, null).width).toBe(3);
});

test('a task does not overtake a waiting one that it overlaps', () => {
  const tasks = [
    task('a', { paths: ['src/a.ts'], state: 'ready' }),
    task('b', { paths: ['src/'] }),
    task('c', { paths: ['src/ui/'] }),
    task('d'),
  ];
  expect(starts(tasks)).toEqual(['d']);
  expect(waits('c', tasks, { files: tree.files })).toEqual([{ task: 'b', why: 'paths', path: 'src/ui/c.ts' }]);
});

test.each([
  { state: 'failed' },
  { state: 'cancelled' },
  { state: 'dropped' },
  { state: 'reverted' },
  { selection: null },
])('tasks behind one that is %j wait, and reserve nothing', (first) => {
  const tasks = [
    task('a', first),
    task('b', { after: ['a'] }),
    task('c', { after: ['b'], paths: [] }),
    task('d', { paths: ['a/', 'b/'] }),
  ];
  expect(starts(tasks)).toEqual(['d']);
  expect(reasons('c', tasks)).toEqual(['after b']);
});

test('after is met by a landed or archived task, but not while it is being reverted', () => {
  const next = task('b', { after: ['a', 'archived'] });
  expect(starts([task('a', { state: 'merged' }), next])).toEqual(['b']);
  expect(starts([task('a', { state: 'merged', reverting: true }), next, task('c', { paths: ['a/'] })])).toEqual([]);
});

test.each([{ paths: [] }, { verify: [] }])('a task with %j is a barrier at its turn', (lacking) => {
  const at = (a, b) => [task('a', { state: a }), task('b', { ...lacking, state: b }), task('c')];
  expect(starts(at('todo', 'todo'))).toEqual(['a']);
  expect(reasons('b', at('running', 'todo'))).toContain('alone a');
  expect(reasons('c', at('running', 'todo'))).toContain('alone b');
  expect(starts(at('merged', 'todo'))).toEqual(['b']);
  expect(starts(at('merged', 'running'))).toEqual([]);
  expect(starts(at('merged', 'merged'))).toEqual(['c']);
});

test('an unverified task that waits for a person or a quota does not hold up the rest', () => {
  const behind = (keys) => [task('a', { state: 'ready' }), task('b', { verify: [], ...keys }), task('c')];
  expect(starts(behind({}))).toEqual(['b']);
  expect(starts(behind({ paths: ['a/'] }))).toEqual(['c']);
  expect(starts(behind({ after: ['a'] }))).toEqual(['c']);
  expect(starts(behind({ agent: 'codex' }), { parked: new Set(['codex']) })).toEqual(['c']);
});

test('a spent quota parks its own agent and those it reviews, which keep their place', () => {
  const tasks = [
    task('a'),
    task('b', { agent: 'codex', parkedOn: 'claude' }),
    task('c', { run: 'true' }),
    task('d', { agent: 'codex', paths: ['a/'] }),
    task('e', { agent: 'no-longer-defined' }),
  ];
  const options = { parked: new Set(['claude']) };
  expect(starts(tasks, options)).toEqual(['c', 'e']);
  expect(reasons('b', tasks, options)).toEqual(['quota']);
});

test('only running lanes take a slot, but every live lane counts against the review limit', () => {
  const tasks = [task('a', { state: 'ready' }), task('b', { state: 'open' }), task('c'), task('d'), task('e')];
  expect(starts(tasks)).toEqual(['c', 'd', 'e']);
  expect(starts(tasks, { settings: { limits: { review: 3 } } })).toEqual(['c']);
});

test('every reason that applies is listed', () => {
  const tasks = [task('a', { state: 'running' }), task('b', { paths: ['a/'], after: ['a'], verify: [] })];
  const options = { settings: { limits: { review: 1 } }, parked: new Set(['claude']) };
  expect(reasons('b', tasks, options)).toEqual(['after a', 'paths a', 'alone a', 'width', 'review', 'quota']);
});

test('among thousands of overlapping tasks the lists stay short, and name the live lane first', () => {
  const queue = Array.from({ length: 3000 }, (_, n) => task(`t${n}`, { paths: ['src/'] }));
  const last = waits('t2999', [...queue, task('live', { paths: ['src/a.ts'], state: 'open' })]);
  expect(last).toHaveLength(10);
  expect(last[0]).toEqual({ task: 'live', why: 'paths', path: 'src/a.ts' });
});

test('holders are the other tasks that are live or being reverted', () => {
  const tasks = [
    task('a', { state: 'failed' }),
    task('b', { state: 'open' }),
    task('c', { state: 'merged', reverting: true }),
  ];
  expect(['a/x', 'b/x', 'c/x'].map((file) => holderOfFile(tasks, file, 'a'))).toEqual([null, 'b', 'c']);
  const wanted = exactFiles(['a/x', 'b/x', 'c/x']);
  expect(findHolder(tasks, wanted, { shared: [], except: 'b' })).toEqual({ task: 'c', path: 'c/x' });
  expect(findHolder(tasks, wanted, { shared: exactFiles(['c/x']), except: 'b' })).toBeNull();
});
