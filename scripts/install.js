// Installs the dependencies when they are missing, so that `npm start` and `npm test` work on a fresh clone.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = realpathSync(fileURLToPath(new URL('..', import.meta.url)));
const readJson = (file) => JSON.parse(readFileSync(join(root, file), 'utf8'));
const { name, dependencies, devDependencies } = readJson('package.json');
const installed = (dependency) => existsSync(join(root, 'node_modules', dependency, 'package.json'));

/**
 * `npm install -g <git url>` prepares a temporary clone with a second npm, which inherits "global". That one replaces
 * the folder being installed with a link to the clone, which is then deleted. Returns that folder, made real again.
 */
function undoLinkToClone() {
  const { _PACOTE_NO_PREPARE_: preparingClone, npm_config_global_prefix: prefix } = process.env;
  if (!preparingClone || !prefix) return undefined;
  const folder = join(prefix, 'lib/node_modules', name);
  if (folder === root || !existsSync(folder) || realpathSync(folder) !== root) return undefined;
  unlinkSync(folder);
  mkdirSync(folder);
  return folder;
}

/** The dependencies that the first npm had unpacked went with the folder that was replaced. */
function copyDependenciesTo(folder) {
  rmSync(join(folder, 'node_modules'), { recursive: true, force: true, maxRetries: 5 });
  for (const [path, { dev }] of Object.entries(readJson('package-lock.json').packages)) {
    if (path && !dev && existsSync(join(root, path))) cpSync(join(root, path), join(folder, path), { recursive: true });
  }
}

const globalFolder = undoLinkToClone();
if (globalFolder || !Object.keys({ ...dependencies, ...devDependencies }).every(installed)) {
  // The settings of the npm that runs this are still in the environment.
  const local = ['--global=false', '--location=project', '--dry-run=false'];
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts', ...local], { cwd: root, stdio: ['ignore', 2, 2] });
}
if (globalFolder) copyDependenciesTo(globalFolder);
