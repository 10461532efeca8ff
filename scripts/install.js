// Installs the dependencies when they are missing, so that `npm start` and `npm test` work on a fresh clone.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const { dependencies, devDependencies } = JSON.parse(readFileSync(new URL('package.json', root), 'utf8'));
const installed = (name) => existsSync(new URL(`node_modules/${name}/package.json`, root));

if (!Object.keys({ ...dependencies, ...devDependencies }).every(installed)) {
  // `npm install -g <git url>` runs this with its own "global" setting still in the environment.
  const local = ['--global=false', '--location=project', '--dry-run=false'];
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts', ...local], { cwd: root, stdio: ['ignore', 2, 2] });
}
