// In a linked worktree, git hands its hooks a GIT_DIR that leads to the user's repository, and HEAD is on no branch.
// So while a landing is committed, the stage is a repository of its own that shares nothing but the objects.

import { copyFileSync, cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { BranchName, CommitId } from '../domain/ids.ts';
import { listIfExists } from '../support/files.ts';
import { type ConfigEntry, configText, settingIn } from './config.ts';
import type { Worktree } from './worktree.ts';

const MARK = 'laneway-private';

interface Template {
  commonDir: string;
  /** The user's config, and the folder with the user's `info`. */
  config: readonly ConfigEntry[];
  settingsDir: string;
  hooksDir: string;
  /** HEAD is on this branch, which is at `commit`. The index is the worktree's. */
  branch: BranchName;
  commit: CommitId;
}

/** Recognises a private repository that a crash left behind. It holds nothing that needs saving. */
export function isPrivateRepository(gitDir: string): boolean {
  return existsSync(join(gitDir, MARK));
}

/**
 * Runs `action` with a `.git` folder in place of the worktree's link. It must pass `env` to the commands that it runs.
 */
export async function asPrivateRepository<T>(
  worktree: Worktree,
  template: Template,
  action: (gitDir: string, env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const format = '--format=%(objectname) %(refname) %(symref)';
  const refs = await worktree.git.output(['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/remotes']);
  const gitDir = join(worktree.path, '.git');
  try {
    rmSync(gitDir, { force: true });
    fill(gitDir, worktree, template, refs);
    return await action(gitDir, { GIT_CONFIG_GLOBAL: join(gitDir, 'global'), GIT_CONFIG_NOSYSTEM: '1' });
  } finally {
    rmSync(gitDir, { recursive: true, force: true });
    if (existsSync(worktree.path)) writeFileSync(gitDir, `gitdir: ${worktree.gitDir}\n`);
  }
}

function fill(gitDir: string, worktree: Worktree, template: Template, refs: string): void {
  const { commonDir, config, settingsDir, branch, commit } = template;
  const symbolic = [...refs.matchAll(/^\w+ (\S+) (\S+)$/gm)].map(([, name, to]) => [name, `ref: ${to}\n`]);
  const files: Record<string, string> = {
    [MARK]: '',
    ...Object.fromEntries(symbolic),
    HEAD: `ref: refs/heads/${branch}\n`,
    [`refs/heads/${branch}`]: `${commit}\n`,
    'packed-refs': refs.replace(/^(\w+ \S+) .*/gm, '$1'),
    global: configText(config.filter(({ scope }) => scope === 'system' || scope === 'global')),
    config: configText(localConfig(template)),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true, mode: 0o700 });
    writeFileSync(join(gitDir, name), text);
  }
  symlinkSync(join(commonDir, 'objects'), join(gitDir, 'objects'));
  symlinkSync(template.hooksDir, join(gitDir, 'hooks'));
  for (const name of listIfExists(worktree.gitDir).filter((each) => /^(index$|sharedindex\.)/.test(each))) {
    copyFileSync(join(worktree.gitDir, name), join(gitDir, name));
  }
  for (const [folder, name] of [
    [commonDir, 'shallow'],
    [settingsDir, 'info/exclude'],
    [settingsDir, 'info/attributes'],
  ] as const) {
    if (existsSync(join(folder, name))) cpSync(join(folder, name), join(gitDir, name), { dereference: true });
  }
}

function localConfig({ commonDir, config, hooksDir }: Template): Pick<ConfigEntry, 'key' | 'value'>[] {
  const objectFormat = settingIn(config, 'extensions.objectformat');
  const own = {
    'core.repositoryformatversion': objectFormat ? '1' : '0',
    ...(objectFormat && { 'extensions.objectformat': objectFormat }),
    // This repository does not see the stash or the reflogs, so nothing in it may prune.
    'extensions.preciousobjects': 'true',
    'gc.auto': '0',
    'maintenance.auto': 'false',
    'core.fsmonitor': 'false',
    'core.hookspath': hooksDir,
    'lfs.storage': resolve(commonDir, settingIn(config, 'lfs.storage') ?? 'lfs'),
  };
  return [
    ...config.filter(({ scope, key }) => ['local', 'worktree'].includes(scope) && !key.startsWith('extensions.')),
    ...Object.entries(own).map(([key, value]) => ({ key, value })),
  ];
}
