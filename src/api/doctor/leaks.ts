import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import {
  checkoutPathsIn,
  innerPath,
  isAmong,
  isTracked,
  type Layout,
  listCheckout,
  readLink,
  trackedInCheckout,
} from '../../engine/environment/checkout-paths.ts';
import {
  BUILD_FOLDERS,
  containsHome,
  isMadeBySetup,
  sharedBuildFolders,
  untrackedPrograms,
  variablesIntoCheckout,
} from '../../engine/environment/redirect.ts';
import { activeVirtualenv, editableFiles } from '../../engine/environment/virtualenv.ts';
import { worktreesDir } from '../../engine/project.ts';
import { externalPathsOf, linkFor } from '../../engine/worktrees/external-paths.ts';
import { includedFilesQuery, linkTarget, readScript } from '../../engine/worktrees/included-files.ts';
import { portableEnvironment, type Variables } from '../../exec/environment.ts';
import { isWithin, realPath } from '../../support/files.ts';
import { formatList, oneLine } from '../../support/text.ts';
import type { Verdict } from './doctor.ts';
import { ok, warning } from './doctor.ts';

const HOLDS_PATHS = /(^|\/)(\.env[^/]*|CMakeCache\.txt)$/;

/** Finds paths that lead a lane into the checkout, or to folders that other lanes use, and cannot be redirected. */
export function findLeaks(layout: Layout): Verdict[] {
  const shell = portableEnvironment();
  const query = includedFilesQuery(layout.repo);
  const included = query ? listCheckout(layout.repo, ...query) : [];
  return [
    ...inVariables(layout, shell, included),
    ...(containsHome(layout, shell)
      ? []
      : [...inSettings(layout), ...inInstallations(layout, shell), ...inFiles(layout, included)]),
    ...inLayout(layout, shell),
  ];
}

/** Says which of the shell's variables have another value in a lane. */
export function describeRedirects(layout: Layout): Verdict[] {
  const shell = portableEnvironment();
  const names = [
    ...[...variablesIntoCheckout(layout, shell), ...sharedBuildFolders(shell, join(worktreesDir(layout), 'lane'))].map(
      ([name]) => name,
    ),
    ...['VIRTUAL_ENV', 'COMPOSE_PROJECT_NAME'].filter((name) => shell[name]),
  ].filter((name) => !(name in layout.settings.env));
  return names.length > 0 ? [ok(`Each lane gets its own ${[...new Set(names)].sort().join(', ')}.`)] : [];
}

function report(names: readonly string[], what: string, fix: string): Verdict[] {
  return names.length > 0 ? [warning(`${what}: ${formatList([...new Set(names)])}.`, fix)] : [];
}

/** Reports only the names of variables, because a value may contain a secret. */
function inVariables(layout: Layout, shell: Variables, included: string[]): Verdict[] {
  const { repo, settings } = layout;
  const venv = activeVirtualenv(shell);
  const isHandled = (inner: string): boolean =>
    isAmong(included, inner) ||
    (venv !== undefined && [inner, dirname(inner)].includes(innerPath(layout, venv) ?? '/')) ||
    isMadeBySetup(layout, inner);
  const leads = variablesIntoCheckout(layout, shell)
    .filter(([name]) => !(name in settings.env))
    .map(([name, paths]) => ({ name, paths: paths.filter((inner) => !isHandled(inner)) }));
  const programs = (leads.find(({ name }) => name === 'PATH')?.paths ?? [])
    .flatMap((inner) => untrackedPrograms(layout, inner))
    .filter((path) => basename(path) !== 'lanes');
  const untracked = leads.filter(({ name, paths }) => name !== 'PATH' && paths.some((path) => !isTracked(repo, path)));
  return [
    ...report(
      programs,
      'PATH leads to untracked programs in your checkout, which a lane runs unless it has its own',
      'Have `setup` make them, or name them in .worktreeinclude. To keep it so, set `env: { PATH: $PATH }` in lanes.yaml.',
    ),
    ...report(
      untracked.map(({ name }) => name),
      'These variables lead to untracked paths in your checkout, which a lane uses unless it has its own',
      'Name the paths in .worktreeinclude, or set the variables under `env` in lanes.yaml, using $LANES_WORKTREE.',
    ),
  ];
}

