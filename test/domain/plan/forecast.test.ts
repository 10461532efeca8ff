import { expect, test } from 'vitest';
import { costliestPattern } from '../../../src/domain/plan/advice.ts';
import { forecast } from '../../../src/domain/plan/forecast.ts';
import { board, task, tree } from './helpers.ts';

test('a board part-way through', () => {
  const tasks = [
    task('done', { state: 'merged', paths: ['src/'] }),
    task('ready', { state: 'ready', paths: ['src/a.ts'] }),
    task('running', { state: 'running' }),
    task('failed', { state: 'failed' }),
    task('stuck', { after: ['failed'] }),
    task('wide', { paths: ['src/'] }),
    task('free'),
    task('unchecked', { verify: [] }),
    task('pathless', { paths: [] }),
  ];
  expect(forecast(board(tasks))).toEqual({
    parallel: 3,
    waves: [['running', 'free'], ['wide'], ['unchecked'], ['pathless']],
    alone: [
      { id: 'unchecked', question: 'evidence' },
      { id: 'pathless', question: 'isolation' },
    ],
    overlaps: [{ a: 'ready', b: 'wide', path: 'src/a.ts' }],
  });
});

test('unselected tasks are planned only in the view of a board with no run', () => {
  const tasks = [task('a', { selection: null })];
  expect(forecast(board(tasks)).waves).toEqual([]);
  expect(forecast(board(tasks, { selectAll: true })).waves).toEqual([['a']]);
});

test('a flood of overlaps is cut short, and says so', () => {
  const plan = forecast(board(Array.from({ length: 2000 }, (_, n) => task(`t${n}`, { paths: ['src/'] }))));
  expect([plan.waves.length, plan.overlaps.length, plan.moreOverlaps]).toEqual([2000, 50_000, true]);
});

test('a broad task follows the last of the many that it overlaps, and leaves the others free', () => {
  const narrow = Array.from({ length: 100 }, (_, n) => task(`t${n}`, { paths: [`src/${n}.ts`] }));
  const { waves } = forecast(board([...narrow, task('wide', { paths: ['src/'] }), task('free')], { parallel: 40 }));
  expect(waves.map((ids) => ids.at(-1))).toEqual(['t39', 't79', 'free', 'wide']);
});

test('the costliest pattern is the one that overlaps the most tasks', () => {
  const narrow = ['a', 'b', 'ui/c'].map((name, n) => task(`t${n}`, { paths: [`src/${name}.ts`] }));
  const advice = (tasks) => costliestPattern(board(tasks), tree);
  const wide = (keys) => task('wide', { paths: ['docs/', 'src/**/*.ts'], ...keys });
  expect(advice([...narrow, wide({})])).toEqual({ task: 'wide', pattern: 'src/**/*.ts', blocks: 3 });
  expect(advice([narrow[0], wide({})])).toEqual({ task: 'wide', pattern: 'src/**/*.ts', blocks: 1 });
  expect(advice([...narrow, wide({ paths: ['src/', '!src/ui/'] })])?.blocks).toBe(2);
  expect(advice([...narrow, wide({ after: ['t0', 't1', 't2'] })])).toBeNull();
  expect(advice(narrow)).toBeNull();
});
