import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { SETTINGS_FILE } from '../domain/settings.ts';
import { childEnvironment } from '../exec/environment.ts';
import { LanesError } from '../support/errors.ts';
import { readIfExists } from '../support/files.ts';
import { gitError } from './git.ts';

/** This file is in the git folder of each worktree that Laneway made. It holds the path of the user's checkout. */
export const OWN_WORKTREE_MARK = 'laneway';

export interface Repository {
  /** Git's folder that all worktrees share. */
  commonDir: string;
  boardDir: string;
  /** The user's own working copy, where the settings are read. It is never a lane. */
  checkout: string;
  /** The lane in which the command was started, or null outside a lane. */
  insideLane: string | null;
  defaultWorktreesDir: string;
}

interface SyncResult {
  ok: boolean;
  code: number;
  lines: string[];
  stderr: string;
}

/** Runs a quick git command and waits for it. The caller must check the exit code, or else use `gitLinesSync`. */
export function gitSync(cwd: string, ...args: string[]): SyncResult {
  // The repository has been found by now, so the attacks that these settings guard against do not apply.
  return spawnGit(cwd, args, ['-c', 'safe.bareRepository=all', '-c', `safe.directory=${cwd}`]);
}

/** Returns the lines of stdout, and throws when git fails. */
export function gitLinesSync(cwd: string, ...args: string[]): string[] {
  const { ok, code, lines, stderr } = gitSync(cwd, ...args);
  if (!ok) throw gitError(cwd, args, stderr || `exit code ${code}`);
  return lines;
}

/** Returns the object id that a revision names, or undefined when the repository has none by that name. */
export function resolveSync(cwd: string, revision: string): string | undefined {
  const { code, lines, stderr } = gitSync(cwd, 'rev-parse', '--verify', '--quiet', revision);
  if (code > 1) throw gitError(cwd, ['rev-parse'], stderr);
  return code === 0 ? lines[0] : undefined;
}

function spawnGit(cwd: string, args: string[], settings: string[] = []): SyncResult {
  // `detached` keeps Ctrl-C from killing git before it answers. Node honours it here, although its types omit it.
  const options = { cwd, env: childEnvironment({ LC_ALL: 'C' }), maxBuffer: 2 ** 29, detached: true };
  const { error, status, signal, stdout, stderr } = spawnSync('git', [...settings, ...args], {
    ...options,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  if (error) {
    throw new LanesError('git-missing', { cause: error.message });
  }
  if (status === null) throw gitError(cwd, args, `it was killed by ${signal}`);
  return { ok: status === 0, code: status, lines: stdout.split('\n'), stderr: stderr.trim() };
}

/** Returns the git folder of the user's checkout. */
export function checkoutGitDir({ checkout, commonDir }: Repository): string {
  return linkedGitDir(checkout) ?? commonDir;
}

/** Returns the git folder that a worktree's `.git` file names. */
export function linkedGitDir(path: string): string | undefined {
  const link = readIfExists(join(path, '.git'))?.match(/^gitdir: (.*)/)?.[1];
  return link && resolve(path, link);
}

export function findRepository(cwd: string): Repository {
  const locate = (from: string): SyncResult =>
    spawnGit(from, ['rev-parse', '--git-common-dir', '--absolute-git-dir', '--show-toplevel']);
  let from = cwd;
  let found = locate(from);
  const namedGitDir = process.env.GIT_DIR && resolve(process.env.GIT_DIR);
  if (!found.lines[1] && namedGitDir && existsSync(namedGitDir)) {
    from = namedGitDir;
    found = locate(from);
  }
  const [common, gitDir, top] = found.lines;
  if (!common || !gitDir) {
    const isOutside = found.stderr.includes('not a git repository');
    throw isOutside
      ? new LanesError('no-repository', { cwd })
      : new LanesError('repository-unreadable', { output: found.stderr });
  }
  const commonDir = realpathSync(resolve(realpathSync(from), common));
  const main = basename(commonDir) === '.git' ? dirname(commonDir) : null;
  const mark = readIfExists(join(gitDir, OWN_WORKTREE_MARK));
  const own = mark ?? top;
  let checkout = own && existsSync(own) ? own : (main ?? firstCheckout(commonDir));
  // Settings that are not committed exist only in the main checkout.
  if (main && !existsSync(join(checkout, SETTINGS_FILE)) && existsSync(join(main, SETTINGS_FILE))) checkout = main;
  const home = main ?? checkout;
  return {
    commonDir,
    boardDir: join(commonDir, 'lanes'),
    checkout,
    insideLane: mark !== undefined && top ? top : null,
    defaultWorktreesDir: join(dirname(home), `${basename(home).replace(/\.git$/, '')}.lanes`),
  };
}

/** For a bare repository, returns the first worktree on one of the user's branches, or else the repository itself. */
function firstCheckout(commonDir: string): string {
  const entries = gitLinesSync(commonDir, 'worktree', 'list', '--porcelain').join('\n').split('\n\n');
  const own = entries.find((entry) => /^branch refs\/heads\/(?!lanes[/-])/m.test(entry) && !/^prunable/m.test(entry));
  return own?.match(/^worktree (.*)/)?.[1] ?? commonDir;
}