/** Values in lanes.yaml are never redirected. `NAME: $NAME` is deliberate, so it gets no warning. */
function inSettings(layout: Layout): Verdict[] {
  const { env, setup } = layout.settings;
  const isShared = ([name, value]: [string, string]): boolean =>
    checkoutPathsIn(layout, value).length > 0 ||
    (BUILD_FOLDERS.includes(name) && /^(\/|\.\.\/)/.test(value) && !/\$\{?LANES_/.test(value));
  const linksBack = (line: string): boolean => /\bln +-\w*s/.test(line) && checkoutPathsIn(layout, line).length > 0;
  return [
    ...report(
      Object.entries(env)
        .filter(isShared)
        .map(([name]) => name),
      '`env` in lanes.yaml leads every lane to your checkout, or to one build folder',
      'Start each of those paths with $LANES_WORKTREE.',
    ),
    ...report(
      (setup?.run ?? [])
        .flatMap((command) => command.split('\n'))
        .filter(linksBack)
        .map((line) => `\`${oneLine(line, 80)}\``),
      '`setup` links every lane to your checkout',
      'Name those files in .worktreeinclude, so that each lane gets a copy.',
    ),
  ];
}

/** Finds links into the checkout that `pip install -e`, `npm link` and similar commands have created elsewhere. */
function inInstallations(layout: Layout, shell: Variables): Verdict[] {
  const { PATH = '', HOME = '/', CONDA_PREFIX = [] } = shell;
  const folders = PATH.split(delimiter).filter((path) => isAbsolute(path) && innerPath(layout, path) === undefined);
  const venv = activeVirtualenv(shell);
  const leadsBack = (prefix: string) => (file: string) =>
    checkoutPathsIn(layout, readScript(file) ?? '').some((inner) =>
      // In the active environment, tracked paths are redirected.
      prefix === venv
        ? !isTracked(layout.repo, inner) && !isWithin(venv, join(layout.repo.checkout, inner))
        : isTracked(layout.repo, inner),
    );
  const prefixes = new Set(venv ? [venv] : [...folders.map(dirname), join(HOME, '.local'), CONDA_PREFIX].flat());
  const editable = [...prefixes].flatMap((prefix) =>
    unlessUnreadable(() => editableFiles(prefix)).filter(leadsBack(prefix)),
  );
  const linked = [...new Set(folders.flatMap((folder) => realPath(folder) ?? []))]
    .flatMap((folder) =>
      unlessUnreadable(() => readdirSync(folder, { withFileTypes: true })).flatMap((entry) =>
        entry.isSymbolicLink() && entry.name !== 'lanes' ? join(folder, entry.name) : [],
      ),
    )
    .filter((link) => innerPath(layout, link) !== undefined);
  return [
    ...report(
      editable,
      "An editable install makes Python import your checkout's code in place of a lane's",
      'Have `setup` install the project in a virtual environment, and run the checks with that.',
    ),
    ...report(
      'PATH' in layout.settings.env ? [] : linked,
      "These programs on PATH are links into your checkout, so they run its code in place of a lane's",
      "Call them by their paths in the repository, or put the lane's first: `env: { PATH: $LANES_WORKTREE/bin:$PATH }`.",
    ),
  ];
}

function inFiles(layout: Layout, included: string[]): Verdict[] {
  const { repo } = layout;
  const full = (path: string): string => join(repo.checkout, path);
  const isAbsoluteLinkBack = (path: string): boolean => {
    const target = readLink(full(path)) ?? '';
    return isAbsolute(target) && innerPath(layout, target) !== undefined;
  };
  const isLinkToOuterFolder = (path: string): boolean =>
    // A package that is linked in from elsewhere is only read.
    !path.includes('node_modules/') &&
    readLink(full(path)) !== undefined &&
    existsSync(full(path)) &&
    statSync(full(path)).isDirectory() &&
    innerPath(layout, linkTarget(full(path))) === undefined;
  return [
    ...report(
      trackedInCheckout(repo).links.filter(isAbsoluteLinkBack),
      'These tracked links lead from every lane to your checkout',
      'Make them relative, and commit that.',
    ),
    ...report(
      included.filter(isLinkToOuterFolder),
      '.worktreeinclude names links to folders that all lanes then share',
      'If commands write there, take them out of .worktreeinclude, and have `setup` make the folders.',
    ),
    ...report(
      included.filter((path) => HOLDS_PATHS.test(path) && checkoutPathsIn(layout, readScript(full(path)) ?? '').length),
      '.worktreeinclude names files that hold paths into your checkout',
      'Make those paths relative, or have `setup` write the files.',
    ),
  ];
}

function inLayout(layout: Layout, shell: Variables): Verdict[] {
  const { repo } = layout;
  const dir = worktreesDir(layout);
  const isInside = isWithin(repo.checkout, realPath(dir) ?? dir) && repo.checkout !== repo.commonDir;
  const unreachable = externalPathsOf(repo).filter((external) => {
    const own = realPath(join(repo.checkout, external.path));
    const works = realPath(join(dir, 'lane', external.path)) === own && !isWithin(repo.checkout, own ?? '/');
    return !works && !linkFor(repo, dir, external);
  });
  return [
    ...report(
      isInside && dir !== repo.checkout && !containsHome(layout, shell) ? [dir] : [],
      "worktrees.dir is inside your checkout, so tools that search upwards find the checkout's node_modules and settings",
      'Remove `worktrees.dir` from lanes.yaml, or name a folder outside the checkout.',
    ),
    ...report(
      unreachable.map(({ file, path }) => `${path} (in ${file})`),
      'These relative paths leave the repository, and do not work from a lane',
      `Link each so that it is found from a folder in ${dir}, or set \`worktrees.dir: ..\` in lanes.yaml. One that comes back into the repository should stay inside it.`,
    ),
  ];
}

function unlessUnreadable<T>(list: () => T[]): T[] {
  try {
    return list();
  } catch {
    return [];
  }
}
