import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listIfThere } from '../support/files.ts';
import { type ConfigEntry, configText } from './config.ts';
import type { Repository } from './repository.ts';
import { type PinnedName, type Source, type Value, writeFileValue } from './shared-files.ts';

/** Git may make these later, and they must then be made in the real folder. */
const SHARED_FOLDERS = ['worktrees', 'lfs'];

/**
 * Makes a stand-in for git's shared folder, with the given config and files, and links to the rest. No setting can
 * override `info/exclude` or unset a key, but `GIT_COMMON_DIR` can name this in their place.
 */
export function pinnedDir(
  { commonDir, boardDir }: Repository,
  settings: readonly ConfigEntry[],
  files: Partial<Record<PinnedName, Value | null>>,
): { dir: string; config: ConfigEntry[] } {
  const names = [...new Set([...listIfThere(commonDir), ...SHARED_FOLDERS])].filter(
    (name) => !['config', 'info', basename(boardDir)].includes(name) && /^(HEAD|[a-z-]+)$/.test(name),
  );
  const dir = join(boardDir, 'pinned', digestOf([commonDir, names, settings, files]));
  const keys = Object.keys(files).filter((name) => name.startsWith('core.'));
  const config = [...settings, ...keys.map((key) => ({ scope: 'local', file: '', key, value: join(dir, key) }))];
  makeOnce(dir, (draft) => {
    for (const name of SHARED_FOLDERS) mkdirSync(join(commonDir, name), { recursive: true });
    for (const name of names) symlinkSync(join(commonDir, name), join(draft, name));
    writeFileSync(join(draft, 'config'), configText(config));
    writeFileSync(join(draft, 'global'), configText(config.filter(({ scope }) => /system|global/.test(scope))));
    for (const [name, value] of Object.entries(files)) writeFileValue(join(draft, name), value);
  });
  return { dir, config };
}

/** Copies the hooks to a folder beside git's own hooks folder, because a hook may find files relative to itself. */
export function pinnedHooks({ commonDir }: Repository, hooks: Source['items']): string {
  const dir = join(commonDir, `lanes-hooks.${digestOf(hooks)}`);
  makeOnce(dir, (draft) => {
    for (const [name, value] of Object.entries(hooks)) writeFileValue(join(draft, name), value);
  });
  return dir;
}

const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);

function makeOnce(dir: string, fill: (draft: string) => void): void {
  if (existsSync(dir)) return;
  mkdirSync(dirname(dir), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(`${dir}-`);
  fill(draft);
  try {
    renameSync(draft, dir);
  } catch (error) {
    // Another process may have been quicker.
    rmSync(draft, { recursive: true });
    if (!existsSync(dir)) throw error;
  }
}

/** Returns the variables that make git read the pinned copy of the global and system config. */
export function pinnedGlobalConfig(dir: string): Record<string, string> {
  return { GIT_CONFIG_GLOBAL: join(dir, 'global'), GIT_CONFIG_NOSYSTEM: '1' };
}
