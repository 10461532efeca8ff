import { describe, expect, test } from 'vitest';
import { readTasks } from '../../src/config/read-tasks.ts';
import { folderWith, idsOf, parse, ROOT, readFixture, refusal, specsOf } from './helpers.ts';

const read = (...lines) => parse(lines.join('\n'), 'todo.md');

describe('a checklist', () => {
  test('gives its open items, with their text and fields', async () => {
    const list = await readFixture('checklist.md');
    expect(specsOf(list)).toMatchObject([
      {
        id: 'export-invoices-as-csv',
        title: 'Export invoices as CSV',
        prompt:
          'Export invoices as CSV\n\nOne row an invoice, the newest first.\n\n- [ ] Quote commas\n- [x] Choose the columns',
        paths: ['src/export/', 'test/export/*.{ts,tsx}'],
        verify: ['npm test -- export'],
        after: [],
      },
      {
        id: 'docs',
        prompt: 'Document the export',
        paths: ['docs/export.md', 'docs/user guide/'],
        after: ['export-invoices-as-csv'],
      },
      { id: 'translate-the-café-menu' },
    ]);
    expect(list.tasks[0].where).toBe('checklist.md:4');
    expect(list.skipped).toEqual(['Skipped 1 item already finished: add-the-export-table.']);
  });

  test('may use any list style', async () => {
    const list = await read(
      '+ [ ] a',
      '',
      '2) [ ] b',
      '',
      '- Group',
      '\t- [ ] c',
      '-   [] d',
      '- [X] e',
      '- [a](link)',
    );
    expect(idsOf(list)).toEqual(['a', 'b', 'c', 'd']);
  });

  test.each([
    ['  paths: [a/, "b c/"]', { paths: ['a/', 'b c/'] }],
    ['  paths: **/*.md !docs/_old_/', { paths: ['**/*.md', '!docs/_old_/'] }],
    ['      **Paths:** `a/`, `b/`', { paths: ['a/', 'b/'] }],
    ['  verify: `a`, `b`\n  verify: c, d', { verify: ['a', 'b', 'c, d'] }],
    ['  verify: "$A" = "$B"', { verify: ['"$A" = "$B"'] }],
    ['  verify: [ -f done ]', { verify: ['[ -f done ]'] }],
    ['  after: x, y z', { after: ['x', 'y', 'z'] }],
    ['  ```\n  verify: x\n  ```', { verify: [], prompt: 'a\n\n```\nverify: x\n```' }],
    ['  > verify: x', { verify: [] }],
  ])('reads %j under an item', async (text, expected) => {
    expect(specsOf(await read('- [ ] a', text))).toMatchObject([expected]);
  });

  test.each(['  Verify: the page loads', '      verify: an example'])('says why %j is no command', async (line) => {
    const list = await read('- [ ] a', '', line);
    expect(specsOf(list)).toMatchObject([{ verify: [], prompt: `a\n\n${line.trim()}` }]);
    expect(list.skipped).toEqual([expect.stringContaining('todo.md:3')]);
  });

  test('may stand below a line that looks like YAML', async () => {
    expect(idsOf(await read('tasks:', '- [ ] a'))).toEqual(['a']);
  });

  test('makes a nested item a task only when it has fields', async () => {
    const list = await read('- [ ] a', '  - [ ] step', '  - [ ] b', '    paths: b/', '- [x] c', '  - [ ] left over');
    expect(specsOf(list)).toMatchObject([
      { id: 'a', prompt: 'a\n\n- [ ] step', paths: [] },
      { id: 'b', paths: ['b/'] },
    ]);
    expect(list.skipped[1]).toContain('todo.md:6');
  });

  test('points out what only looks like an item', async () => {
    expect(await read('-[ ] a', '', '> - [ ] b')).toMatchObject({
      tasks: [],
      skipped: [expect.stringContaining('todo.md:1, todo.md:3')],
    });
  });

  test('keeps its ids when other items are added, ticked or moved', async () => {
    const long = 'Move every single module of the billing service to the new';
    const items = ['Port to C++', 'Port to C#', `${long} API`, `${long} queue`, '修复 登录', '🎉'].map(
      (title) => `- [ ] ${title}`,
    );
    const ids = idsOf(await read(...items));
    expect(new Set(ids).size).toBe(items.length);
    expect(idsOf(await read('- [x] Port to C', ...items.toReversed()))).toEqual(ids.toReversed());
  });

  test('tells repeated titles apart by their headings', async () => {
    const [, api] = idsOf(await read('# UI', '- [ ] Test', '# API', '- [ ] Test'));
    const later = idsOf(await read('# UI', '- [x] Test', '# DB', '- [ ] Test', '# API', '- [ ] Test'));
    expect(later).toEqual([expect.stringMatching(/^test-/), api]);
  });

  test('is refused once it is too large to hold', async () => {
    expect(await refusal(() => read(`${'- '.repeat(15)}x\n`.repeat(400_000)))).toMatch(/^todo\.md: .*Markdown tokens/);
  });

  test('has its faults named by line, below any front matter', async () => {
    const text = ['---', 'title: Plan', '---', '- [ ] a', '  More.', '  paths: ../x'];
    expect(await refusal(() => read(...text))).toMatch(/^todo\.md:6: The path/);
  });
});

describe('one task a file', () => {
  test('a folder is read in the order of its names', async () => {
    const list = await readFixture('folder');
    expect(specsOf(list)).toMatchObject([
      { id: '2-login', verify: ['npm test -- auth'], after: [], prompt: expect.stringMatching(/^Lock.*again$/s) },
      { id: 'docs', title: 'Document the lockout' },
    ]);
    expect(list.skipped).toEqual(['1-schema', 'labels', 'README.md'].map((name) => expect.stringContaining(name)));
  });

  test('a folder of ordinary documents is refused', async () => {
    const cwd = folderWith({ 'guide.md': '# Guide\nText' });
    expect(await refusal(() => readTasks('.', { cwd, root: ROOT }))).toContain('no Markdown file with front matter');
  });

  test('PROMPT.md is one task, with or without checkboxes', async () => {
    expect(specsOf(await readFixture('PROMPT.md'))).toMatchObject([{ id: 'prompt', title: 'Port the parser' }]);
    expect(idsOf(await parse('Goal: a faster parser\n\nProfile it first.', 'stdin'))).toEqual(['goal-a-faster-parser']);
  });

  test.each([
    ['---\ntitle: a\npahts: src/\n---\nText', 'a.md', 'a.md:3: Unknown key "pahts". Did you mean "paths"?'],
    ['---\npaths: src/\ndepends_on: b\n---\nText', 'a.md', 'Did you mean "after"?'],
    ['---\npaths: *.md\n---\nText', 'a.md', 'a.md:2: YAML reads'],
    ['---\npaths: src/\nText', 'a.md', 'never closed'],
    ['---\nprompt: a\n---\nText', 'a.md', 'also text below'],
    ['id,title\n1,Fix it', 'a.csv', 'no tasks here'],
    ['# Tasks', 'a.md', 'no tasks here'],
    ['tasks:\n  - id: a\n   prompt: |\n      - [ ] step', 'stdin', 'not valid YAML'],
    ['taks:\n  - id: a\n    prompt: |\n      - [ ] step', 'a.yaml', 'Did you mean "tasks"?'],
    ['Some words', 'a.yaml', 'not a list of tasks'],
  ])('%j in %s is refused', async (text, file, expected) => {
    expect(await refusal(() => parse(text, file))).toContain(expected);
  });
});
