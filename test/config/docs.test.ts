import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TASK_KEYS } from '../../src/config/task-schema.ts';
import { idsOf, parse } from './helpers.ts';

const page = readFileSync(new URL('../../docs/tasks.md', import.meta.url), 'utf8');

test('the manual lists every key of a task', () => {
  expect([...page.matchAll(/^\| `(\w+)` \|/gm)].map(([, key]) => key)).toEqual(TASK_KEYS);
});

test("the manual's examples are read", async () => {
  const examples = [...page.matchAll(/^```(yaml|md)\n(.*?)^```/gms)];
  const lists = await Promise.all(examples.map(([, extension, text]) => parse(text, `example.${extension}`)));
  expect(lists.map(idsOf)).toEqual([
    ['login', 'format'],
    ['audit', 'indexes'],
    ['export-invoices-as-csv'],
    ['example'],
  ]);
});
