import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import type { Variables } from '../../exec/environment.ts';
import { findProgram } from '../../exec/find-program.ts';
import { listIfExists } from '../../support/files.ts';
import { readScript } from '../worktrees/included-files.ts';
import {
  checkoutPathsIn,
  innerPath,
  isTracked,
  isWithin,
  type Layout,
  mapCheckoutPaths,
  pathIn,
} from './checkout-paths.ts';
import { activeVirtualenv, isVirtualenv, makeOverlay } from './virtualenv.ts';

/** Where the user, the shell, git or an agent keeps its own things, as opposed to the project's. */
const PERSONAL =
  /^(HOME|SHELL|TMPDIR|CDPATH|HISTFILE|CODEX_HOME|.*(PWD|CWD)|(LANES|GIT|XDG|SSH|DIRENV|VSCODE|CLAUDE|GEMINI|OPENCODE|PI|npm|)_.*)$/;

/** Lists of folders that are searched for libraries. */
const LIBRARY_PATH =
  /^((PYTHON|MYPY|NODE_|CLASS|GEM_|C|C_INCLUDE_|CPLUS_INCLUDE_|PKG_CONFIG_|CMAKE_PREFIX_|\w*LIBRARY_)PATH|RUBYLIB|PERL5LIB)$/;

/** `npx` and `npm run` put such folders on PATH, and `setup` is there to make them. */
export const isMadeBySetup = ({ settings }: Layout, inner: string): boolean =>
  settings.setup !== undefined && inner.endsWith('node_modules/.bin');

/** In a checkout that holds the home folder, nearly every path would seem to be the project's. */
export function holdsHome({ repo }: Layout, { HOME }: Variables): boolean {
  return HOME !== undefined && isWithin(repo.checkout, HOME);
}

/** The variables that hold paths into the checkout, with those paths. Build folders are dealt with apart. */
export function variablesIntoCheckout(layout: Layout, shell: Variables): [name: string, inner: string[]][] {
  if (holdsHome(layout, shell)) return [];
  return Object.entries(shell).flatMap(([name, value = '']) => {
    const paths = PERSONAL.test(name) || BUILD_FOLDERS.includes(name) ? [] : checkoutPathsIn(layout, value);
    return paths.length > 0 ? [[name, paths]] : [];
  });
}

/** The programs in a folder of the checkout that git does not track. */
export function untrackedPrograms({ repo }: Layout, inner: string): string[] {
  const paths = listIfExists(join(repo.checkout, inner)).map((name) => join(inner, name));
  const programs = paths.filter((path) => findProgram(join(repo.checkout, path)));
  return isTracked(repo, inner) ? programs.filter((path) => !isTracked(repo, path)) : programs;
}

