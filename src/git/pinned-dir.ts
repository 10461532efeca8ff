import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listIfThere } from '../support/files.ts';
import { type ConfigEntry, configText } from './config.ts';
import type { Repository } from './repository.ts';
import { type Source, writeFileValue } from './shared-files.ts';

export interface PinnedFiles {
  config: readonly ConfigEntry[];
  hooks: Source['items'];
  info: Source['items'];
}

/** Git may make these later, and they must then be made in the real folder. */
const SHARED_FOLDERS = ['worktrees', 'lfs'];

/**
 * A stand-in for git's shared folder, with the given config, hooks and `info/`, and links to all the rest.
 * No setting can override `info/exclude` or take a key away, but `GIT_COMMON_DIR` can name this in their place.
 */
export function pinnedDir({ commonDir, boardDir }: Repository, files: PinnedFiles): string {
  const names = [...new Set([...listIfThere(commonDir), ...SHARED_FOLDERS])].filter(
    (name) => !(name in files) && name !== basename(boardDir) && /^(HEAD|[a-z-]+)$/.test(name),
  );
  const digest = createHash('sha256')
    .update(JSON.stringify([commonDir, names, files]))
    .digest('hex');
  const dir = join(boardDir, 'pinned', digest.slice(0, 16));
  if (existsSync(dir)) return dir;

  mkdirSync(join(boardDir, 'pinned'), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(`${dir}-`);
  for (const name of SHARED_FOLDERS) mkdirSync(join(commonDir, name), { recursive: true });
  for (const name of names) symlinkSync(join(commonDir, name), join(draft, name));
  writeFileSync(join(draft, 'config'), configText(files.config));
  writeFileSync(join(draft, 'global'), configText(files.config.filter(({ scope }) => /system|global/.test(scope))));
  for (const folder of ['hooks', 'info'] as const) {
    mkdirSync(join(draft, folder));
    for (const [name, value] of Object.entries(files[folder])) writeFileValue(join(draft, folder, name), value);
  }
  try {
    renameSync(draft, dir);
  } catch (error) {
    // Another process may have been quicker.
    rmSync(draft, { recursive: true });
    if (!existsSync(dir)) throw error;
  }
  return dir;
}

/** Has git read the pinned copy of the global and system config. */
export function pinnedGlobalConfig(dir: string): Record<string, string> {
  return { GIT_CONFIG_GLOBAL: join(dir, 'global'), GIT_CONFIG_NOSYSTEM: '1' };
}
