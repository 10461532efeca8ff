// The recipes of docs/projects.md, with the real tools. Every dependency is local, so no test uses the network.
import { execFileSync } from 'node:child_process';
import { chownSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../../src/exec/find-program.ts';
import { shellQuote } from '../../../src/support/text.ts';
import { freePort } from '../../support/free-port.js';
import { type Sandbox, sandbox, until } from '../../support/sandbox.ts';
import { scratch } from '../../support/scratch.ts';
import { unprivilegedUser } from '../../support/servers.ts';

/** Declares a test whose sandbox has `programs` on its PATH. Where one is missing, it skips the test and says so. */
function testWith(programs: string[], name: string, body: (box: Sandbox) => Promise<void>): void {
  const missing = ['bwrap', ...programs].filter((program) => !findProgram(program));
  // Vitest drops what `console` prints in a file whose tests are all skipped.
  if (missing.length > 0) process.stderr.write(`Skipped "${name}", which needs ${missing.join(', ')} on PATH.\n`);
  test.runIf(missing.length === 0)(name, { timeout: 300_000 }, async () => {
    const box = sandbox();
    for (const program of programs) box.program(program, `exec ${shellQuote(pathOf(program))} "$@"`);
    await body(box);
  });
}

const pathOf = (program: string) => findProgram(program) as string;
const outputOf = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: 'utf8' }).trim();

const PAGE = readFileSync(new URL('../../../docs/projects.md', import.meta.url), 'utf8');

