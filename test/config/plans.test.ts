import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readTasks } from '../../src/config/read-tasks.ts';
import { FIXTURES, folderWith, idsOf, parse, specsOf } from './helpers.ts';

const fixture = (name) => readFileSync(join(FIXTURES, name), 'utf8');
const readIn = (root, source) => readTasks(source, { cwd: root, root });
/** Each task as `id paths < after`. */
const summary = (list) =>
  specsOf(list).map(({ id, paths, after }) => [id, ...paths, ...(after.length ? ['<', ...after] : [])].join(' '));
const promptOf = (list, id) => specsOf(list).find((spec) => spec.id === id).prompt;
const specKit = (...items) => `## Phase 1\n${items.map((item) => `- [ ] ${item}\n`).join('')}`;
const front = (keys, body = 'Do it.') => `---\n${keys}\n---\n${body}\n`;

describe('spec-kit', () => {
  test('only neighbouring [P] items run together, and the folder stands for the file', async () => {
    const list = await readIn(FIXTURES, 'spec-kit');
    expect(list).toMatchObject({ format: 'spec-kit', plan: 'spec-kit', finished: ['T001'] });
    expect(summary(list)).toEqual([
      'T002 db/loans.sql',
      'T003 src/packet.ts < T002',
      'T004 src/member.ts < T002',
      'T005 src/loan.ts < T002 T003 T004',
      'T006 app/(shop)/\\[id\\]/page.tsx < T003 T004 T005',
      'T007 < T006',
    ]);
    expect(list.skipped[1]).toContain('tasks.md:32: the checkbox is not part of a numbered task');
    for (const part of ['name optional', 'Borrow a packet > Models', 'take seeds home', 'in spec-kit/tasks.md'])
      expect(promptOf(list, 'T004')).toContain(part);
    expect(promptOf(list, 'T004')).toContain('spec-kit/data-model.md, spec-kit/spec.md');
  });

  test('ticking and inserting items keeps the ids, the prompts and the order of the rest', async () => {
    const text = fixture('spec-kit/tasks.md');
    const changed = text.replace('[ ] T006', '[X] T006').replace('- [ ] T002', '- [ ] **T001a** Plan\n$&');
    const [before, after] = [await parse(text, 'tasks.md'), await parse(changed, 'tasks.md')];
    for (const id of ['T002', 'T005', 'T007']) expect(promptOf(after, id)).toBe(promptOf(before, id));
    expect(summary(after)).toEqual(expect.arrayContaining(['T002 db/loans.sql < T001a', 'T007 < T003 T004 T005']));
  });

  test.each([
    ['a later item', specKit('T1 a (depends on T3)', 'T2 b', 'T3 c'), ['T1 < T2 T3', 'T2', 'T3 < T2']],
    ['a remark on a later item', specKit('T1 a (removed after T2)', 'T2 b'), ['T1', 'T2 < T1']],
    [
      'a chain of later items',
      specKit('T1 a (depends on T2)', 'T2 b (depends on T4)', 'T3 c', 'T4 d'),
      ['T1 < T3 T2', 'T2 < T3 T4', 'T3', 'T4 < T3'],
    ],
    ['an unknown item', specKit('T1 [P] a', 'T2 [P] b (depends on T9)'), ['T1', 'T2 < T1']],
    ['a closing sentence', `${specKit('T1 [P] a', 'T2 [P] b')}\nT1 blocks T2`, ['T1', 'T2 < T1']],
    ['a repeated id', specKit('T1 a', 'T1 b'), ['T1', expect.stringMatching(/^T1-\w{6} < T1$/)]],
    ['headings as items', '## Phase 1\n### T1: a\n**File**: `a/b.go`\n### T2: b', ['T1 a/b.go', 'T2 < T1']],
  ])('the order holds with %s', async (_, text, expected) => {
    expect(summary(await parse(text, 'tasks.md'))).toEqual(expected);
  });

  test('an item that only checks need not change a file', async () => {
    const list = await parse(
      specKit(
        'T1 Add a cart',
        'T2 Run the tests',
        'T3 Run the tool to create a table',
        'T4 Verification emails',
        'T5 Verify tokens in src/a.ts',
      ),
      'tasks.md',
    );
    expect(specsOf(list).map(({ allowEmpty }) => allowEmpty)).toEqual([
      undefined,
      true,
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('a check under an item is named, since it does not become a command', async () => {
    const list = await parse(specKit('T1 Fix the login\n  Verify: `npm test`'), 'tasks.md');
    expect(list.skipped).toEqual([expect.stringContaining('Kept tasks.md:3 as prompt text')]);
  });

  test('a very wide phase stays under the limit of a list', async () => {
    const items = Array.from({ length: 1100 }, (_, index) => `T${index} [P] a`);
    expect(idsOf(await parse(specKit(...items, 'T9999 b'), 'tasks.md'))).toHaveLength(1101);
  });
});

describe('paths in a sentence', () => {
  const files = { 'README.md': '', 'src/ui/Cart.vue': '', 'src/a/index.ts': '', 'specs/1/spec.md': '' };
  test.each([
    ['Use Node.js v1.2, e.g. res.json and/or user.name with @scope/pkg and React/Next.js', []],
    ['Serve /api/v1/users as https://example.com/a.html and github.com/a/b.js do', []],
    ['Fix src/a.py:12-40, `src/b.py::test_c` and (src/__init__.py).', ['src/a.py', 'src/b.py', 'src/__init__.py']],
    ['Add **src/a.ts** and [src/b.ts](../src/b.ts), and src\\c.ts', ['src/a.ts', 'src/b.ts', 'src/c.ts']],
    ['Add `app/[...slug]/page.tsx` and db/<date>_init.sql', ['app/\\[...slug\\]/page.tsx', 'db/*_init.sql']],
    ['Style Cart.vue, New.vue and README.md', ['src/ui/Cart.vue', '**/New.vue', 'README.md']],
    ['In `src/new/`, create `a.ts` and `b.ts`', ['src/new/a.ts', 'src/new/b.ts']],
    ['Create src/x.ts, following src/a/index.ts and src/y.ts, to meet spec.md', ['src/x.ts']],
    ['Add src/x.ts, which calls `connect()` from src/a/index.ts', ['src/x.ts']],
    ['Remove the calls from src/a/index.ts', ['src/a/index.ts']],
    ['Write `docs/User Guide.md` with `node bin/a.js`', ['docs/User Guide.md']],
    ['Update spec.md and tasks.md', ['specs/1/spec.md']],
    ['Run scripts/check.sh and `go test ./src/...`', []],
    ['設定をsrc/config.pyに追加する（docs/）', ['src/config.py', 'docs/']],
    ['Edit /src/a.ts and .git/hooks/x.sh', ['src/a.ts']],
  ])('%s', async (sentence, paths) => {
    const root = folderWith({ ...files, 'specs/1/tasks.md': specKit(`T001 Work\n  ${sentence}`) });
    expect(specsOf(await readIn(root, 'specs/1/tasks.md'))[0].paths).toEqual(paths);
  });

  test('one outside the repository is named', async () => {
    const list = await parse(specKit('T001 Edit ~/.zshrc, ../other/a.ts and /repo/src/a.ts'), 'tasks.md');
    expect(specsOf(list)).toMatchObject([{ paths: ['src/a.ts'] }]);
    expect(list.skipped).toEqual([expect.stringContaining('~/.zshrc, ../other/a.ts')]);
  });
});

describe('superpowers', () => {
  const text = fixture('superpowers.md');

  test('a task waits only for the work that it shares or uses', async () => {
    const list = await readIn(FIXTURES, 'superpowers.md');
    expect(summary(list)).toEqual([
      'task-1 src/probe.ts test/probe.test.ts config/probes.json',
      'task-2 src/glaze.ts',
      'task-3 src/chart.ts < task-1',
      'task-4 src/glaze.ts < task-2',
      'task-5 < task-3 task-4',
      'task-6 docs/manual.md < task-5',
    ]);
    expect(promptOf(list, 'task-1')).toMatch(/Step 2: Commit.*Record each firing.*in Celsius/s);
    expect(promptOf(list, 'task-6')).not.toMatch(/executing-plans|Sweep/);
    expect(list.skipped).toEqual([expect.stringContaining('not part of a numbered task')]);
  });

  test('a finished task passes on what it waited for, and a half-done one is kept', async () => {
    const list = await parse(text.replace(/\[ \](?= \*\*Step 1: Watch| \*\*Step 2)/g, '[x]'), 'plan.md');
    expect(summary(list).at(-1)).toBe('task-6 docs/manual.md < task-3 task-4');
    expect(list.skipped).toContain('Kept task-1: started in the plan, but not finished.');
  });

  test.each(['As in Tasks 1-2.', '- Consumes: the earlier helpers'])('%j counts as a dependency', async (line) => {
    const list = await parse(text.replace('- [ ] **Step 1: Plot `readHeat` each minute**', `Note\n${line}`), 'plan.md');
    expect(summary(list)[2]).toBe('task-3 src/chart.ts < task-1 task-2');
  });

  test.each([
    ['a.py', 'MAX_ROWS = 100', 'Stop at MAX_ROWS'],
    ['a.ts', '  retryLimit: number;', 'Read retryLimit'],
    ['errs/codes.go', 'Timeout = 5', 'Return errs.Timeout'],
  ])('a task waits for one that adds a name to %s', async (file, code, use) => {
    const plan = `### Task 1: a\n**Files:**\n- Modify: \`src/${file}\`\n\`\`\`\n${code}\n\`\`\`\n### Task 2: b\n**Files:**\n- Modify: \`lib/b.txt\`\n\n${use}`;
    expect(specsOf(await parse(plan, 'plan.md'))[1].after).toEqual(['task-1']);
  });

  test('an unclosed fence hides no task, and a quoted plan adds none', async () => {
    const ids = idsOf(await parse(text, 'plan.md'));
    for (const fence of ['```', '```md\n### Task 1: a\n### Task 7: b\n```'])
      expect(idsOf(await parse(text.replace('### Task 3', `${fence}\n$&`), 'plan.md'))).toEqual(ids);
  });
});

describe('Kiro', () => {
  test('waves give the order, and optional and started items are named', async () => {
    const list = await readIn(FIXTURES, 'kiro');
    expect(summary(list)).toEqual(['1.2 src/day.ts', '1.3 src/week.ts', '2 < 1.2 1.3', '3 src/alert.ts < 2']);
    expect(promptOf(list, '1.3')).toContain('Heights are in metres');
    expect(list.skipped.join('\n')).toMatch(/finished: 1\.1.*Skipped 1\.4, 3\.1: optional.*Kept 1\.2: started/s);
  });

  test('without waves, each item follows the one before', async () => {
    const list = await parse(fixture('kiro/tasks.md').split('## Task Dep')[0], 'tasks.md');
    expect(specsOf(list).map(({ after }) => after)).toEqual([[], ['1.2'], ['1.3'], ['2']]);
  });
});

describe('Task Master', () => {
  test('the default tag is read, and what cannot run is named', async () => {
    const list = await readIn(FIXTURES, 'task-master.json');
    expect(summary(list)).toEqual(['task-2 src/\\[hive\\]/weight.ts', 'task-3 < task-2']);
    expect(specsOf(list)[0]).toMatchObject({ verify: [], prompt: expect.stringContaining('Read the scale (done') });
    expect(list.skipped.join('\n')).toMatch(/task-4: marked as deferred.*task-5: waiting.*task-6.*not winter/s);
  });

  test('the current tag is preferred, and a file may have no tags', async () => {
    const text = fixture('task-master.json');
    const root = folderWith({ 'tasks/tasks.json': text, 'state.json': '{"currentTag":"winter"}' });
    expect(await readIn(root, '.')).toMatchObject({ plan: 'winter', tasks: [{ spec: { title: 'Wrap the hives' } }] });
    expect(idsOf(await parse(JSON.stringify(JSON.parse(text).master)))).toEqual(['task-2', 'task-3']);
    expect(idsOf(await parse(text.replaceAll('pending', 'Pending')))).toEqual(['task-2', 'task-3']);
  });
});

describe('a file for each item', () => {
  test('Backlog.md', async () => {
    const task = (id, status, rest) =>
      front(`id: APP-${id}\ntitle: Fix: it\nstatus: ${status}\nassignee: @me\n${rest}`);
    const root = folderWith({
      'backlog/completed/app-1 - Old.md': '',
      'backlog/tasks/app-2.md': task(2, 'To Do', 'dependencies: [task-1]\nmodified_files:\n  - src/a.ts'),
      'backlog/tasks/app-3.md': task(3, 'To Do', 'dependencies:\n  - task-02'),
      'backlog/tasks/app-3.1.md': task(3.1, 'To Do', 'dependencies: []\nparent_task_id: APP-3'),
      'backlog/tasks/app-4.md': task(4, 'In Progress', 'dependencies: []'),
      'backlog/tasks/app-5.md': task(5, 'To Do', 'dependencies: [APP-99]'),
    });
    const list = await readIn(root, 'backlog');
    expect(summary(list)).toEqual(['APP-2 src/a.ts', 'APP-3.1 < APP-2', 'APP-3 < APP-2 APP-3.1']);
    expect(specsOf(list)[0].title).toBe('Fix: it');
    expect(list.skipped.join('\n')).toMatch(/APP-4: marked as In Progress.*APP-5: waiting for APP-99/s);
  });

  test('a command in one is left out, with a note', async () => {
    const list = await parse(front('work_package_id: WP01\nverify: touch owned'), 'WP01.md');
    expect(JSON.stringify(list.tasks)).not.toContain('owned');
    expect(list.skipped).toEqual([expect.stringContaining('Ignored "verify"')]);
  });

  test('GSD', async () => {
    const plan = (after, files) => front(`depends_on: [${after}]\nfiles_modified: [${files}]`, '<objective>\nGo\n');
    const root = folderWith({
      '01-base/01-01-SUMMARY.md': '',
      '02-shop/02-01-PLAN.md': plan('', 'a.ts'),
      '02-shop/02-01-SUMMARY.md': '',
      '02-shop/02-02-PLAN.md': plan('01-01, 1', 'app/[id]/page.tsx, b.ts'),
      '02-shop/02-03-PLAN.md': plan('"02-02"', 'c.ts'),
    });
    const first = '02-02 app/\\[id\\]/page.tsx b.ts';
    expect(summary(await readIn(root, '02-shop'))).toEqual([first, '02-03 c.ts < 02-02']);
    expect(summary(await readIn(root, '02-shop/02-02-PLAN.md'))).toEqual([first]);
    expect((await readIn(root, '02-shop/02-03-PLAN.md')).skipped).toEqual([expect.stringContaining('Name the folder')]);
  });

  test.each(['shop', 'shop/tasks', 'shop/tasks.md'])('Spec Kitty, as %s', async (source) => {
    const work = (id, after) => front(`work_package_id: ${id}\ndependencies: [${after}]\nowned_files:\n- ${id}/**`);
    const root = folderWith({
      'shop/tasks.md': specKit('T001 [P] A step'),
      'shop/status.events.jsonl': '{"wp_id":"WP01","to_lane":"done"}\n',
      'shop/tasks/WP01-a.md': work('WP01', ''),
      'shop/tasks/WP02-b.md': work('WP02', 'WP01'),
      'shop/tasks/WP03-c.md': work('WP03', 'WP02'),
    });
    const list = await readIn(root, source);
    expect([list.plan, ...summary(list)]).toEqual(['shop', 'WP02 WP02/**', 'WP03 WP03/** < WP02']);
  });
});

test('beads gives what is ready, or will be, and names the rest', async () => {
  const issue = (id, keys, links = {}) => {
    const dependencies = Object.entries(links).map(([type, depends_on_id]) => ({ type, depends_on_id }));
    return JSON.stringify({ id, title: id, status: 'open', ...keys, dependencies });
  };
  const lines = [
    issue('first'),
    issue('epic', { issue_type: 'epic' }, { blocks: 'first' }),
    issue('child', {}, { 'parent-child': 'epic' }),
    issue('fan-in', {}, { 'waits-for': 'epic' }),
    issue('next', {}, { blocks: 'epic' }),
    issue('busy', { status: 'in_progress' }),
    issue('behind', {}, { blocks: 'busy' }),
    issue('later', { defer_until: '2999-01-01T00:00:00Z' }),
    issue('part', {}, { 'parent-child': 'later' }),
    issue('hen', {}, { blocks: 'egg' }),
    issue('egg', {}, { blocks: 'hen' }),
  ];
  const list = await parse(lines.join('\n'), 'issues.jsonl');
  expect(summary(list)).toEqual(['first', 'child < first', 'fan-in < child', 'next < child']);
  expect(list.skipped.join('\n')).toMatch(/epic: .*busy: .*behind, hen, egg: .*later, part: deferred/s);
});

test.each([
  '- [ ] 1. Buy milk\n- [ ] 2. Boil it',
  '- [ ] T800 needs a new battery',
  '### Task 1: Milk\n- [ ] Buy it',
  `${specKit('T001 [P] Buy milk')}  paths: fridge/`,
])('%j is still a plain checklist', async (text) => {
  expect((await parse(text, 'tasks.md')).format).toBe('checklist');
});

test('a plain checklist names its items that are neither open nor ticked', async () => {
  const list = await parse('- [ ] Open\n- [~] Begun\n- [ ]* Maybe', 'TODO.md');
  expect(idsOf(list)).toEqual(['open']);
  expect(list.skipped.join('\n')).toMatch(/Counted begun as finished, though only marked.*TODO\.md:3/s);
});
