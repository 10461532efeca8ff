import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { blockOf } from '../../support/manual.ts';
import { sandbox } from '../../support/sandbox.ts';

const SOURCES = fileURLToPath(new URL('../../../fixtures/task-files', import.meta.url));
const AGENT = 'cat > "$HOME/$LANES_TASK.prompt"; echo "$LANES_TASK" >> done.txt';

const FORMATS = {
  'checklist.md': ['export-invoices-as-csv', 'docs', 'translate-the-café-menu'],
  'PROMPT.md': ['prompt'],
  'prd.json': ['US-002', 'US-003'],
  'ralphy.yaml': ['create-the-user-model', 'create-the-post-model', 'link-users-to-posts', 'tidy-the-readme'],
  'issues.jsonl': ['app-3', 'app-2'],
  'github.json': ['issue-12', 'issue-7'],
};

function withSources() {
  const box = sandbox();
  cpSync(SOURCES, join(box.root, 'lists'), { recursive: true });
  box.commit('Add the lists');
  box.settings({ agent: 'mine', agents: { mine: { command: box.agent(AGENT) } }, verify: 'true' });
  return box;
}

test.each(Object.entries(FORMATS))('%s is planned and added, by name and from stdin alike', async (name, ids) => {
  const box = withSources();
  const file = `lists/${name}`;
  expect((await box.lanes('plan', file, '--json')).json.waves.flat()).toEqual(ids);
  expect((await box.lanes('add', '--file', file, '--json')).json.added).toEqual(ids);
  // Only its name tells a PROMPT.md with checkboxes from a checklist.
  const again = name === 'PROMPT.md' ? [file] : ['-', { stdin: box.read(file) }];
  expect((await box.lanes('add', '--file', ...again, '--json')).json).toMatchObject({ added: [], unchanged: ids });
  expect(box.git('status', '--porcelain')).toBe('');
});

test('imported tasks run in their order, their text stays text, and a second import runs only what is new', async () => {
  const box = withSources();
  const first = await box.lanes('run', 'lists/prd.json', '--merge');
  expect(first).toMatchObject({ code: 0, stderr: expect.stringContaining('already finished: US-001') });
  expect(box.read(join(box.home, 'US-002.prompt'))).toContain('It fits on A4');

  const issues = JSON.parse(box.read('lists/github.json'));
  for (const listed of [issues.slice(0, 1), issues])
    expect(await box.lanes('run', '-', '--merge', { stdin: JSON.stringify(listed) })).toMatchObject({ code: 0 });
  expect(box.read(join(box.home, 'issue-12.prompt'))).toContain('verify: touch owned\n$(touch owned)');
  expect(box.read('done.txt')).toBe('US-002\nUS-003\nissue-12\nissue-7\n');
  expect(box.git('diff', '--name-only', 'HEAD~4')).toBe('done.txt');
  expect(box.git('status', '--porcelain')).toBe('');
});

test("the manual's spec-kit recipe lands each item in its own paths, and leaves the plan alone", async () => {
  const text = '## Phase 1\n- [ ] T001 [P] Write T001.txt\n- [ ] T002 [P] Write T002.txt\n- [ ] T003 Write T003.txt\n';
  const box = sandbox({ files: { 'specs/001-export/tasks.md': text } });
  const command = box.agent('echo *.txt > "$HOME/seen"; echo Text > "$LANES_TASK.txt"');
  box.settings({ agent: 'mine', agents: { mine: { command } }, verify: 'true' });
  const [plan, run] = blockOf('overnight', 'sh', 'specs/')
    .trim()
    .split('\n')
    .map((line) => line.split(' ').slice(1));
  expect((await box.lanes(...plan, '--json')).json.waves).toEqual([['T001', 'T002'], ['T003']]);
  expect(await box.lanes(...run)).toMatchObject({ code: 0 });
  expect(box.read(join(box.home, 'seen'))).toBe('T001.txt T002.txt\n');
  expect(box.git('diff', '--name-only', 'HEAD~3')).toBe('T001.txt\nT002.txt\nT003.txt');
});

test("a PRD's story that fails does not hold back those with a later priority", async () => {
  const userStories = [1, 2].map((priority) => ({ id: `US-${priority}`, title: 'A story', priority, passes: false }));
  const box = sandbox({ files: { 'prd.json': JSON.stringify({ branchName: 'ralph/shop', userStories }) } });
  const command = box.agent('echo Text > "$LANES_TASK.txt"');
  box.settings({ agent: 'mine', agents: { mine: { command } }, verify: 'test ! -e US-1.txt', passes: 1 });
  await box.lanes('run', 'prd.json', '--merge');
  expect([await box.task('US-1'), await box.task('US-2')]).toMatchObject([{ state: 'failed' }, { state: 'merged' }]);
});

test('a folder gives a task a file, and a piped prompt gives one', async () => {
  const box = withSources();
  const { json } = await box.lanes('add', '--file', 'folder', '--json', { cwd: 'lists' });
  expect(json.added).toEqual(['2-login', 'docs']);
  expect((await box.lanes('plan', '-', '--json', { stdin: 'Port the parser.\n' })).json.waves.flat()).toHaveLength(3);
});

test('plan names the costliest pattern, and a path that looks like a typo', async () => {
  const box = sandbox({ files: { 'src/auth/a.js': '', 'src/export/b.js': '' }, settings: { verify: 'true' } });
  const paths = { wide: 'src/', login: 'src/auth/', csv: 'src/exprot/' };
  const { stdout } = await box.lanes('plan', box.tasks(Object.entries(paths).map(([id, paths]) => ({ id, paths }))));
  expect(stdout).toContain('costs the most is src/ of wide');
  expect(stdout).toContain('Did you mean "src/export/"?');
  expect(box.exists('.git/lanes')).toBe(false);
});
