import { expect, test } from 'vitest';
import { editSpec, specFromFlags, specsFromData } from '../../src/config/from-flags.ts';
import { ROOT, readFixture, refusal, specsOf } from './helpers.ts';

test('an id alone is a task', () => {
  expect(specFromFlags('a', {}, ROOT)).toStrictEqual({ id: 'a', title: 'a', paths: [], verify: [], after: [] });
});

test('flags are read like the keys of a file, and other arguments are passed over', () => {
  const flags = {
    prompt: 'Do it',
    paths: ['./src/'],
    after: ['b,c'],
    passes: '2',
    budget: 1,
    facts: ['f'],
    json: true,
  };
  expect(specFromFlags('a', flags, ROOT)).toMatchObject({
    title: 'Do it',
    paths: ['src/'],
    after: ['b', 'c'],
    passes: 2,
    budget: 1,
    context: { facts: ['f'], constraints: [] },
  });
});

test.each([
  ['a', { passes: 'many' }, '--passes cannot be "many"'],
  ['a', { passes: Number.NaN }, '--passes cannot be'],
  ['a', { verify: [''] }, '--verify cannot be empty'],
  ['a', { prompt: 'x', run: 'y' }, 'both "run" and "prompt"'],
  ['a b', {}, 'The id cannot be "a b"'],
])('%s %j is refused', async (id, flags, expected) => {
  expect(await refusal(() => specFromFlags(id, flags, ROOT))).toContain(expected);
});

test('an edit changes only what it names', async () => {
  const [, login] = specsOf(await readFixture('tasks.yaml'));
  expect(editSpec(login, { prompt: 'New', verify: [], facts: ['g'] }, ROOT)).toStrictEqual({
    ...login,
    prompt: 'New',
    verify: [],
    context: { ...login.context, facts: ['g'] },
  });
});

test('a derived title follows the prompt, and a command and a prompt replace each other', () => {
  const spec = specFromFlags('a', { prompt: 'Old', agent: 'pi' }, ROOT);
  expect(editSpec(spec, { prompt: 'New' }, ROOT).title).toBe('New');
  const command = editSpec(spec, { run: 'make' }, ROOT);
  expect(command).toStrictEqual(specFromFlags('a', { run: 'make' }, ROOT));
  expect(editSpec(command, { prompt: 'New' }, ROOT)).toStrictEqual(specFromFlags('a', { prompt: 'New' }, ROOT));
});

test("an agent's plan is validated like a file", async () => {
  const plan = { tasks: [{ id: 1, prompt: 'x', paths: './a/', verify: null }] };
  expect(specsFromData(plan, ROOT)).toMatchObject([{ id: '1', paths: ['a/'], verify: [] }]);
  expect(await refusal(() => specsFromData([{ id: 'a' }, { id: 'A' }], ROOT))).toContain('task 2: Duplicate id');
  expect(await refusal(() => specsFromData(undefined, ROOT))).toContain('not a list of tasks');
});
