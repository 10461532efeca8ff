import { createHash } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { LanesError } from '../support/errors.ts';
import { fileFingerprint, listIfExists, tryLstat } from '../support/files.ts';
import { type ConfigEntry, configText, settingIn } from './config.ts';
import { checkoutGitDir, gitSync, type Repository } from './repository.ts';

// Git's config, hooks and `info/` are shared by all worktrees. This file reads them for comparison, and restores them.

/** A setting's values, or a file as its mode and content, or as `link` and where that leads. */
export type Value = string[];

/** One config file, one other file or one folder, with its settings or files by name. */
export interface Source {
  stamp: string;
  items: Record<string, Value>;
}

/** Null stands for a setting or a file that is not there. */
export interface SharedChange {
  source: string;
  name: string;
  was: Value | null;
  now: Value | null;
}

/** The prefix of a source whose items are files. They are the files under a folder, or one file with the name `''`. */
const FILES = 'files:';

/** Everyday git commands and editors write these settings, and none of them affects a commit. */
const ROUTINE =
  /^(branch\..*|remote\..*\.(promisor|partialclonefilter|gh-resolved)|lfs\.repositoryformatversion|lfs\..*\.(access|locksverify)|submodule\..*\.(url|active)|extensions\..*|core\.(repositoryformatversion|sparse.*)|index\.sparse|safe\.directory)$/;

export type PinnedName = 'info/exclude' | 'info/attributes' | 'core.excludesfile' | 'core.attributesfile';

export const isFileSource = (source: string): boolean => source.startsWith(FILES);
export const pathOfSource = (source: string): string => (isFileSource(source) ? source.slice(FILES.length) : source);

const userFile = (name: string): string => join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', name);

/** Returns the config files that git reads if they exist. */
export function standardSources(repo: Repository): string[] {
  const { GIT_CONFIG_GLOBAL: global } = process.env;
  return [
    ...(global ? [resolve(global)] : [join(homedir(), '.gitconfig'), userFile('config')]),
    join(checkoutGitDir(repo), 'config.worktree'),
    join(repo.commonDir, 'config'),
  ];
}

/**
 * Returns the files other than config that affect a commit, keyed by their name in git's folder or by their setting.
 */
export function fileSources(
  { commonDir, checkout }: Repository,
  config: readonly ConfigEntry[],
): Record<'hooks' | PinnedName, string> {
  const named = (key: string, otherwise: string): string =>
    FILES + resolve(checkout, settingIn(config, key)?.replace(/^~(?=\/|$)/, homedir) || otherwise);
  return {
    hooks: named('core.hookspath', join(commonDir, 'hooks')),
    'info/exclude': FILES + join(commonDir, 'info/exclude'),
    'info/attributes': FILES + join(commonDir, 'info/attributes'),
    'core.excludesfile': named('core.excludesfile', userFile('ignore')),
    'core.attributesfile': named('core.attributesfile', userFile('attributes')),
  };
}

/**
 * A source among the checkout's files is not shared. It belongs to the project, and any pull or landing may change it.
 */
export function isShared({ commonDir, checkout }: Repository, source: string): boolean {
  const path = `${pathOfSource(source)}/`;
  return path.startsWith(`${commonDir}/`) || !path.startsWith(`${checkout}/`);
}

function filesIn(path: string, inner = ''): string[] {
  // The top folder may be a link to the real one.
  if (!tryLstat(join(path, inner, inner ? '' : '/'))?.isDirectory()) return [inner];
  const names = listIfExists(join(path, inner)).filter(
    (name) => !/\.(sample|log)$|^(\.git|node_modules|__pycache__)$/.test(name),
  );
  return names.flatMap((name) => filesIn(path, join(inner, name)));
}

export function stampOfSource(source: string): string {
  const path = pathOfSource(source);
  if (!isFileSource(source)) return fileFingerprint(path);
  return String(filesIn(path).map((name) => `${name} ${fileFingerprint(join(path, name))}`));
}

export function itemsOf(source: string, config: readonly ConfigEntry[]): Source['items'] {
  const items: Source['items'] = {};
  if (isFileSource(source)) {
    for (const name of filesIn(pathOfSource(source))) {
      const file = join(pathOfSource(source), name);
      const stats = tryLstat(file);
      if (stats?.isSymbolicLink()) items[name] = ['link', resolve(dirname(file), readlinkSync(file))];
      else if (stats?.isFile()) items[name] = [stats.mode & 0o100 ? '755' : '644', readFileSync(file, 'base64')];
    }
  }
  for (const { file, key, value } of config) {
    if (file === source && !ROUTINE.test(key)) items[key] = [...(items[key] ?? []), value];
  }
  return items;
}

export function describeChange(repo: Repository, { source, name }: SharedChange): string {
  const file = join(pathOfSource(source), name);
  if (isFileSource(source)) return file.startsWith(`${repo.commonDir}/`) ? relative(repo.commonDir, file) : file;
  return source === join(repo.commonDir, 'config') ? name : `${name} (in ${source})`;
}

/** Returns the config as it would be without these changes. */
export function configBefore(repo: Repository, config: ConfigEntry[], changes: readonly SharedChange[]): ConfigEntry[] {
  const settings = changes.filter(({ source }) => !isFileSource(source));
  const entries = config.filter(
    ({ file, key }) => !settings.some(({ source, name }) => source === file && name === key),
  );
  for (const { source: file, name: key, was } of settings) {
    const last = entries.findLastIndex((entry) => entry.file === file);
    const scope = entries[last]?.scope ?? (file.startsWith(`${repo.commonDir}/`) ? 'local' : 'global');
    const firstLocal = entries.findIndex((entry) => entry.scope === 'local');
    const place = last >= 0 ? last + 1 : scope === 'local' ? entries.length : firstLocal;
    entries.splice(place, 0, ...(was ?? []).map((value) => ({ scope, file, key, value })));
  }
  return entries;
}

export function writeFileValue(file: string, value: Value | null): void {
  rmSync(file, { force: true });
  const [mode, content = ''] = value ?? [];
  if (!mode) return;
  mkdirSync(dirname(file), { recursive: true });
  if (mode === 'link') return void symlinkSync(content, file);
  writeFileSync(file, content, 'base64');
  chmodSync(file, mode);
}

/** Restores what was there before the change. */
export function undoChange({ source, name, was, now }: SharedChange): void {
  if (isFileSource(source)) return void writeFileValue(join(pathOfSource(source), name), was);
  const edits = [...(now ? [['--unset-all', name]] : []), ...(was ?? []).map((value) => ['--add', name, value])];
  for (const edit of edits) {
    const { ok, stderr } = gitSync('/', 'config', '--file', source, ...edit);
    if (ok) continue;
    throw new LanesError('undo-failed', { name, source, output: stderr });
  }
}

/** Git may make these later, and they must then be made in the real folder. */
const SHARED_FOLDERS = ['worktrees', 'lfs'];

/**
 * Makes a stand-in for git's shared folder, with the given config and files, and links to the rest. No setting can
 * override `info/exclude` or unset a key, but `GIT_COMMON_DIR` can name this in their place.
 */
export function makePinnedDir(
  { commonDir, boardDir }: Repository,
  settings: readonly ConfigEntry[],
  files: Partial<Record<PinnedName, Value | null>>,
): { dir: string; config: ConfigEntry[] } {
  const names = [...new Set([...listIfExists(commonDir), ...SHARED_FOLDERS])].filter(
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
export function makePinnedHooks({ commonDir }: Repository, hooks: Source['items']): string {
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
