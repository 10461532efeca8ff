// Decides what a lane's commands may touch. `exec/sandbox.ts` enforces it.
import { appendFileSync, mkdirSync } from 'node:fs';
import { basename, extname, join, relative, resolve } from 'node:path';
import type { SandboxSettings } from '../../domain/settings.ts';
import type { Variables } from '../../exec/environment.ts';
import { findProgram } from '../../exec/find-program.ts';
import { type Rule, rulesFor, type Sandbox, TMP } from '../../exec/sandbox.ts';
import { temporaryFolder } from '../../exec/temporary-folder.ts';
import { registeredWorktrees } from '../../git/registrations.ts';
import { OWN_WORKTREE_MARK, type Repository } from '../../git/repository.ts';
import { codeOf, LanesError, messageOf } from '../../support/errors.ts';
import { isWithin, tryLstat } from '../../support/files.ts';
import { shellQuote } from '../../support/text.ts';
import { worktreesDir } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import { isTracked, type Layout } from './checkout-paths.ts';
import { hideSecrets } from './secrets.ts';

/** These files in a worktree's git folder tell git and Laneway, outside the sandbox, which repository to trust. */
const LINKS_TO_REPOSITORY = ['commondir', 'gitdir', 'config.worktree', OWN_WORKTREE_MARK];

/** Returns the sandbox for commands in the worktree at `cwd`, or undefined if none is set. */
export function sandboxFor(ws: Workspace, cwd: string, shell: Variables): Sandbox | undefined {
  const { repo, board, settings } = ws;
  if (!settings.sandbox) return undefined;
  const gitDir = ws.pool.gitDirOf(cwd);
  const lane = gitDir ? [cwd, gitDir] : [cwd];
  const links = gitDir ? LINKS_TO_REPOSITORY.map((name) => join(gitDir, name)) : [];
  // Only a file that exists can be protected, and git reads this one as soon as any lane is sparse.
  if (gitDir) appendFileSync(join(gitDir, 'config.worktree'), '');
  const worktrees = [worktreesDir(ws), ...board.folders.all().map(({ path }) => path)];
  const { level, command } = settings.sandbox;
  // Process ids start again in each sandbox, so in a shared folder the files that are named after them would collide.
  const tmp = level === 'repo' && !command ? [temporaryFolder(ws.token, basename(cwd))] : [];
  const rules: Rule[] = [
    ...rulesFor('read', [...worktrees, ...registeredWorktrees(repo).keys(), ...ws.gitSettings.sources()]),
    // Git's LFS filter stores each file that it reads, so `git status` and `git diff` would fail without this.
    [join(repo.commonDir, 'lfs'), 'write'],
    ...rulesFor('write', [...lane, ...tmp]),
    ...rulesFor('read', [join(cwd, '.git'), ...links]),
    ...rulesFor('hide', copiesInLane(repo, settings.sandbox.hide, cwd)),
  ];
  return sandboxAround(ws, settings.sandbox, shell, { lane, rules, tmp: level === 'strict' ? TMP : tmp[0] });
}

/** Tracked files stay, because the checks must see the tree that will land. */
function copiesInLane(repo: Repository, paths: readonly string[], cwd: string): string[] {
  return paths
    .filter((path) => isWithin(repo.checkout, path) && !isWithin(repo.commonDir, path))
    .map((path) => relative(repo.checkout, path))
    .flatMap((inner) => (isTracked(repo, inner) ? [] : join(cwd, inner)));
}

/** Returns a sandbox that protects the repository. The user's `write` and `hide` override `rules` for the same path. */
export function sandboxAround(
  { repo, settings }: Layout,
  { level, write, hide, command }: SandboxSettings,
  shell: Variables,
  { lane, rules, tmp }: Pick<Sandbox, 'lane' | 'rules'> & { tmp?: string },
): Sandbox {
  const secrets = hideSecrets(shell, settings.env);
  const isStrict = level === 'strict';
  const isFolder = (path: string): boolean => !extname(path) && !secrets.rules.some(([secret]) => secret === path);
  for (const path of write.filter(isFolder)) makeMountPoint(path);
  return {
    level,
    runner: command ? { wrapper: withTrustedProgram(command, repo) } : { bwrap: findProgram('bwrap') ?? 'bwrap' },
    lane,
    env: { ...(isStrict && secrets.env), ...(tmp && !('TMPDIR' in settings.env) && { TMPDIR: tmp }) },
    rules: [
      ...(isStrict ? secrets.rules : []),
      ...rulesFor('read', [repo.checkout, repo.commonDir]),
      ...rules,
      ...rulesFor('write', write),
      ...rulesFor('hide', hide),
    ],
  };
}

function makeMountPoint(path: string): void {
  try {
    if (!tryLstat(path)) mkdirSync(path, { recursive: true });
  } catch (cause) {
    throw new LanesError('sandbox-write', { path, cause: codeOf(cause) ?? messageOf(cause) }, { cause });
  }
}

/** The wrapper starts in the worktree, where a relative path or a redirected PATH would find the agent's own copy. */
function withTrustedProgram(command: string, { checkout }: Repository): string {
  return command.replace(/^[\w./@+-]+(?=\s|$)/, (program) =>
    shellQuote(program.includes('/') ? resolve(checkout, program) : (findProgram(program) ?? program)),
  );
}