/** What to change in a shell's variables so that they lead to `worktree`, or to `own`, a folder that only it uses. */
export function redirects(layout: Layout, shell: Variables, worktree: string, own: string): Variables {
  const { repo } = layout;
  const isInLane = (inner: string): boolean => existsSync(join(worktree, inner));
  const redirect = (text: string): string =>
    mapCheckoutPaths(layout, text, (inner, written) =>
      isInLane(inner) || isTracked(repo, inner) ? pathIn(worktree, inner, written) : written,
    );
  // The lane's folder comes first even before it exists, since the command itself may make it. The checkout's stays
  // behind it only for what the lane lacks, such as a toolchain that is installed there.
  const laneFirst = (list: string, isLacking: (inner: string) => boolean): string =>
    mapCheckoutPaths(layout, list, (inner, written) =>
      [join(worktree, inner), ...(isLacking(inner) ? [written] : [])].join(delimiter),
    );
  const lacksPrograms = (inner: string): boolean =>
    !isMadeBySetup(layout, inner) &&
    (!isInLane(inner) || isTracked(repo, inner)) &&
    untrackedPrograms(layout, inner).length > 0;
  const lacksFolder = (inner: string): boolean => !isInLane(inner) && !isTracked(repo, inner);

  const changed: Variables = {};
  for (const [name] of variablesIntoCheckout(layout, shell)) {
    const value = shell[name] ?? '';
    if (name === 'PATH') changed[name] = laneFirst(value, lacksPrograms);
    else changed[name] = LIBRARY_PATH.test(name) ? laneFirst(value, lacksFolder) : redirect(value);
  }
  const inProject = (path: string): string | undefined => {
    const inner = holdsHome(layout, shell) ? undefined : innerPath(layout, path);
    return inner === undefined ? undefined : join(worktree, inner);
  };
  for (const [name, folder] of sharedBuildFolders(shell, worktree))
    changed[name] = inProject(folder) ?? join(own, name);

  const venv = activeVirtualenv(shell);
  if (venv && !isWithin(worktree, venv) && !isVirtualenv(inProject(venv) ?? '')) {
    const overlay = join(own, `venv-${digest(venv)}`);
    makeOverlay(venv, overlay, holdsHome(layout, shell) ? (text) => text : redirect);
    const folders = (changed.PATH ?? shell.PATH)?.split(delimiter);
    changed.PATH = folders
      ?.map((path) => (resolve(path) === join(venv, 'bin') ? join(overlay, 'bin') : path))
      .join(delimiter);
    if (shell.VIRTUAL_ENV) changed.VIRTUAL_ENV = overlay;
  }
  // The shell's name is that of the user's own containers. The folder's alone is shared by the lanes of every repository.
  const project = [shell.COMPOSE_PROJECT_NAME, basename(worktree), digest(dirname(worktree))];
  changed.COMPOSE_PROJECT_NAME = project.filter(Boolean).join('-');
  return changed;
}

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8);

/** Each names a folder for what is built from one copy of the sources. Caches that go by content are safe to share. */
export const BUILD_FOLDERS = [
  'CARGO_TARGET_DIR',
  'CARGO_BUILD_TARGET_DIR',
  'CARGO_BUILD_BUILD_DIR',
  'CARGO_LLVM_COV_TARGET_DIR',
  'DUNE_BUILD_DIR',
  'MIX_BUILD_PATH',
  'MIX_BUILD_ROOT',
  'MIX_DEPS_PATH',
  'MYPY_CACHE_DIR',
  'TF_DATA_DIR',
  'TOX_WORK_DIR',
  'UV_PROJECT_ENVIRONMENT',
];

/** The build folders that lie outside a worktree, by the variable that can move each. */
export function sharedBuildFolders(shell: Variables, worktree: string): [name: string, folder: string][] {
  const configured: Variables = {
    CARGO_BUILD_TARGET_DIR: cargoSetting('target-dir', shell, worktree),
    CARGO_BUILD_BUILD_DIR: cargoSetting('build-dir', shell, worktree),
  };
  return BUILD_FOLDERS.flatMap((name) => {
    const value = shell[name] || configured[name];
    const folder = value && resolve(worktree, value);
    return folder && !isWithin(worktree, folder) ? [[name, folder]] : [];
  });
}

/** Cargo takes it from the nearest `.cargo` folder that has it, and lastly from its home. */
function cargoSetting(key: string, { CARGO_HOME, HOME = homedir() }: Variables, worktree: string): string | undefined {
  const above = worktree
    .split('/')
    .map((_, index, parts) => `${parts.slice(0, parts.length - index).join('/')}/.cargo`);
  const setting = new RegExp(`^[^#\\n]*\\b${key}\\s*=\\s*["']([^"']+)`, 'm');
  for (const folder of [...above, CARGO_HOME ?? join(HOME, '.cargo')]) {
    const value = (readScript(join(folder, 'config')) ?? readScript(join(folder, 'config.toml')))?.match(setting)?.[1];
    if (value) return resolve(dirname(folder), value);
  }
  return undefined;
}
