// Git's config, hooks and `info/` belong to every worktree at once. This reads them as comparable values, and writes them.
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { EXIT, LanesError } from '../support/errors.ts';
import { listIfThere } from '../support/files.ts';
import { stampOf } from '../support/stamps.ts';
import type { ConfigEntry } from './config.ts';
import { checkoutGitDir, gitSync, type Repository } from './repository.ts';

/** A setting's values, or a file as its mode and content, or as `link` and where that leads. */
export type Value = string[];

/** One config file or one folder, with its settings or files by name. */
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

const FOLDERS: Record<string, RegExp> = { hooks: /(?<!\.sample)$/, info: /^(exclude|attributes)$/ };

/** What everyday git commands and editors write, none of which has a say in a commit. */
const ROUTINE =
  /^(branch\..*|remote\..*\.(promisor|partialclonefilter|gh-resolved)|lfs\.repositoryformatversion|lfs\..*\.(access|locksverify)|submodule\..*\.(url|active)|extensions\..*|core\.(repositoryformatversion|sparse.*)|index\.sparse|safe\.directory)$/;

export function isFolderSource({ commonDir }: Repository, source: string): boolean {
  return dirname(source) === commonDir && basename(source) in FOLDERS;
}

/** The sources that git would read if they were there. */
export function standardSources(repo: Repository): string[] {
  const { GIT_CONFIG_GLOBAL: global, XDG_CONFIG_HOME: xdg } = process.env;
  return [
    ...(global
      ? [resolve(global)]
      : [join(homedir(), '.gitconfig'), join(xdg || join(homedir(), '.config'), 'git/config')]),
    join(checkoutGitDir(repo), 'config.worktree'),
    ...['config', ...Object.keys(FOLDERS)].map((name) => join(repo.commonDir, name)),
  ];
}

const filesIn = (folder: string): string[] =>
  listIfThere(folder).filter((name) => FOLDERS[basename(folder)]?.test(name));

export function stampOfSource(repo: Repository, source: string): string {
  if (!isFolderSource(repo, source)) return stampOf(source);
  return String(filesIn(source).map((name) => `${name} ${stampOf(join(source, name))}`));
}

export function itemsOf(repo: Repository, source: string, config: readonly ConfigEntry[]): Source['items'] {
  const items: Source['items'] = {};
  if (isFolderSource(repo, source)) {
    for (const name of filesIn(source)) {
      const file = join(source, name);
      const stats = lstatSync(file, { throwIfNoEntry: false });
      if (stats?.isSymbolicLink()) items[name] = ['link', resolve(source, readlinkSync(file))];
      else if (stats?.isFile()) items[name] = [stats.mode & 0o100 ? '755' : '644', readFileSync(file, 'base64')];
    }
  }
  for (const { file, key, value } of config) {
    if (file === source && !ROUTINE.test(key)) items[key] = [...(items[key] ?? []), value];
  }
  return items;
}

export function describeChange(repo: Repository, { source, name }: SharedChange): string {
  if (isFolderSource(repo, source)) return relative(repo.commonDir, join(source, name));
  return source === join(repo.commonDir, 'config') ? name : `${name} (in ${source})`;
}

/** The config as it would be without these changes. */
export function configBefore(repo: Repository, config: ConfigEntry[], changes: readonly SharedChange[]): ConfigEntry[] {
  const settings = changes.filter(({ source }) => !isFolderSource(repo, source));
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

/** Puts back what was there before the change. */
export function undoChange(repo: Repository, { source, name, was, now }: SharedChange): void {
  if (isFolderSource(repo, source)) return void writeFileValue(join(source, name), was);
  const edits = [...(now ? [['--unset-all', name]] : []), ...(was ?? []).map((value) => ['--add', name, value])];
  for (const edit of edits) {
    const { ok, stderr } = gitSync('/', 'config', '--file', source, ...edit);
    if (ok) continue;
    throw new LanesError(`${name} could not be put back in ${source}: ${stderr}`, {
      fix: 'Fix that, then run `lanes git-changes --undo`.',
      exitCode: EXIT.failed,
    });
  }
}
