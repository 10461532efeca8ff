import { expect, test } from 'vitest';
import { checkAfter } from '../../src/config/task-list.ts';
import { refusal } from './helpers.ts';

const task = (id, ...after) => ({ id, title: id, paths: [], verify: [], after });
const added = (...specs) => specs.map((spec, index) => ({ spec, where: `f:${index + 1}` }));
const never = () => false;

test('a task may wait for one in the file, on the board or landed before', () => {
  const tasks = added(task('a', 'b', 'c', 'old'), task('b', 'c'));
  expect(() => checkAfter(tasks, [task('c')], (id) => id === 'old')).not.toThrow();
});

test('an unknown id gets a suggestion', async () => {
  const message = await refusal(() => checkAfter(added(task('a'), task('b', 'shema')), [task('schema')], never));
  expect(message).toMatch(/^f:2: .*Did you mean "schema"\?/);
});

test('a cycle is shown, also through the board', async () => {
  const tasks = added(task('x', 'a'), task('a', 'b'));
  expect(await refusal(() => checkAfter(tasks, [task('b', 'a')], never))).toMatch(/^f:2: .*: a → b → a\./);
  expect(await refusal(() => checkAfter(added(task('a', 'a')), [], never))).toContain('a → a');
});

test('an added task replaces its namesake', () => {
  expect(() => checkAfter(added(task('a'), task('b', 'a')), [task('a', 'b')], never)).not.toThrow();
});

test('a long chain with many routes through it is checked, and a long cycle is cut short', async () => {
  const chain = Array.from({ length: 10_000 }, (_, n) => task(`t${n}`, `t${n + 1}`, `t${n + 2}`));
  expect(() => checkAfter(added(...chain), [task('t10000'), task('t10001')], never)).not.toThrow();
  const message = await refusal(() => checkAfter(added(...chain), [task('t10000', 't0'), task('t10001')], never));
  expect(message).toContain('t11 → … → t0');
});
