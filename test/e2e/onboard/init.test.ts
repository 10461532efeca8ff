import { expect, test } from 'vitest';
import { parseSettings } from '../../../src/config/settings.ts';
import { hasBwrap } from '../../support/bubblewrap.ts';
import { type Sandbox, sandbox } from '../../support/sandbox.ts';

const manifest = (more: object) => `${JSON.stringify({ name: 'app', version: '1.0.0', ...more }, null, 2)}\n`;
const written = (box: Sandbox) => parseSettings(box.read('lanes.yaml'), 'lanes.yaml', box.root);
const TESTED = manifest({ scripts: { test: 'node test.js' } });

test('what it writes lands two lanes of an npm project that both change the lockfile and the changelog', async () => {
  const box = sandbox({
    files: {
      'package.json': manifest({ workspaces: ['packages/*'], scripts: { test: 'node -e "require(\'one\')"' } }),
      'packages/one/package.json': manifest({ name: 'one' }),
      'packages/one/index.js': '',
      'CHANGELOG.md': '# Changes\n',
      '.gitignore': 'node_modules\n',
    },
  });
  Object.assign(box.env, { npm_config_offline: 'true', npm_config_update_notifier: 'false' });
  await box.start('npm', 'install', '--package-lock-only').done;
  box.commit('Lock');
  expect(await box.lanes('init')).toMatchObject({ code: 0, stdout: expect.stringMatching(/verify +npm test/) });

  const tasks = ['three', 'two'].map((name) => ({
    id: name,
    paths: `packages/${name}/`,
    run: `mkdir packages/${name} && echo '{"name":"${name}","version":"1.0.0"}' > packages/${name}/package.json && npm install && echo "- ${name}" >> CHANGELOG.md`,
  }));
  const run = await box.lanes('run', '--merge', box.tasks(tasks));
  expect(run.code, run.output).toBe(0);
  expect(Object.keys(JSON.parse(box.read('package-lock.json')).packages)).toEqual(
    expect.arrayContaining(['packages/one', 'packages/two', 'packages/three']),
  );
  expect(box.read('CHANGELOG.md').split('\n').sort()).toEqual(['', '# Changes', '- three', '- two']);
  expect(box.git('status', '--porcelain')).toBe('?? lanes.yaml');
});

test('it finds an agent without starting it, and overwrites only with --force', async () => {
  const box = sandbox({ files: { 'src/a.js': '', 'package.json': TESTED } });
  box.program('codex', 'touch "$HOME/started"');
  box.write('lanes.yaml', 'not: [valid');
  const refused = await box.lanes('init');
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('lanes init --force') });
  expect(box.read('lanes.yaml')).toBe('not: [valid');

  const { json } = await box.lanes('init', '--force', '--json', { cwd: 'src' });
  expect(json).toMatchObject({ agent: 'codex', verify: ['npm test'], shared: {} });
  if (hasBwrap) expect(json).toMatchObject({ sandbox: 'repo', missing: [] });
  expect(written(box).sandbox?.level).toBe(hasBwrap ? 'repo' : undefined);
  expect(written(box)).toMatchObject({ agent: 'codex', setup: { run: ['npm install --no-package-lock'] } });
  expect(box.exists(`${box.home}/started`)).toBe(false);
});

test("it says what is left to do, and does not take npm's placeholder for a test", async () => {
  const box = sandbox({
    files: { 'package.json': manifest({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }) },
  });
  box.write('pnpm-lock.yaml', '');
  const { stdout } = await box.lanes('init');
  for (const words of ['No agent', 'No test command', 'pnpm is not on PATH', 'Commit pnpm-lock.yaml', 'lanes add'])
    expect(stdout).toContain(words);
  expect(written(box).verify).toEqual([]);
});

