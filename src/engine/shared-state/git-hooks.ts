import { accessSync, constants, existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { settingIn } from '../../git/config.ts';
import type { Workspace } from '../workspace.ts';

export interface GitHooks {
  /** This is resolved in the user's checkout, so that a lane cannot turn hooks off and ignored hooks are found. */
  hooksDir: string;
  /** A relative `core.hooksPath` that the checkout lacks. */
  missingHooksPath: string | null;
  hasHooks: boolean;
}

/** Finds the user's git hooks, and checks whether any of these events has one. */
export function findGitHooks(
  { gitSettings: { config, hooksCopy }, repo }: Workspace,
  events: readonly string[],
): GitHooks {
  const hooksPath = settingIn(config, 'core.hookspath')?.replace(/^~(?=\/|$)/, homedir);
  const hooksDir = hooksCopy ?? (hooksPath ? resolve(repo.checkout, hooksPath) : join(repo.commonDir, 'hooks'));
  return {
    hooksDir,
    missingHooksPath: hooksPath && !isAbsolute(hooksPath) && !existsSync(hooksDir) ? hooksPath : null,
    hasHooks:
      events.some((name) => isExecutable(join(hooksDir, name))) ||
      // From git 2.54 a hook need not be a file.
      config.some(({ key, value }) => /^hook\..+\.event$/.test(key) && events.includes(value)),
  };
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
