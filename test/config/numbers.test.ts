import { expect, test } from 'vitest';
import { idsOf, parse, refusal, specsOf } from './helpers.ts';

const read = async (key: string, value: string) =>
  specsOf(await parse(`[{"id": "a", "prompt": "a", "${key}": ${value}}]`, 'tasks.json'))[0][key];

test('an amount may have any spelling of JSON or YAML', async () => {
  for (const text of ['2.5E+00', '25e-1', '0.25E1', '+2.5', '.25e1', '2.50', '"$2.5"', '!!float 2.5'])
    expect(await read('budget', text), text).toBe(2.5);
  const lines = await parse('{"id": "a", "prompt": "a", "budget": 1e-7}\n', 'tasks.jsonl');
  expect(specsOf(lines)).toMatchObject([{ budget: 1e-7 }]);
});

test('so may a count', async () => {
  for (const text of ['1e1', '1.0E+1', '100e-1', '10.', '+10', '0xA', '0o12', '1_0', '010'])
    expect(await read('passes', text), text).toBe(10);
});

test("so may another tool's priority", async () => {
  const story = (id: string, priority: string) => `{"id": "${id}", "title": "${id}", "priority": ${priority}}`;
  const list = await parse(`{"userStories": [${story('late', '1E1')}, ${story('early', '2e0')}]}`, 'prd.json');
  expect(idsOf(list)).toEqual(['early', 'late']);
});

test('what is no such number is refused', async () => {
  for (const text of ['1e999', '1e9', '-1e0', '0e0', '1e-999', '.inf', '.nan', 'Infinity', '1e', '"$"', '""', 'true'])
    for (const key of ['budget', 'passes']) expect(await refusal(() => read(key, text)), text).toContain(key);
  expect(await refusal(() => read('passes', '15e-1'))).toContain('a whole number');
});
