import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/config/defaults.ts';
import { agentNamed, executorOf, passesOf, reviewerOf } from '../../src/domain/choices.ts';
import { refusal } from './helpers.ts';

const task = (keys = {}) => ({ id: 'a', title: 'a', paths: [], verify: [], after: [], ...keys });
const settings = {
  ...DEFAULT_SETTINGS,
  model: 'project',
  verify: ['lint', 'test'],
  agents: { quick: { harness: 'codex', bin: '/bin/cx', model: 'own', args: ['-a'] }, mine: { command: './agent' } },
};

test("the project's model goes only to the project's agent", () => {
  expect(executorOf(task(), settings)).toStrictEqual({
    name: 'claude',
    harness: 'claude',
    bin: 'claude',
    model: 'project',
    args: [],
  });
  expect(executorOf(task({ agent: 'mine' }), settings)).toStrictEqual({ name: 'mine', command: './agent', args: [] });
  expect(executorOf(task({ agent: 'quick' }), settings)).toMatchObject({ bin: '/bin/cx', model: 'own' });
});

test("a task's model wins, and its arguments follow the definition's", () => {
  const spec = task({ agent: 'quick', model: 'task', args: ['-b'] });
  expect(executorOf(spec, settings)).toMatchObject({ model: 'task', args: ['-a', '-b'] });
});

test('an unknown agent gets a suggestion', async () => {
  expect(await refusal(() => agentNamed('quik', settings))).toContain('Did you mean "quick"?');
  expect(await refusal(() => agentNamed('toString', settings))).toContain('no agent named');
});

test('a task can ask for a review or waive it', () => {
  const reviewed = { ...settings, review: { agent: 'quick' } };
  expect(reviewerOf(task(), settings)).toBeNull();
  expect(reviewerOf(task({ review: false }), reviewed)).toBeNull();
  expect(reviewerOf(task({ review: true, model: 'task' }), settings)).toMatchObject({ name: 'claude', model: 'task' });
  expect(reviewerOf(task({ review: true, model: 'task' }), reviewed)).toMatchObject({ name: 'quick', model: 'own' });
  expect(reviewerOf(task({ review: { model: 'big' } }), reviewed)).toMatchObject({ name: 'claude', model: 'big' });
});

test('a command has no executor, and one pass unless it asks for more', () => {
  expect(executorOf(task({ run: 'x' }), settings)).toBeNull();
  const specs = [task(), task({ run: 'x' }), task({ run: 'x', passes: 2 })];
  expect(specs.map((spec) => passesOf(spec, settings))).toEqual([5, 1, 2]);
});