test("it and `doctor` propose .worktreeinclude for an agent's untracked files, until each is decided", async () => {
  const box = sandbox({ files: { '.gitignore': '.env\n*.local.*\n', 'CLAUDE.md': '' } });
  for (const name of ['.env', 'CLAUDE.local.md', '.claude/settings.json']) box.write(name, '');
  const proposals = async () =>
    (await box.lanes('doctor', '--json')).json.findings.filter((f) => f.check === 'included');
  expect((await box.lanes('init')).stdout).toMatch(
    /not track \.claude\/settings\.json, \.env(,| and) CLAUDE\.local\.md, .* to \.worktreeinclude/,
  );
  box.write('.worktreeinclude', '.claude/\n!/.env\r\n');
  expect(await proposals()).toMatchObject([
    { level: 'warning', message: expect.stringContaining('track CLAUDE.local.md, so') },
  ]);
  box.write('.worktreeinclude', '*.local.*\n/.claude/settings.json\n!/.env\n');
  expect(await proposals()).toEqual([]);
});

test.each([
  [
    'yarn classic, cargo, go and uv together',
    {
      ...{ 'package.json': TESTED, 'yarn.lock': '# yarn lockfile v1\n', 'Cargo.toml': '', 'Cargo.lock': '' },
      ...{ 'go.mod': '', 'go.sum': '', 'pyproject.toml': '', 'uv.lock': '[[package]]\nname = "pytest"\n' },
    },
    {
      verify: ['yarn test', 'cargo test', 'go test ./...', 'uv run pytest'],
      setup: { run: ['yarn install --frozen-lockfile', 'cargo fetch --locked', 'go mod download', 'uv sync --locked'] },
      shared: {
        'yarn.lock': { regenerate: 'yarn install --ignore-scripts --non-interactive' },
        'Cargo.lock': { regenerate: 'cargo update --workspace' },
        'go.sum': { regenerate: 'go mod tidy && git restore go.mod' },
        'uv.lock': { regenerate: 'uv lock' },
      },
      worktrees: { keep: ['node_modules', '/target', '.venv'] },
    },
  ],
  [
    'workspaces of cargo and uv',
    {
      'Cargo.toml': '[package]\nname = "app"\n\n[workspace]\nmembers = ["crates/*"]\n',
      'uv.lock': '[manifest]\nmembers = [\n    "app",\n    "kit",\n]\n\n[[package]]\nname = "pytest"\n',
    },
    {
      verify: ['cargo test --workspace', 'uv run --all-packages pytest'],
      setup: { run: ['uv sync --locked --all-packages'] },
    },
  ],
  [
    'a cargo workspace that chooses its default members',
    { 'Cargo.toml': '[workspace]\nmembers = ["app", "firmware"]\ndefault-members = ["app"]\n' },
    { verify: ['cargo test'] },
  ],
  [
    'yarn berry',
    { 'package.json': TESTED, 'yarn.lock': '# Generated\n\n__metadata:\n  version: 8\n' },
    { setup: { run: ['yarn install --immutable'], inputs: ['**/package.json', 'yarn.lock'] } },
  ],
  [
    'the declared package manager beside a stray lockfile',
    { 'package.json': manifest({ packageManager: 'npm@10.0.0' }), 'yarn.lock': '', 'package-lock.json': '{}' },
    { setup: { run: ['npm ci'] } },
  ],
  [
    'an ignored lockfile, a broken manifest and a Makefile',
    { 'package.json': '{', 'package-lock.json': '{}', '.gitignore': 'package-lock.json', Makefile: 'test:\n\ttrue\n' },
    { verify: ['make test'], setup: { run: ['npm install --no-package-lock'] } },
  ],
  ['nothing that it knows', { 'Changes.rst': '' }, { verify: [], shared: { 'Changes.rst': 'union' } }],
])('%s', async (_, files, expected) => {
  const box = sandbox({ files });
  expect(await box.lanes('init')).toMatchObject({ code: 0 });
  expect(written(box)).toMatchObject(expected);
});
