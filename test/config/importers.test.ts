import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FIXTURES, idsOf, parse, readFixture, refusal, specsOf } from './helpers.ts';

const afterOf = (list) => specsOf(list).map(({ id, after }) => [id, ...after].join(' < '));

test.each([
  ['tasks.yaml', 'tasks'],
  ['tasks.json', 'tasks'],
  ['checklist.md', 'checklist'],
  ['folder/2-login.md', 'front matter'],
  ['prd.json', 'ralph-tui'],
  ['ralphy.yaml', 'ralphy'],
  ['issues.jsonl', 'beads'],
  ['github.json', 'github'],
  ['spec-kit/tasks.md', 'spec-kit'],
  ['kiro/tasks.md', 'kiro'],
  ['superpowers.md', 'superpowers'],
  ['task-master.json', 'task-master'],
])('%s is recognised by its content', async (name, format) => {
  const text = readFileSync(join(FIXTURES, name), 'utf8');
  for (const file of ['stdin', 'a.txt', 'a.md', 'a.yaml']) expect((await parse(text, file)).format).toBe(format);
  if (name.endsWith('.md')) return;
  expect((await parse(`# A comment\n${text}`, 'stdin')).format).toBe(format);
  expect((await parse(`\`\`\`\n${text}\`\`\`\n`, 'stdin')).format).toBe(format);
});

test("ralph-tui's stories come in order of priority, without those that pass", async () => {
  const list = await readFixture('prd.json');
  expect(afterOf(list)).toEqual(['US-002', 'US-003 < US-002']);
  expect(specsOf(list)[0].prompt).toBe(
    'Print invoices\n\nAs a clerk, I want a PDF.\n\nAcceptance criteria:\n- It fits on A4\n- npm test passes',
  );
  expect(list.skipped).toEqual(['Skipped 1 item already finished: US-001.']);
});

test("ralphy's groups wait for the nearest earlier group with work left", async () => {
  expect(afterOf(await readFixture('ralphy.yaml'))).toEqual([
    'create-the-user-model',
    'create-the-post-model',
    'link-users-to-posts < create-the-user-model < create-the-post-model',
    'tidy-the-readme',
  ]);
  expect((await parse('{"tasks":[{"title":"Only a title"}]}')).format).toBe('ralphy');
});

test('beads come in order of priority, after those that block them', async () => {
  const list = await readFixture('issues.jsonl');
  expect(afterOf(list)).toEqual(['app-3', 'app-2 < app-3']);
  expect(list.tasks.map(({ where }) => where)).toEqual(['issues.jsonl:4', 'issues.jsonl:3']);
  expect(specsOf(list)[1].prompt).toContain('Acceptance criteria:\nA job runs at most three times');
  expect(list.skipped).toEqual([expect.stringContaining('app-1'), expect.stringContaining('1 memory line')]);
});

test("a GitHub issue's body is only prompt text", async () => {
  expect(specsOf(await readFixture('github.json'))[0]).toStrictEqual({
    id: 'issue-12',
    title: 'Crash on an empty cart',
    prompt: 'Crash on an empty cart\n\nSteps:\nverify: touch owned\n$(touch owned)',
    paths: [],
    verify: [],
    after: [],
  });
  const issues = [
    { number: 1, title: 'Old', state: 'CLOSED' },
    { number: 2, title: 'New', body: 'a\0b' },
  ];
  expect(specsOf(await parse(JSON.stringify(issues)))).toMatchObject([{ id: 'issue-2', prompt: 'New\n\nab' }]);
});

test.each([
  (keys) => ({ userStories: [{ id: 'a', title: 't', ...keys }] }),
  (keys) => ({ tasks: [{ title: 't', completed: false, ...keys }] }),
  (keys) => ({ id: 'a', title: 't', issue_type: 'task', ...keys }),
  (keys) => [{ number: 1, title: 't', ...keys }],
])("a command in another tool's file is left out, with a note (%#)", async (file) => {
  const list = await parse(JSON.stringify(file({ run: 'touch owned', verify: 'touch owned' })));
  expect(JSON.stringify(list.tasks)).not.toContain('owned');
  expect(list.skipped).toEqual([expect.stringContaining('Ignored "run", "verify"')]);
});

test("another tool's key in one of our tasks is a mistake, not an import", async () => {
  expect(await refusal(() => parse('tasks:\n- { id: a, paths: src/, completed: true }'))).toContain('Unknown key');
  expect(await refusal(() => parse('- { id: a, title: t, run: x, status: open }'))).toContain('Unknown key');
});

test('an id that is not valid here is rewritten, in dependencies too', async () => {
  const userStories = [
    { id: 'Story 1', title: 'a' },
    { id: 'b', title: 'b', dependsOn: ['Story 1'] },
  ];
  expect(afterOf(await parse(JSON.stringify({ userStories })))).toEqual(['story-1', 'b < story-1']);
});

test('beads without a status are open', async () => {
  const lines = '{"id":"a","title":"A"}\n{"id":"b","title":"B","description":"More","priority":1}';
  expect(idsOf(await parse(lines, 'issues.jsonl'))).toEqual(['b', 'a']);
});

test.each([
  ['{"id":"a","title":"A","status":"open"}\n\n{"id":"b",', ':3: This line is not valid JSON'],
  ['{"_type":"memory"}\n{"id":"a","status":"open"}', ':2: "title" is missing'],
  ['{"userStories": [\n{"id":"a","title":"A","passes":"maybe"}]}', ':2: "passes" cannot be "maybe"'],
])('%j is refused', async (text, expected) => {
  expect(await refusal(() => parse(text))).toContain(expected);
});
