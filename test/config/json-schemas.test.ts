import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { jsonSchemas } from '../../src/config/json-schemas.ts';
import { FIXTURES } from './helpers.ts';

const shipped = (name) => JSON.parse(readFileSync(new URL(`../../schemas/${name}`, import.meta.url), 'utf8'));

function undescribed(schema) {
  if (typeof schema !== 'object') return [];
  const own = Object.entries(schema.properties ?? {}).filter(([, { description }]) => !description);
  return [...own.map(([key]) => key), ...Object.values(schema).flatMap(undescribed)];
}

test.each(Object.entries(jsonSchemas()))('%s is current and describes every key', (name, schema) => {
  expect(shipped(name), 'Run: node scripts/schemas.js').toEqual(schema);
  expect(undescribed(schema)).toEqual([]);
});

test.each([
  ['lanes', readFileSync(join(FIXTURES, 'lanes.yaml'), 'utf8'), true],
  ['lanes', '{ setup: npm ci, review: true, verify: true, parallel: "4" }', true],
  ['lanes', 'paralel: 4', false],
  ['lanes', 'parallel: 0', false],
  ['lanes', 'timeout: soon', false],
  ['tasks', readFileSync(join(FIXTURES, 'tasks.yaml'), 'utf8'), true],
  ['tasks', readFileSync(join(FIXTURES, 'tasks.json'), 'utf8'), true],
  ['tasks', '[{ prompt: x }]', false],
])('the schema of %s judges as the reader does (%#)', (name, text, isValid) => {
  expect(z.fromJSONSchema(shipped(`${name}.schema.json`)).safeParse(parse(text)).success).toBe(isValid);
});
