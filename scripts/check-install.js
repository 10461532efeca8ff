// Installs Laneway as users do, from the packed file and from a git URL, and runs the demo from each.
// It also compiles and runs the manual's example of the API, in a project that depends on the packed file.
// The git URL gives the last commit, without changes that are not committed.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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

function checkExample(source) {
  console.log(`\nUsing the API of ${source}`);
  const project = join(scratch, 'project');
  mkdirSync(project);
  const [, example] = /^```ts\n(.*?)^```/ms.exec(readFileSync(join(root, 'docs/reference/api.md'), 'utf8'));
  // With no `types`, the package's own must do without those of Node.
  const compilerOptions = { strict: true, skipLibCheck: false, module: 'nodenext', target: 'es2022', types: [] };
  const files = {
    'package.json': JSON.stringify({ type: 'module' }),
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    '.gitignore': 'node_modules\n',
    'example.ts': example,
  };
  for (const [file, text] of Object.entries(files)) writeFileSync(join(project, file), text);
  run('npm', ['install', '--no-audit', '--no-fund', source], { cwd: project });
  run(process.execPath, [join(root, 'node_modules/typescript/bin/tsc')], { cwd: project });

  const options = { cwd: project, env: { PATH: process.env.PATH, HOME: scratch } };
  const commands = [
    'init -q',
    'config user.name Test',
    'config user.email test@example.com',
    'add .',
    'commit -qm Start',
  ];
  for (const command of commands) run('git', command.split(' '), options);
  const printed = execFileSync(process.execPath, ['example.js'], { ...options, encoding: 'utf8', timeout: 600_000 });
  if (printed !== 'ignore-logs: landed\npin-node: landed\n') throw new Error(`The example printed "${printed}".`);
  run('npx', ['--no', 'lanes', 'wait'], options);
}

try {
  run('npm', ['pack', '--loglevel=warn', '--pack-destination', scratch], { cwd: root });
  const packed = join(scratch, `${name}-${version}.tgz`);
  check('packed', packed);
  checkExample(packed);
  check('git', `git+${pathToFileURL(root.replace(/\/$/, ''))}`);
  console.log('\nBoth installs and the example work.');
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