/** Commits the sample, with the YAML block under `heading` as its settings and the sandbox on. */
function useRecipe(box: Sandbox, heading: string): void {
  const section = PAGE.split(/^## /m).find((text) => text.startsWith(`${heading}\n`));
  const block = /^```yaml\n(.*?)^```/ms.exec(section ?? '')?.[1];
  if (!block) throw new Error(`docs/projects.md has no YAML block under "${heading}".`);
  box.commit('Use the recipe', { 'lanes.yaml': `${block}sandbox: repo\n` });
}

async function expectGreenTarget(box: Sandbox): Promise<void> {
  const { json, output } = await box.lanes('doctor', '--run', '--json');
  expect(json.findings, output).toContainEqual(expect.objectContaining({ check: 'run', level: 'ok' }));
}

/** Runs a script in the checkout, and returns what it printed. It must succeed. */
async function shell(box: Sandbox, script: string): Promise<string> {
  const { code, stdout, output } = await box.start('sh', '-ec', script).done;
  expect(code, output).toBe(0);
  return stdout.trim();
}

interface SampleTask {
  id: string;
  paths: string | string[];
  run: string;
}

/** Starts all the tasks from one commit. The `good` ones must land, and `bad` must fail a check that prints `failure`. */
async function landAllBut(box: Sandbox, good: SampleTask[], bad: SampleTask, failure: string): Promise<void> {
  const tasks = [...good, bad];
  const gates = tasks.map(({ id }) => box.gate(id));
  const held = tasks.map((task, index) => ({ ...task, run: `${gates[index]}\n${task.run}` }));
  const run = box.spawn('run', '--merge', box.tasks(held));
  await Promise.race([Promise.all(gates.map((gate) => gate.reached())), run.done]);
  for (const gate of gates) gate.open();
  const { output } = await run.done;

  for (const { id } of good) expect((await box.task(id)).state, output).toBe('merged');
  expect(await box.task(bad.id), output).toMatchObject({ state: 'failed', reason: 'verify' });
  expect(output).toContain(failure);
  expect(box.git('status', '--porcelain')).toBe('');
}

const OFFLINE = Object.fromEntries(
  ['npm', 'pnpm'].flatMap((tool) => [
    [`${tool}_config_offline`, 'true'],
    [`${tool}_config_update_notifier`, 'false'],
  ]),
);

testWith(['pnpm'], 'a pnpm workspace', async (box) => {
  Object.assign(box.env, OFFLINE);
  const manifest = (name: string, more = {}) =>
    JSON.stringify({ name, version: '1.0.0', scripts: { test: 'node index.js' }, ...more });
  for (const name of ['left', 'right']) {
    box.write(join(box.dir, name, 'package.json'), manifest(name));
    box.write(join(box.dir, name, 'index.js'), '');
    await shell(box, `tar -czf ${name}.tgz -C .. ${name}`);
  }
  box.commit('Add the sample', {
    '.gitignore': 'node_modules\n',
    'package.json': manifest('root', { scripts: { lint: 'node --check packages/web/index.js' } }),
    'pnpm-workspace.yaml': 'packages: [packages/*]\n',
    'packages/core/package.json': manifest('core'),
    'packages/core/index.js': '',
    'packages/core/answer.js': 'module.exports = 42;\n',
    'packages/web/package.json': manifest('web', { dependencies: { core: 'workspace:*' } }),
    'packages/web/index.js': "require('node:assert').strictEqual(require('core/answer.js'), 42);\n",
  });
  await shell(box, 'pnpm install');
  useRecipe(box, 'A pnpm workspace');

  const add = (id: string, name: string) => ({
    id,
    paths: [`packages/${id}/package.json`, `packages/${id}/index.js`],
    run: `cd packages/${id} && pnpm add ../../${name}.tgz && echo "require('${name}');" >> index.js`,
  });
  // Only the tests of the package that depends on this file notice the change.
  const answer = 'packages/core/answer.js';
  const bad = { id: 'bad', paths: answer, run: `echo 'module.exports = 41;' > ${answer}` };
  await landAllBut(box, [add('core', 'left'), add('web', 'right')], bad, '41 !== 42');
  expect(box.read('pnpm-lock.yaml')).toMatch(/left@file:.*right@file:/s);
  await expectGreenTarget(box);

  const store = await shell(box, 'pnpm store path');
  const run = `pnpm store path > "$HOME/store"; echo '{"name":"core"}' > packages/core/package.json`;
  const stale = await box.lanes('run', box.tasks([{ id: 'stale', paths: 'packages/core/', run }]));
  expect(stale.output).toMatch(/stale: failed \(verify\).*OUTDATED_LOCKFILE/s);
  expect(box.read(join(box.home, 'store')).trim()).toBe(store);
});

/** Packs pytest and what it needs into wheels again, from the files that are installed. */
const PACK_PYTEST = `import sys, zipfile
from importlib.metadata import distribution
from packaging.requirements import Requirement

def pack(name):
    found = distribution(name)
    with zipfile.ZipFile(f"{sys.argv[1]}/{name.replace('-', '_')}-{found.version}-py3-none-any.whl", "w") as wheel:
        for file in found.files:
            if file.parts[0] != ".." and file.suffix != ".pyc" and file.name not in ("INSTALLER", "REQUESTED", "direct_url.json"):
                wheel.write(file.locate(), str(file))
    for needed in map(Requirement, found.requires or []):
        if not needed.marker or needed.marker.evaluate({"extra": ""}):
            pack(needed.name)

pack("pytest")
`;

testWith(['uv', 'pytest'], 'Python with uv', async (box) => {
  const python = join(dirname(realpathSync(pathOf('pytest'))), 'python3');
  const wheels = join(box.dir, 'wheels');
  mkdirSync(wheels);
  outputOf(python, '-c', PACK_PYTEST, wheels);
  Object.assign(box.env, { UV_OFFLINE: '1', UV_PYTHON: python });
  const version = outputOf(python, '-c', 'import sys; print("%d.%d" % sys.version_info[:2])');
  await shell(box, `uv init --lib --name app --python ${version} --no-pin-python`);
  box.commit('Add the sample', {
    '.gitignore': '.venv\n__pycache__\n',
    'pyproject.toml': `${box.read('pyproject.toml')}
[dependency-groups]
dev = ["pytest"]

[tool.uv]
no-index = true
find-links = [${JSON.stringify(wheels)}]
environments = ["sys_platform == 'linux'"]
workspace = { members = ["packages/*"] }
`,
    'src/app/__init__.py': 'answer = 42\n',
    'tests/test_app.py': 'import app\n\ndef test_answer():\n    assert app.answer == 42\n',
  });
  await shell(box, 'uv sync');
  useRecipe(box, 'Python with uv');
  // The checkout's environment is active, and imports the checkout's code.
  Object.assign(box.env, { VIRTUAL_ENV: join(box.root, '.venv'), PATH: `${box.root}/.venv/bin:${box.env.PATH}` });

  const add = (id: string) => ({
    id,
    paths: [`packages/${id}/`, `tests/test_${id}.py`],
    run: `uv init --lib --no-pin-python packages/${id} && uv lock && echo 'import ${id}' > tests/test_${id}.py`,
  });
  const bad = { id: 'bad', paths: 'src/', run: 'echo "answer = 41" > src/app/__init__.py' };
  await landAllBut(box, [add('left'), add('right')], bad, 'assert 41 == 42');
  expect(box.read('uv.lock')).toMatch(/name = "left".*name = "right"/s);
  await expectGreenTarget(box);
});

testWith(['cargo', 'rustc', 'cc', 'ld'], 'Cargo', async (box) => {
  // Rustup's launchers would look for the toolchain in the throw-away HOME.
  box.env.PATH = `${join(outputOf('rustc', '--print', 'sysroot'), 'bin')}:${box.env.PATH}`;
  box.env.CARGO_NET_OFFLINE = 'true';
  const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
  box.commit('Add the sample', {
    '.gitignore': '/target\n',
    'Cargo.toml': `${manifest('app')}\n[workspace]\nmembers = ["crates/*"]\n`,
    'src/lib.rs': '',
    'crates/answer/Cargo.toml': manifest('answer'),
    'crates/answer/src/lib.rs': '#[test]\nfn answer() { assert_eq!(6 * 7, 42); }\n',
  });
  await shell(box, 'cargo generate-lockfile');
  useRecipe(box, 'Cargo');
  // Any build that used this wrapper would fail.
  box.env.RUSTC_WRAPPER = 'false';

  const add = (id: string) => ({ id, paths: `crates/${id}/`, run: `cargo new --lib crates/${id} && cargo fetch` });
  const bad = { id: 'bad', paths: 'crates/answer/', run: 'sed -i s/7/8/ crates/answer/src/lib.rs' };
  await landAllBut(box, [add('left'), add('right')], bad, 'left: 48');
  expect(box.read('Cargo.lock')).toMatch(/name = "left".*name = "right"/s);
  await expectGreenTarget(box);
});

testWith(['go'], 'Go', async (box) => {
  // Modules that `replace` points to have no entry in go.sum, so these come from a folder that is laid out as a proxy.
  const proxy = join(box.dir, 'proxy');
  Object.assign(box.env, { GOPROXY: `file://${proxy}`, GOSUMDB: 'off', GOFLAGS: '-modcacherw', CGO_ENABLED: '0' });
  for (const name of ['left', 'right']) {
    const [module, versions] = [`example.com/${name}`, join(proxy, 'example.com', name, '@v')];
    box.commit('Add a module', { [`${name}/go.mod`]: `module ${module}\n`, [`${name}/lib.go`]: `package ${name}\n` });
    box.write(join(versions, 'list'), 'v1.0.0\n');
    box.write(join(versions, 'v1.0.0.info'), '{"Version":"v1.0.0"}');
    box.write(join(versions, 'v1.0.0.mod'), box.read(`${name}/go.mod`));
    box.git('archive', `--prefix=${module}@v1.0.0/`, `--output=${versions}/v1.0.0.zip`, `HEAD:${name}`);
    box.git('rm', '-r', name);
  }
  box.commit('Add the sample', {
    'go.mod': 'module example.com/app\n\ngo 1.21\n',
    'answer.go': 'package app\n\nconst answer = 42\n',
    'answer_test.go':
      'package app\n\nimport "testing"\n\nfunc TestAnswer(t *testing.T) { if answer != 42 { t.Fatal("got", answer) } }\n',
  });
  useRecipe(box, 'Go');
  await expectGreenTarget(box);

  const add = (id: string) => ({
    id,
    paths: `${id}.go`,
    run: `echo 'package app; import _ "example.com/${id}"' > ${id}.go && go mod tidy`,
  });
  const bad = { id: 'bad', paths: 'answer.go', run: 'sed -i s/42/41/ answer.go' };
  await landAllBut(box, [add('left'), add('right')], bad, 'got 41');
  for (const file of ['go.mod', 'go.sum']) expect(box.read(file)).toMatch(/left v1\.0\.0.*right v1\.0\.0/s);
});

testWith([], 'tests that need a port', async (box) => {
  box.commit('Add the sample', {
    'server.js':
      "require('node:http').createServer((_, reply) => reply.end(process.cwd())).listen(process.env.PORT, '127.0.0.1');\n",
    'server.test.mjs': `const response = await fetch(process.env.BASE_URL);
if ((await response.text()) !== process.cwd()) throw new Error('This is the server of another worktree.');
`,
  });
  useRecipe(box, 'Tests that need a port');

  const good = ['a', 'b'].map((id) => ({ id, paths: `${id}.txt`, run: `echo ${id} > ${id}.txt` }));
  const bad = { id: 'bad', paths: 'server.js', run: `echo 'throw new Error("Cannot start")' > server.js` };
  await landAllBut(box, good, bad, 'Error: Cannot start');
  await expectGreenTarget(box);
  expect(box.leftovers()).toEqual([]);
});

/** Starts a PostgreSQL server on loopback for this test, and returns the variables that its clients need. */
async function startPostgres(): Promise<Record<string, string>> {
  const { dir, marker } = scratch();
  const user = unprivilegedUser();
  if (user) chownSync(dir, user.uid, user.gid);
  const env = { PGHOST: '127.0.0.1', PGPORT: String(await freePort()), PGUSER: 'tester' };
  const run = execa({ ...user, cwd: dir, env: { ...env, ...marker }, extendEnv: false });
  await run(pathOf('initdb'), ['--no-sync', '--auth=trust', `--username=${env.PGUSER}`, 'data']);
  const server = run(pathOf('postgres'), ['-D', 'data', '-F', '-h', env.PGHOST, '-k', ''], { reject: false });
  onTestFinished(async () => {
    server.kill('SIGINT');
    await server;
  });
  await until(async () => !(await run(pathOf('pg_isready'), [], { reject: false })).failed, 'PostgreSQL to start');
  return env;
}

testWith(['initdb', 'postgres', 'pg_isready', 'psql', 'createdb', 'dropdb'], 'PostgreSQL', async (box) => {
  Object.assign(box.env, await startPostgres(), OFFLINE);
  const scripts = { test: 'cat migrations/*.sql test.sql | psql -v ON_ERROR_STOP=1 "$DATABASE_URL"' };
  box.commit('Add the sample', {
    'package.json': JSON.stringify({ name: 'app', scripts }),
    'migrations/1.sql': 'create table users (name text);\n',
    'test.sql': "insert into users (name) values ('Ada');\n",
  });
  await shell(box, 'npm install && createdb myapp && createdb myapp_lane_notes');
  useRecipe(box, 'Tests that need a database');
  await expectGreenTarget(box);

  // A migration cannot be applied twice, so these tests pass only on an empty database that nobody else uses.
  const migration = (id: string, sql: string) => ({
    id,
    paths: `migrations/${id}.sql`,
    run: `npm test && echo '${sql};' > migrations/${id}.sql`,
  });
  await landAllBut(
    box,
    [migration('posts', 'create table posts ()'), migration('tags', 'create table tags ()')],
    migration('bad', 'alter table users drop name'),
    'column "name" of relation "users" does not exist',
  );
  // The lane is set up already, and its database was dropped when the run ended.
  await box.lanes('retry', 'bad');
  const again = await box.lanes('run');
  expect(again.output).toContain('column "name" of relation "users" does not exist');

  const left = await shell(
    box,
    `psql -d postgres -Atc "select datname from pg_database where datname ~ 'myapp' order by 1"`,
  );
  expect(left).toBe('myapp\nmyapp_lane_notes');
});
