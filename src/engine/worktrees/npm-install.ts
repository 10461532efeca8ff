import type { CommandOptions } from '../../pass/commands.ts';
import type { Project } from '../project.ts';

// An install that runs no script depends only on the lockfile and the manifests. The stage can keep such an install
// while those are unchanged and nothing has modified it, because a fresh clone would get the same files.

import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Worktree } from '../../git/worktree.ts';
import { listIfExists, readIfExists, treeFingerprint } from '../../support/files.ts';
import type { Workspace } from '../workspace.ts';

const PLAIN_INSTALL =
  /^npm ci( --(no-audit|no-fund|prefer-offline|offline|silent|ignore-scripts|(include|omit)=\w+))*$/;
const LIFECYCLE = /^((pre|post)?(install|prepare|dependencies)|prepublish)$/;
/** The install scripts of these packages only pick a binary for the machine. */
const SELF_CONTAINED = /(^|\/)node_modules\/(esbuild|fsevents)$/;

interface Install {
  inputs: string;
  /** The `node_modules` folders, each with its entries after the install. */
  folders: Map<string, string[]>;
  stamp: string;
}

/** Keyed by stage folder. This is kept in memory, because another process may use a different Node or npm. */
const installs = new WeakMap<Workspace, Map<string, Install>>();

export function hasInstall(ws: Workspace, { cwd }: CommandOptions): boolean {
  return installs.get(ws)?.has(cwd) ?? false;
}

/** Records an install. Call it after `setup` has created the paths in `made`. */
export async function recordInstall(
  ws: Workspace,
  options: CommandOptions,
  worktree: Worktree,
  made: readonly string[],
): Promise<void> {
  const inputs = await inputsOf(ws, options, worktree);
  if (inputs === undefined || !made.every((path) => /(^|\/)node_modules\/$/.test(path))) return;
  const paths = made.map((path) => join(options.cwd, path));
  const install = {
    inputs,
    folders: new Map(paths.map((path) => [path, listIfExists(path)])),
    stamp: treeFingerprint(paths),
  };
  installs.set(ws, (installs.get(ws) ?? new Map()).set(options.cwd, install));
}

/** Removes the caches that checks added to `node_modules`, and returns true if the rest is what `setup` would make. */
export async function tryReuseInstall(ws: Workspace, options: CommandOptions, worktree: Worktree): Promise<boolean> {
  const install = installs.get(ws)?.get(options.cwd);
  if (!install) return false;
  const untracked = await worktree.git.fields(['ls-files', '-z', '--others', '--directory']);
  if (
    install.inputs === (await inputsOf(ws, options, worktree)) &&
    untracked.every((path) => install.folders.has(join(options.cwd, path)))
  ) {
    for (const [folder, names] of install.folders) {
      const added = listIfExists(folder).filter((name) => !names.includes(name));
      for (const name of added) rmSync(join(folder, name), { recursive: true, force: true });
    }
    if (treeFingerprint([...install.folders.keys()]) === install.stamp) return true;
  }
  installs.get(ws)?.delete(options.cwd);
  return false;
}

interface Package {
  hasInstallScript?: boolean;
  resolved?: string;
  bin?: unknown;
  scripts?: object;
}

/** Returns all inputs of `setup` as one string, or undefined if they cannot be known. */
async function inputsOf(
  project: Pick<Project, 'repo' | 'settings'>,
  { cwd, env }: CommandOptions,
  { git }: Worktree,
): Promise<string | undefined> {
  const [command = '', ...more] = project.settings.setup?.run ?? [];
  if (!PLAIN_INSTALL.test(command) || more.length > 0) return undefined;
  const read = (...name: string[]): string | undefined => readIfExists(join(cwd, ...name));
  const lockfile = read('npm-shrinkwrap.json') ?? read('package-lock.json') ?? '';
  const runsScripts = !command.includes('--ignore-scripts');
  try {
    for (const [path, locked] of Object.entries(
      (JSON.parse(lockfile) as { packages: Record<string, Package> }).packages,
    )) {
      if (path.startsWith('..') || locked.resolved?.startsWith('file:')) return undefined;
      if (path.includes('node_modules/')) {
        if (runsScripts && locked.hasInstallScript && !SELF_CONTAINED.test(path)) return undefined;
        continue;
      }
      // This is the project or one of its workspaces. npm links a workspace's `bin` only if the file exists.
      const { scripts = {}, bin } = JSON.parse(read(path, 'package.json') ?? '') as Package;
      const builds =
        Object.keys(scripts).some((name) => LIFECYCLE.test(name)) || existsSync(join(cwd, path, 'binding.gyp'));
      if ((runsScripts && builds) || (path && bin)) return undefined;
    }
  } catch {
    // npm will report what is wrong with the file.
    return undefined;
  }
  // Every manifest counts, because a workspace that is missing from the lockfile makes the install fail.
  const manifests = await git.output(['ls-files', '--stage', '--', ':(glob)**/package.json']);
  // An untracked `.npmrc` may be copied from the checkout later.
  const npmrc = read('.npmrc') ?? readIfExists(join(project.repo.checkout, '.npmrc'));
  const variables = Object.entries({ ...process.env, ...env }).filter(([name]) =>
    /^(npm_config_|NODE_|PATH$)/i.test(name),
  );
  return JSON.stringify([command, lockfile, manifests, npmrc, variables]);
}
