// Decides what a lane's commands may touch. `exec/sandbox.ts` enforces it.
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { SandboxSettings } from '../../domain/settings.ts';
import type { Variables } from '../../exec/environment.ts';
import { findProgram } from '../../exec/find-program.ts';
import { type Rule, rulesFor, type Sandbox } from '../../exec/sandbox.ts';
import { registeredWorktrees } from '../../git/registrations.ts';
import { OWN_WORKTREE_MARK, type Repository } from '../../git/repository.ts';
import { tryLstat } from '../../support/files.ts';
import { shellQuote } from '../../support/text.ts';
import { worktreesDir } from '../project.ts';
import type { Workspace } from '../workspace.ts';
import type { Layout } from './checkout-paths.ts';

const SECRETS_IN_HOME =
  `.ssh .gnupg .netrc .git-credentials .password-store .local/share/keyrings .aws .azure .oci .kube
  .docker .vault-token .terraform.d/credentials.tfrc.json .pypirc .gem/credentials .cargo/credentials
  .cargo/credentials.toml`.split(/\s+/);
const SECRETS_IN_CONFIG = ['gh', 'hub', 'glab-cli', 'tea', 'git/credentials', 'gcloud', 'doctl', 'op'];
/** Each of these names a file or a socket that gives access to credentials. */
const SECRET_PATH_VARIABLES = [
  'SSH_AUTH_SOCK',
  'GNUPGHOME',
  'GH_CONFIG_DIR',
  'KUBECONFIG',
  'AWS_SHARED_CREDENTIALS_FILE',
  'GOOGLE_APPLICATION_CREDENTIALS',
];
const SECRET_VARIABLES = `GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GITLAB_TOKEN GITEA_TOKEN
  AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AZURE_CLIENT_SECRET VAULT_TOKEN`.split(/\s+/);
/** These are in `/run` or the user's own runtime folder. Their daemons hold keys, or would write on a command's behalf. */
const SOCKETS = ['docker.sock', 'podman', 'containerd', 'systemd/private', 'dbus', 'bus', 'gnupg', 'keyring'];

/** These files in a worktree's git folder tell git and Laneway, outside the sandbox, which repository to trust. */
const LINKS_TO_REPOSITORY = ['commondir', 'gitdir', 'config.worktree', OWN_WORKTREE_MARK];

/** Returns the sandbox for commands in the worktree at `cwd`, or undefined if none is set. */
export function sandboxFor(ws: Workspace, cwd: string, shell: Variables): Sandbox | undefined {
  const { repo, board, settings } = ws;
  if (!settings.sandbox) return undefined;
  const gitDir = ws.pool.gitDirOf(cwd);
  const lane = gitDir ? [cwd, gitDir] : [cwd];
  const links = gitDir ? LINKS_TO_REPOSITORY.map((name) => join(gitDir, name)) : [];
  const worktrees = [worktreesDir(ws), ...board.folders.all().map(({ path }) => path)];
  return sandboxAround(ws, settings.sandbox, shell, lane, [
    ...rulesFor('read', [...worktrees, ...registeredWorktrees(repo).keys(), ...ws.gitSettings.sources()]),
    // Git's LFS filter stores each file that it reads, so `git status` and `git diff` would fail without this.
    [join(repo.commonDir, 'lfs'), 'write'],
    ...rulesFor('write', lane),
    ...rulesFor('read', [join(cwd, '.git'), ...links]),
  ]);
}

/** Returns a sandbox that protects the repository. The user's `write` and `hide` override `rules` for the same path. */
export function sandboxAround(
  { repo, settings }: Layout,
  { level, write, hide, command }: SandboxSettings,
  shell: Variables,
  lane: readonly string[],
  rules: readonly Rule[],
): Sandbox {
  // A folder must exist before it can be mounted.
  for (const path of write) if (!tryLstat(path)) mkdirSync(path, { recursive: true });
  const secrets = [...SECRET_VARIABLES, ...SECRET_PATH_VARIABLES].filter((name) => !(name in settings.env));
  return {
    level,
    runner: command ? { wrapper: withTrustedProgram(command, repo) } : { bwrap: findProgram('bwrap') ?? 'bwrap' },
    lane,
    hiddenVariables: level === 'strict' ? secrets : [],
    rules: [
      ...rulesFor('hide', level === 'strict' ? secretPaths(shell) : []),
      ...rulesFor('read', [repo.checkout, repo.commonDir]),
      ...rules,
      ...rulesFor('write', write),
      ...rulesFor('hide', hide),
    ],
  };
}

function secretPaths(shell: Variables): string[] {
  const { HOME = homedir(), XDG_CONFIG_HOME, XDG_RUNTIME_DIR } = shell;
  const named = SECRET_PATH_VARIABLES.flatMap((name) => shell[name]?.split(':') ?? []);
  return [
    ...SECRETS_IN_HOME.map((name) => join(HOME, name)),
    ...SECRETS_IN_CONFIG.map((name) => join(XDG_CONFIG_HOME || join(HOME, '.config'), name)),
    ...named.filter((path) => path.startsWith('/')),
    ...['/run', XDG_RUNTIME_DIR || '/run'].flatMap((folder) => SOCKETS.map((name) => join(folder, name))),
  ];
}

/** The wrapper starts in the worktree, where a relative path or a redirected PATH would find the agent's own copy. */
function withTrustedProgram(command: string, { checkout }: Repository): string {
  return command.replace(/^[\w./@+-]+(?=\s|$)/, (program) =>
    shellQuote(program.includes('/') ? resolve(checkout, program) : (findProgram(program) ?? program)),
  );
}
