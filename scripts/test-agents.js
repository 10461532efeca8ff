// Installs pinned agent CLIs into .agents/ and tests Laneway with them, against a scripted model on loopback.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { CLIENTS, clientsNamed } from '../test/real-agents/clients.js';

const ALL = CLIENTS.map(({ harness }) => harness);
const USAGE = `Usage: npm run test:agents -- [${ALL.join('] [')}] [--record] [--only <part of a test's name>]`;
const root = fileURLToPath(new URL('..', import.meta.url));

function readArguments() {
  try {
    const options = { record: { type: 'boolean' }, only: { type: 'string' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !ALL.includes(name));
    if (unknown) throw new Error(`Unknown agent "${unknown}".`);
    return { ...values, names: positionals.length > 0 ? positionals : ALL };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit', ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

function install({ npmPackage, version, folder }, cleanEnv) {
  const stamp = join(folder, 'installed');
  if (existsSync(stamp)) return;
  console.log(`Installing ${npmPackage}@${version}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies: { [npmPackage]: version } }));
  run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund']);
  // This puts a native program in place and may start it, so it must not see the user's settings either.
  const cwd = join(folder, 'node_modules', npmPackage);
  run('npm', ['run', 'postinstall', '--if-present', '--no-update-notifier'], { cwd, env: cleanEnv });
  writeFileSync(stamp, '');
}

const { names, record, only } = readArguments();
const home = mkdtempSync(join(tmpdir(), 'lanes-agents-'));
process.on('exit', () => rmSync(home, { recursive: true, force: true }));
// No key, login or proxy of the user's can reach an agent from here.
const env = { PATH: process.env.PATH, TMPDIR: tmpdir(), HOME: home, NO_COLOR: process.stdout.isTTY ? undefined : '1' };

for (const client of clientsNamed(names)) install(client, env);
const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/real-agents/vitest.config.js'];
run(process.execPath, [...vitest, ...(only ? ['--testNamePattern', only] : [])], {
  cwd: root,
  env: { ...env, TEST_AGENTS: names.join(','), TEST_AGENTS_RECORD: record ? '1' : '' },
});
