import fc from 'fast-check';
import { expect, test } from 'vitest';
import { overlaps } from '../../../src/domain/paths/overlap.ts';
import { admissible, waitsOf } from '../../../src/domain/plan/admit.ts';
import { forecast } from '../../../src/domain/plan/forecast.ts';
import { planOrder } from '../../../src/domain/plan/queue.ts';
import { holdsPaths } from '../../../src/domain/state.ts';
import { seeded, setOf } from '../paths/helpers.ts';
import { board, task } from './helpers.ts';

const PATTERNS = ['src/', 'src/a.ts', 'src/*.css', '**/*.md', 'docs/', 'a/', 'b/', 'c/', 'x.d', 'x.d/y', 'LOG.txt'];
const sketch = fc.record({
  paths: fc.oneof(
    { arbitrary: fc.subarray(PATTERNS, { minLength: 1, maxLength: 2 }), weight: 10 },
    fc.constantFrom([], ['src/', '!src/a.ts']),
  ),
  verify: fc.nat(6).map((n) => (n === 0 ? [] : ['true'])),
  after: fc.array(fc.nat(30), { maxLength: 2 }),
});
const boards = fc
  .array(sketch, { minLength: 1, maxLength: 14, size: 'max' })
  .map((all) =>
    all.map((keys, n) => task(`t${n}`, { ...keys, after: keys.after.filter((m) => m < n).map((m) => `t${m}`) })),
  )
  .chain((tasks) => fc.shuffledSubarray(tasks, { minLength: tasks.length }))
  .chain((tasks) =>
    fc
      .record({
        parallel: fc.integer({ min: 1, max: 4 }),
        settings: fc.constantFrom({}, { limits: { review: 3 } }),
        shared: fc.constantFrom([], setOf('LOG.txt')),
      })
      .map((options) => board(tasks, options)),
  );

const moved = (input, some, state) => ({
  ...input,
  tasks: input.tasks.map((each) => (some.some(({ id }) => id === each.id) ? { ...each, status: { is: state } } : each)),
});
const inState = (input, state) => input.tasks.filter((each) => each.status.is === state);
const pairsOf = (items) => items.flatMap((a, at) => items.slice(at + 1).map((b) => [a, b]));
const clash = (a, b, input) => overlaps(a.pathSet, b.pathSet, input.shared);

function expectSound(input) {
  const [live, running] = [input.tasks.filter(holdsPaths), inState(input, 'running')];
  expect(pairsOf(live).filter(([a, b]) => clash(a, b, input))).toEqual([]);
  expect(running.length).toBeLessThanOrEqual(input.parallel);
  expect(live.length).toBeLessThanOrEqual(input.settings.limits.review ?? Infinity);
  if (running.some(({ spec }) => !spec.paths.length || !spec.verify.length)) expect(running).toHaveLength(1);
  for (const { spec } of live) {
    expect(input.tasks.filter(({ id, status }) => spec.after.includes(id) && status.is !== 'merged')).toEqual([]);
  }
  expect(admissible(input)).toEqual([]);
  const waits = waitsOf(input);
  expect(inState(input, 'todo').filter(({ id }) => !waits.get(id)?.length)).toEqual([]);
}

test('however lanes end, live ones are disjoint, order is kept, and all that can run does', () => {
  fc.assert(
    fc.property(boards, fc.array(fc.nat(99), { minLength: 30, maxLength: 30 }), (initial, dice) => {
      let input = initial;
      const started = [];
      for (const die of dice) {
        const starting = admissible(input);
        started.push(...starting);
        input = moved(input, starting, 'running');
        expectSound(input);
        const live = input.tasks.filter(holdsPaths);
        const lane = live[die % live.length];
        if (!lane) break;
        input = moved(input, [lane], die >= 93 ? 'failed' : lane.status.is === 'running' ? 'ready' : 'merged');
      }
      const doomed = new Set(inState(input, 'failed').map(({ id }) => id));
      const order = planOrder(initial.tasks).map(({ id }) => id);
      for (const { id, spec } of planOrder(input.tasks))
        if (spec.after.some((each) => doomed.has(each))) doomed.add(id);
      expect(input.tasks.filter(({ id, status }) => status.is !== 'merged' && !doomed.has(id))).toEqual([]);
      const overtaking = pairsOf(started).filter(([a, b]) => order.indexOf(a.id) > order.indexOf(b.id));
      expect(overtaking.filter(([a, b]) => clash(a, b, input))).toEqual([]);
    }),
    seeded(300),
  );
});

test('the waves are what admission does when lanes end together, and the overlaps are every pair', () => {
  fc.assert(
    fc.property(boards, (initial) => {
      const waves = [];
      for (let input = initial, wave = admissible(input); wave.length > 0; wave = admissible(input)) {
        waves.push(wave.map(({ id }) => id));
        input = moved(input, wave, 'merged');
      }
      const pairs = pairsOf(planOrder(initial.tasks).filter(({ spec }) => spec.paths.length > 0));
      const overlapping = pairs.filter(([a, b]) => clash(a, b, initial)).map(([a, b]) => ({ a: a.id, b: b.id }));
      expect(forecast(initial)).toMatchObject({ waves, overlaps: overlapping });
    }),
    seeded(500),
  );
});

test('the order always takes the earliest task whose dependencies are placed', () => {
  fc.assert(
    fc.property(boards, ({ tasks }) => {
      let left = [...tasks];
      for (const next of planOrder(tasks)) {
        expect(next).toBe(left.find(({ spec }) => !left.some(({ id }) => spec.after.includes(id))));
        left = left.filter((each) => each !== next);
      }
      expect(left).toEqual([]);
    }),
    seeded(300),
  );
});
