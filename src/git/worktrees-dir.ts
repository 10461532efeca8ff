import { accessSync, constants, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, LanesError } from '../support/errors.ts';
import type { Repository } from './repository.ts';
import { TRASH_PREFIX } from './trash.ts';

const IGNORED = ['.gitignore', 'lane-*', 'stage-*', `${TRASH_PREFIX}*`];

/** Checks that worktrees can be made in `dir`, and changes nothing. */
export function requireWorktreesDir(repo: Repository, dir: string): void {
  const refusal = (why: string): LanesError =>
    new LanesError(`Worktrees cannot be made in ${dir}: ${why}.`, {
      fix: 'Set `worktrees.dir` in lanes.yaml to a folder that you may write to.',
    });
  const nearest = withParents(dir).find((path) => existsSync(path)) ?? dir;
  if (!statSync(nearest).isDirectory()) throw refusal(`${nearest} is not a folder`);
  if (nearest === dir && realpathSync(dir) === repo.checkout) throw refusal('it is your checkout');
  try {
    accessSync(nearest, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw refusal(`${nearest} is not writable (${codeOf(error)})`);
  }
}

/** Makes the folder and returns its real path, by which git records worktrees. */
export function prepareWorktreesDir(repo: Repository, dir: string): string {
  requireWorktreesDir(repo, dir);
  mkdirSync(dir, { recursive: true });
  const real = realpathSync(dir);
  const ignoreFile = join(real, '.gitignore');
  // If the folder is inside a working copy, such as a superproject, the lanes would show in its `git status`.
  if (!existsSync(ignoreFile) && withParents(dirname(real)).some((path) => existsSync(join(path, '.git')))) {
    writeFileSync(ignoreFile, IGNORED.map((name) => `/${name}\n`).join(''));
  }
  return real;
}

function withParents(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...withParents(dirname(path))];
}
