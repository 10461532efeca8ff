import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { specsFromData } from '../../src/config/from-flags.ts';
import { isId } from '../../src/config/ids.ts';
import { parseSettings } from '../../src/config/settings.ts';
import { TASK_KEYS } from '../../src/config/task-schema.ts';
import { LanesError, messageOf } from '../../src/support/errors.ts';
import { printable } from '../../src/support/text.ts';
import { FIXTURES, parse, ROOT, specsOf } from './helpers.ts';

const options = { seed: 6, numRuns: 200 };
const PIECES = [
  ...'\n \t:-#*&!|>[]{},"\'`\\?é\u001b',
  '- [ ] ',
  '---\n',
  '<<: ',
  '&a ',
  '*a',
  'null',
  '__proto__',
  '!!set ',
];

/** A good file with a few runs of characters cut out or typed in. */
function damaged(name) {
  const text = readFileSync(join(FIXTURES, name), 'utf8');
  const edit = fc.tuple(fc.nat(text.length), fc.nat(12), fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 3 }));
  const apply = (result, [at, cut, typed]) => result.slice(0, at) + typed + result.slice(at + cut);
  return fc.array(edit, { minLength: 1, maxLength: 4 }).map((edits) => edits.reduce(apply, text));
}

async function readsOrExplains(read) {
  let result: unknown;
  try {
    result = await read();
  } catch (error) {
    if (!(error instanceof LanesError)) throw error;
    expect(error.where).toBeDefined();
    expect(messageOf(error)).not.toContain('Invalid input');
    expect(messageOf(error)).toBe(printable(messageOf(error)));
    return;
  }
  expect(JSON.parse(JSON.stringify(result))).toStrictEqual(result);
  if (Array.isArray(result)) expect(result.filter(({ id, title }) => !isId(id) || title === '')).toEqual([]);
}

test.each([
  'tasks.yaml',
  'tasks.json',
  'checklist.md',
  'folder/2-login.md',
  'prd.json',
  'ralphy.yaml',
  'issues.jsonl',
  'github.json',
  'spec-kit/tasks.md',
  'kiro/tasks.md',
  'superpowers.md',
  'task-master.json',
])('a damaged %s is read or explained', async (name) => {
  const check = (text) => readsOrExplains(async () => specsOf(await parse(text, name)));
  await fc.assert(fc.asyncProperty(damaged(name), check), options);
});

test('damaged settings are read or explained', async () => {
  const check = (text) => readsOrExplains(() => parseSettings(text, 'lanes.yaml', ROOT));
  await fc.assert(fc.asyncProperty(damaged('lanes.yaml'), check), options);
});

test('any value under any key is read or explained', async () => {
  const foreign = ['number', 'status', 'completed', 'priority', 'dependencies', 'dependsOn', 'description'];
  const keys = fc.dictionary(fc.constantFrom(...TASK_KEYS, ...foreign), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 });
  const property = fc.asyncProperty(keys, async (some) => {
    const items = [{ id: 'a', title: 't', ...some }];
    await readsOrExplains(() => specsFromData(items, ROOT));
    for (const data of [items, { tasks: items }, { userStories: items }]) {
      await readsOrExplains(async () => specsOf(await parse(JSON.stringify(data))));
    }
  });
  await fc.assert(property, options);
});

// Quadratic work over any of these would outlast the test's time limit.
test.each([' ', '\n', ' \n', '`', '#', '>', '- ', 'a,', '*'])(
  'a long run of %j is read or explained',
  async (piece) => {
    const run = piece.repeat(300_000);
    for (const start of [
      '',
      '---\n',
      '- [ ] a\n  paths: x',
      '- [ ] a\n  verify: x',
      '- [ ] a\n  after: x',
      '- [ ] T1 [P] x',
      '# Task 1\n**Files:** Create: x',
    ]) {
      await readsOrExplains(async () => specsOf(await parse(`${start}${run}x`, 'a.md')));
    }
  },
);
