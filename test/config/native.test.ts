import { describe, expect, test } from 'vitest';
import { idsOf, parse, readFixture, refusal, specsOf } from './helpers.ts';

const one = async (keys) => specsOf(await parse(`- id: a\n  ${keys}`))[0];

test('every key of a task is read', async () => {
  const list = await readFixture('tasks.yaml');
  expect(list.tasks.map(({ where }) => where)).toEqual(['tasks.yaml:2', 'tasks.yaml:6', 'tasks.yaml:27']);
  expect(specsOf(list)[1]).toStrictEqual({
    id: 'login',
    title: 'Rate-limit failed logins',
    prompt: 'Lock an account after five failures.\nTell the user when it opens again.\n',
    paths: ['src/auth/', 'test/auth/', '!src/auth/legacy/'],
    verify: ['npm test -- auth'],
    after: ['schema'],
    agent: 'codex',
    model: 'large',
    args: ['--profile', 'quiet'],
    passes: 2,
    timeoutMs: 5_400_000,
    budget: 2.5,
    review: { agent: 'claude' },
    scope: 'grow',
    context: {
      outcome: 'Guessing a password takes years',
      facts: ['Sessions live in the café database'],
      constraints: ['No new dependency'],
      unknowns: [],
    },
  });
});

test('JSON is read, with numbers as ids', async () => {
  expect(specsOf(await readFixture('tasks.json'))[1]).toMatchObject({ id: '2', after: ['1'], passes: 2 });
  expect(idsOf(await parse('{\n\t"tasks": [\n\t\t{"id": 1.10},\n\t]\n}', 'tasks.json'))).toEqual(['1.10']);
  expect(idsOf(await parse('{"id":"a","run":"true"}\n{"id":"b"}\n', 'stdin'))).toEqual(['a', 'b']);
});

test('ids keep their text', async () => {
  const ids = ['010', '1.10', '1e3', '0x1F', 'true', '修复', 'a..b', 'constructor'];
  expect(idsOf(await parse(ids.map((id) => `- id: ${id}`).join('\n')))).toEqual(ids);
});

test.each([
  ['verify: true', { verify: ['true'] }],
  ['run: false', { run: 'false', title: 'false' }],
  ['passes: "4"', { passes: 4 }],
  ['budget: $0.50', { budget: 0.5 }],
  ['timeout: 2 hours', { timeoutMs: 7_200_000 }],
  ['review: yes', { review: true }],
  ['review: false', { review: false }],
  ['review: codex', { review: { agent: 'codex' } }],
  ['after: b, c', { after: ['b', 'c'] }],
  ['paths:\n  verify: ~', { paths: [], verify: [], title: 'a' }],
  ['paths: [./src/a.ts, src\\ui\\, /repo/docs/, src/a.ts]', { paths: ['src/a.ts', 'src/ui/', 'docs/'] }],
  ['paths: ["a, b.txt"]', { paths: ['a, b.txt'] }],
  ['prompt: "\\n# Fix it\\nNow"', { title: 'Fix it' }],
  ['title: "\\e[31mred\\nalert"', { title: 'red alert' }],
  ['prompt: Fix it # soon', { prompt: 'Fix it' }],
])('%j is understood', async (keys, expected) => {
  expect(await one(keys)).toMatchObject(expected);
});

test('anchors and merge keys share values between tasks', async () => {
  const list = await parse(
    '- &base { id: a, verify: &checks [x], passes: 2 }\n- <<: *base\n  id: b\n- { id: c, verify: *checks }',
  );
  expect(specsOf(list)).toMatchObject([{ id: 'a' }, { id: 'b', passes: 2, verify: ['x'] }, { verify: ['x'] }]);
});

test.each(['tasks: []', 'tasks:', '[]'])('%s is a list with no tasks', async (text) => {
  expect((await parse(text)).tasks).toEqual([]);
});

