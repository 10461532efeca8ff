import { accessSync, constants, existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { settingIn } from '../../git/config.ts';
import type { Workspace } from '../workspace.ts';

export interface GitHooks {
  /** In the user's checkout, so that a lane cannot switch hooks off, and ignored ones are found. */
  hooksDir: string;
  /** A relative `core.hooksPath` that the checkout lacks. */
  missingHooksPath: string | null;
  hasHooks: boolean;
}

/** Where the user's git hooks are, and whether there is one for any of these events. */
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
