// Installs Laneway as users do, from the packed file and from a git URL, and runs the demo from each.
// The git URL gives the last commit, without changes that are not committed.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const { name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const scratch = mkdtempSync(join(tmpdir(), 'lanes-install-'));

function run(program, args, options) {
  execFileSync(program, args, { stdio: ['ignore', 'inherit', 'inherit'], timeout: 600_000, ...options });
}

function check(label, source) {
  console.log(`\nInstalling from ${source}`);
  const [prefix, home] = [join(scratch, label, 'prefix'), join(scratch, label, 'home')];
  mkdirSync(home, { recursive: true });
  run('npm', ['install', '--global', '--prefix', prefix, '--no-audit', '--no-fund', source], { cwd: scratch });

  // A new user: no git identity, no settings and no keys.
  const lanes = join(prefix, 'bin/lanes');
  const env = { PATH: [join(prefix, 'bin'), process.env.PATH].join(delimiter), HOME: home, TMPDIR: home };
  const printed = execFileSync(lanes, ['--version'], { cwd: home, env, encoding: 'utf8' }).trim();
  if (printed !== version) throw new Error(`lanes --version printed "${printed}", not "${version}".`);
  const notices = join(prefix, 'lib/node_modules', name, 'dist/THIRD-PARTY-NOTICES.txt');
  if (!existsSync(notices)) throw new Error(`The installed package lacks ${notices}.`);
  run(lanes, ['demo'], { cwd: home, env: { ...env, DEMO_PACE: '0' } });
}

try {
  run('npm', ['pack', '--loglevel=warn', '--pack-destination', scratch], { cwd: root });
  check('packed', join(scratch, `${name}-${version}.tgz`));
  check('git', `git+${pathToFileURL(root.replace(/\/$/, ''))}`);
  console.log('\nBoth installs work.');
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