describe('a fault is named with its line', () => {
  test.each([
    ['pahts: src/', 'Unknown key "pahts". Did you mean "paths"?'],
    ['depends_on: b', 'Did you mean "after"?'],
    ['description: x', 'Did you mean "prompt"?'],
    ['context: { fact: x }', 'Did you mean "facts"?'],
    ['review: { agnet: x }', 'Did you mean "agent"?'],
    ['paths: *.md', "Put it in quotes: '*.md'"],
    ['paths: *.{ts,js}', "Put it in quotes: '*.{ts,js}'"],
    ['paths: [src/, **/*.ts]', "Put it in quotes: '**/*.ts'"],
    ['paths: [src/, !src/old/]', "Put it in quotes: '!src/old/'"],
    ['verify: ! grep -r TODO src', "Put it in quotes: '! grep -r TODO src'"],
    ['verify: [ -f done ]', 'quote it'],
    ['paths: [src/*.{ts,js}]', 'quote each value'],
    ['paths: src/, test/', 'one path or glob per item'],
    ['paths: "src\\ui"', 'backslash'],
    ['paths: ../other', 'outside the repository'],
    ['prompt: fix: the login', 'single quotes'],
    ['prompt: Close issue #12', 'cuts this prompt short'],
    ['prompt: ""', '"prompt" cannot be empty'],
    ['prompt: [a, b]', '"prompt" cannot be a list'],
    ['verify: [{ a: b }]', 'Unknown key "a"'],
    ['verify: [{ run: test, at: lane }]', 'merge'],
    ['readOnly: maybe', 'true or false'],
    ['run: "a\\0b"', 'without NUL'],
    ['run: x\n  prompt: y', 'both "run" and "prompt"'],
    ['passes: 0', 'a whole number of 1 or more'],
    ['passes: 1.5', 'a whole number of 1 or more'],
    ['timeout: 30', 'with its unit'],
    ['timeout: 25d', 'to 24d'],
    ['budget: 1,50', 'US dollars'],
    ['scope: gorw', 'Did you mean "grow"?'],
    ['id: b', 'appears twice'],
  ])('%j', async (keys, expected) => {
    const message = await refusal(() => one(keys));
    expect(message).toMatch(/^tasks\.yaml:2: /);
    expect(message).toContain(expected);
  });

  test.each([
    ['- id: a\n- prompt: x', ':2: "id" is missing'],
    ['- id: a\n- id: a', ':2: Duplicate id "a": it is already used at tasks.yaml:1'],
    ['- id: Café\n- id: cafe\u0301', ':2: Duplicate id'],
    ['- id: a\n  paths:\n    - src/\n    - /etc/passwd', ':4: The path'],
    ['tasks:\n\t- id: a', ':2: YAML cannot be indented with tabs'],
    ['taks:\n  - id: a', ':1: Unknown key "taks". Did you mean "tasks"?'],
    ['tasks:\n  a: { prompt: x }', ':1: "tasks" cannot be an object'],
    ['tasks:\n  - Fix the login', ':2: This cannot be "Fix the login"'],
    ['id: a\nprompt: x', ':1: This is not a list of tasks'],
    ['---\n- id: a\n---\n- id: b', ':3: A second YAML document'],
    ['tasks:\n<<<<<<< HEAD\n  - id: a\n=======\n  - id: b\n>>>>>>> x', 'conflict markers'],
    ['[\n  // first\n  {"id": "a"}\n]', 'Start a comment with "#"'],
    ['[\n{"id": "a"}\n{"id": "b"}\n]', ':3: This is not valid YAML or JSON'],
    ['tasks:\n  - id:\u00a0a\n    paths: b', 'no-break spaces'],
    ['```yaml\n- id: a\n  passes: 0\n```\n', ':3: "passes"'],
    [' \n', 'This is empty'],
  ])('%j', async (text, expected) => {
    expect(await refusal(() => parse(text))).toContain(expected);
  });

  test.each(['a b', 'a/b', 'a\\b', 'a,b', '-x', '..', 'a\u001b', 'x'.repeat(101)])('the id %j', async (id) => {
    expect(await refusal(() => parse(JSON.stringify([{ id }])))).toContain('"id" cannot be');
  });
});

describe('limits', () => {
  const tasks = (count) => Array.from({ length: count }, (_, index) => ({ id: `t${index}` }));
  const yaml = (count) =>
    `tasks:\n${tasks(count)
      .map(({ id }) => `  - id: ${id}\n`)
      .join('')}`;

  test('10,000 tasks are read, and no more', async () => {
    expect((await parse(yaml(10_000))).tasks.at(-1).where).toBe('tasks.yaml:10001');
    expect(await refusal(() => parse(yaml(10_001)))).toContain('more than 10,000 tasks');
    expect(await refusal(() => parse(JSON.stringify(tasks(10_001))))).toContain('more than 10,000 tasks');
  });

  test('1,000 patterns are read, and no more', async () => {
    const paths = (count) => `paths: [${tasks(count).map(({ id }) => id)}]`;
    expect((await one(paths(1000))).paths).toHaveLength(1000);
    expect(await refusal(() => one(paths(1001)))).toContain('more than 1,000 items');
  });

  test('aliases cannot multiply a small file, nor refer to themselves', async () => {
    const levels = Array.from({ length: 30 }, (_, n) => `  - &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
    expect(await refusal(() => parse(`tasks:\n  - &a0 x\n${levels.join('\n')}`))).toContain(
      'Aliases make this file grow',
    );
    expect(await refusal(() => parse('tasks: &a [*a]'))).toContain('alias');
  });

  test('a file of tiny values is refused before it is parsed', async () => {
    expect(await refusal(() => one(`paths: [${'a,'.repeat(1_100_000)}]`))).toContain('YAML tokens');
  });

  test('deep nesting is refused', async () => {
    expect(await refusal(() => parse(`tasks: ${'['.repeat(20_000)}`))).toContain('nested too deeply');
  });
});
