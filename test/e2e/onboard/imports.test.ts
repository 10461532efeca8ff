import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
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
