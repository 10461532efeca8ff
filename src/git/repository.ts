import { spawnSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { childEnvironment } from '../exec/environment.ts';
import { codeOf, LanesError } from '../support/errors.ts';
import { readIfThere } from '../support/files.ts';
import { SETTINGS_FILE } from '../support/settings-file.ts';

/** In the git folder of each worktree that Laneway made. It holds the path of the user's checkout. */
export const OWN_WORKTREE_MARK = 'laneway';

export interface Repository {
  /** Git's folder that all worktrees share. */
  commonDir: string;
  boardDir: string;
  /** The user's own working copy, where the settings are read. Never a lane. */
  checkout: string;
  /** The lane in which the command was started, if it was. */
  insideLane: string | null;
  defaultWorktreesDir: string;
}

/** Every command starts here, so this uses Node's own spawn and spares `lanes status` the time to load execa. */
export function gitSync(cwd: string, ...args: string[]): { ok: boolean; lines: string[]; stderr: string } {
  return gitSyncWith('', cwd, ...args);
}

/** As `gitSync`, with text for git's stdin. */
export function gitSyncWith(input: string, cwd: string, ...args: string[]): ReturnType<typeof gitSync> {
  // The repository has been found by now, and calls made in its git folder are not those that these settings guard against.
  return spawnGit(cwd, ['-c', 'safe.bareRepository=all', '-c', `safe.directory=${cwd}`, ...args], input);
}

function spawnGit(cwd: string, args: string[], input = ''): ReturnType<typeof gitSync> {
  const result = spawnSync('git', args, {
    cwd,
    input,
    env: childEnvironment({ LC_ALL: 'C' }),
    encoding: 'utf8',
    maxBuffer: 2 ** 29,
  });
  // Git may end before it has read its input.
  if (result.error && codeOf(result.error) !== 'EPIPE') {
    throw new LanesError(`Git could not be started: ${result.error.message}.`, {
      fix: 'Install git 2.38 or later, and check that `git --version` works.',
    });
  }
  return { ok: result.status === 0, lines: result.stdout.split('\n'), stderr: result.stderr.trim() };
}

/** The git folder of the user's checkout. */
export function checkoutGitDir({ checkout, commonDir }: Repository): string {
  return linkedGitDir(checkout) ?? commonDir;
}

/** The git folder that a worktree's `.git` file names. */
export function linkedGitDir(path: string): string | undefined {
  const link = readIfThere(join(path, '.git'))?.match(/^gitdir: (.*)/)?.[1];
  return link && resolve(path, link);
}

export function findRepository(cwd: string): Repository {
  const locate = (from: string): ReturnType<typeof gitSync> =>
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
    throw new LanesError(isOutside ? `${cwd} is not in a git repository.` : found.stderr, {
      fix: isOutside
        ? 'Go to one, pass `-C <folder>`, or make one with `git init`.'
        : 'Mend that, so that `git status` works here.',
    });
  }
  const commonDir = realpathSync(resolve(realpathSync(from), common));
  const main = basename(commonDir) === '.git' ? dirname(commonDir) : null;
  const mark = readIfThere(join(gitDir, OWN_WORKTREE_MARK));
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

/** For a bare repository: the first worktree that has a branch of the user's, or else the repository itself. */
function firstCheckout(commonDir: string): string {
  const entries = gitSync(commonDir, 'worktree', 'list', '--porcelain').lines.join('\n').split('\n\n');
  const own = entries.find((entry) => /^branch refs\/heads\/(?!lanes[/-])/m.test(entry) && !/^prunable/m.test(entry));
  return own?.match(/^worktree (.*)/)?.[1] ?? commonDir;
}
