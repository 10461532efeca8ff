import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Variables } from '../../exec/environment.ts';
import { isWithin } from './checkout-paths.ts';
import { readScript } from './included-files.ts';

/** Each names a folder for what is built from one copy of the sources. Caches that go by content are safe to share. */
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

/** The build folders that lie outside a worktree, by the variable that can move each. */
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

/** Cargo takes it from the nearest `.cargo` folder that has it, and lastly from its home. */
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
