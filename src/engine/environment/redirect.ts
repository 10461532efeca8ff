import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import type { Variables } from '../../exec/environment.ts';
import { findProgram } from '../../exec/find-program.ts';
import { isWithin, listIfExists } from '../../support/files.ts';
import { readScript } from '../worktrees/included-files.ts';
import { checkoutPathsIn, innerPath, isTracked, type Layout, mapCheckoutPaths, pathIn } from './checkout-paths.ts';
import { activeVirtualenv, isVirtualenv, makeOverlay } from './virtualenv.ts';

/** Variables that belong to the user, the shell, git or an agent, and not to the project. */
const PERSONAL =
  /^(HOME|SHELL|TMPDIR|CDPATH|HISTFILE|CODEX_HOME|.*(PWD|CWD)|(LANES|GIT|XDG|SSH|DIRENV|VSCODE|CLAUDE|GEMINI|OPENCODE|PI|npm|)_.*)$/;

/** Lists of folders that are searched for libraries. */
const LIBRARY_PATH =
  /^((PYTHON|MYPY|NODE_|CLASS|GEM_|C|C_INCLUDE_|CPLUS_INCLUDE_|PKG_CONFIG_|CMAKE_PREFIX_|\w*LIBRARY_)PATH|RUBYLIB|PERL5LIB)$/;

/** `npx` and `npm run` put `node_modules/.bin` on PATH, and `setup` is expected to create it. */
export const isMadeBySetup = ({ settings }: Layout, inner: string): boolean =>
  settings.setup !== undefined && inner.endsWith('node_modules/.bin');

/** If the checkout contains the home folder, nearly every path would appear to belong to the project. */
export function containsHome({ repo }: Layout, { HOME }: Variables): boolean {
  return HOME !== undefined && isWithin(repo.checkout, HOME);
}

/** Returns the variables that contain checkout paths, with those paths. Build folders are handled separately. */
export function variablesIntoCheckout(layout: Layout, shell: Variables): [name: string, inner: string[]][] {
  if (containsHome(layout, shell)) return [];
  return Object.entries(shell).flatMap(([name, value = '']) => {
    const paths = PERSONAL.test(name) || BUILD_FOLDERS.includes(name) ? [] : checkoutPathsIn(layout, value);
    return paths.length > 0 ? [[name, paths]] : [];
  });
}

/** Returns the untracked programs in a folder of the checkout. */
export function untrackedPrograms({ repo }: Layout, inner: string): string[] {
  const paths = listIfExists(join(repo.checkout, inner)).map((name) => join(inner, name));
  const programs = paths.filter((path) => findProgram(join(repo.checkout, path)));
  return isTracked(repo, inner) ? programs.filter((path) => !isTracked(repo, path)) : programs;
}

/** Returns the overrides that point a shell's variables at `worktree`, or at `own`, the worktree's private folder. */
export function redirects(layout: Layout, shell: Variables, worktree: string, own: string): Variables {
  const { repo } = layout;
  const isInLane = (inner: string): boolean => existsSync(join(worktree, inner));
  const redirect = (text: string): string =>
    mapCheckoutPaths(layout, text, (inner, written) =>
      isInLane(inner) || isTracked(repo, inner) ? pathIn(worktree, inner, written) : written,
    );
  // The lane's folder comes first even if it does not exist yet, because the command may create it. The checkout's
  // folder follows only if it has something that the lane lacks, such as an installed toolchain.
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
    const inner = containsHome(layout, shell) ? undefined : innerPath(layout, path);
    return inner === undefined ? undefined : join(worktree, inner);
  };
  for (const [name, folder] of sharedBuildFolders(shell, worktree))
    changed[name] = inProject(folder) ?? join(own, name);

  const venv = activeVirtualenv(shell);
  if (venv && !isWithin(worktree, venv) && !isVirtualenv(inProject(venv) ?? '')) {
    const overlay = join(own, `venv-${digest(venv)}`);
    makeOverlay(venv, overlay, containsHome(layout, shell) ? (text) => text : redirect);
    const folders = (changed.PATH ?? shell.PATH)?.split(delimiter);
    changed.PATH = folders
      ?.map((path) => (resolve(path) === join(venv, 'bin') ? join(overlay, 'bin') : path))
      .join(delimiter);
    if (shell.VIRTUAL_ENV) changed.VIRTUAL_ENV = overlay;
  }
  // The shell's project name belongs to the user's containers, and the folder name alone repeats across repositories.
  const project = [shell.COMPOSE_PROJECT_NAME, basename(worktree), digest(dirname(worktree))];
  changed.COMPOSE_PROJECT_NAME = project.filter(Boolean).join('-');
  return changed;
}

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8);

/** These variables name build folders for one copy of the sources. Content-addressed caches are safe to share. */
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

/** Returns the build folders that are outside a worktree, each with the variable that can move it. */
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

/** Cargo reads a setting from the nearest `.cargo` folder that has it, and finally from its home folder. */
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
