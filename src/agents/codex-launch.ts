// How Codex is started in each role, and how its own sandbox fits with Laneway's.
import { join } from 'node:path';
import * as z from 'zod';
import type { AgentChoice } from '../domain/settings.ts';
import type { Variables } from '../exec/environment.ts';
import { findProgram } from '../exec/find-program.ts';
import { parseJson } from '../support/text.ts';
import {
  existingFolders,
  hasOption,
  homeOf,
  type Launch,
  type Launcher,
  LaunchFailure,
  option,
  withoutOptions,
} from './adapter.ts';
import type { AgentRequest } from './types.ts';

const SANDBOX_FLAGS = ['-s', '--sandbox', '--dangerously-bypass-approvals-and-sandbox', '--yolo'];
const SANDBOX_SETTING = /^(-c=?|--config=)?(sandbox_|permissions\b|default_permissions\b)/;
const WORKSPACE_WRITE = /^(-s=|--sandbox=)?workspace-write$/;
// Without the network, the sandbox also refuses a test server on localhost.
const NETWORK = ['-c', 'sandbox_workspace_write.network_access=true'];
/** Each of these runs programs outside the sandbox. */
const NO_EXTENSIONS = ['apps', 'plugins', 'hooks'].flatMap((feature) => ['-c', `features.${feature}=false`]);
// A login shell may reset PATH, on which the lane's tools and `lanes` are.
const NO_LOGIN_SHELL = ['-c', 'allow_login_shell=false'];
/** The interactive interface would restore the last call's permissions: never to ask, and perhaps no sandbox. */
const ASKING = ['-c', 'approval_policy="on-request"', '-c', 'sandbox_mode="workspace-write"'];
const HEADLESS_FLAGS = [
  ...['--skip-git-repo-check', '--trust', '--ignore-user-config', '--ignore-rules', '--thread-source'],
  ...['--cyber-access-program', '--output-schema', '--output-last-message', '-o', '--color'],
];

const Servers = z.array(z.object({ name: z.string() }));

// A resumed thread forgets its sandbox and defaults to its original folder, so both are always passed. Codex reads
// options only before `resume`.
export async function launchCodex(request: AgentRequest, launcher: Launcher): Promise<Launch> {
  return {
    args: [
      ...['exec', '--json', '-c', 'approval_policy="never"', ...NO_LOGIN_SHELL, '-C', request.cwd],
      ...(request.role === 'execute' ? executorArgs(request, launcher) : await readOnlyArgs(request, launcher)),
      ...option('-m', request.agent.model),
      ...option('resume', request.resume?.id),
      '-',
    ],
  };
}

// Any `-c` also keeps Codex off its shared background server, which would hold on to the thread after the user has left.
export function attachCodex({ args, model }: AgentChoice, session: string, cwd: string): string[] {
  return [
    ...['resume', ...NO_LOGIN_SHELL, ...ASKING, '-C', cwd],
    ...withoutOptions(args, HEADLESS_FLAGS),
    ...option('-m', model),
    ...['--', session],
  ];
}

function executorArgs({ agent: { args }, sandbox, gitDir }: AgentRequest, { variables }: Launcher): string[] {
  const hasMode = hasOption(args, SANDBOX_FLAGS);
  if (hasMode && !args.some((word) => WORKSPACE_WRITE.test(word))) return args;
  const isConfigured = hasMode || args.some((word) => SANDBOX_SETTING.test(word));
  // Inside Laneway's sandbox, Codex's own would only refuse what `sandbox.write` allows.
  if (sandbox && !isConfigured) return ['-s', 'danger-full-access', ...args];
  // Codex's sandbox does not start if a folder that it opens is read-only around it.
  const caches = sandbox?.level === 'strict' ? [] : existingFolders(cacheFolders(variables));
  // Git locks the worktree's index for `restore` and `mv`.
  const writable = [...(gitDir ? [gitDir] : []), ...caches];
  return [
    ...(hasMode ? [] : ['-s', 'workspace-write', ...NETWORK]),
    ...writable.flatMap((folder) => ['--add-dir', folder]),
    ...args,
  ];
}

/** The whole of HOME is not made writable, because the checkout and the other lanes are usually in it. */
function cacheFolders(variables: Variables): string[] {
  const home = homeOf(variables);
  const at = (name: string, usual: string): string => variables[name] || join(home, usual);
  const cargo = at('CARGO_HOME', '.cargo');
  const isMac = process.platform === 'darwin';
  const byProgram = {
    npm: [variables.npm_config_cache || at('NPM_CONFIG_CACHE', '.npm')],
    pnpm: [join(at('PNPM_HOME', isMac ? 'Library/pnpm' : '.local/share/pnpm'), 'store')],
    yarn: [join(home, '.yarn/berry')],
    bun: [join(at('BUN_INSTALL', '.bun'), 'install/cache')],
    cargo: [join(cargo, 'registry'), join(cargo, 'git')],
    go: [join(at('GOPATH', 'go').replace(/:.*/, ''), 'pkg')],
    java: [join(home, '.m2'), at('GRADLE_USER_HOME', '.gradle')],
    dotnet: [join(home, '.nuget')],
  };
  return [
    at('XDG_CACHE_HOME', '.cache'),
    ...(isMac ? [join(home, 'Library/Caches')] : []),
    ...Object.entries(byProgram).flatMap(([program, folders]) => (findProgram(program, variables) ? folders : [])),
  ];
}

/** The read-only sandbox covers neither MCP servers nor the commands that the user's rules approve. */
async function readOnlyArgs({ agent }: AgentRequest, launcher: Launcher): Promise<string[]> {
  const args = [...withoutServers(withoutOptions(agent.args, SANDBOX_FLAGS)), ...NO_EXTENSIONS];
  // No setting turns all servers off, so each is named.
  const off = (await serverNames(args, launcher)).map((name) => `${JSON.stringify(name)}={enabled=false}`);
  return [...args, '-c', `mcp_servers={${off.join(',')}}`, '--ignore-rules', '-s', 'read-only'];
}

function withoutServers(args: readonly string[]): string[] {
  const isServer = (word = ''): boolean => /^(-c=?|--config=)?mcp_servers\b/.test(word);
  return args.filter((word, index) => !isServer(word) && !(/^(-c|--config)$/.test(word) && isServer(args[index + 1])));
}

async function serverNames(args: readonly string[], { ask }: Launcher): Promise<string[]> {
  // With this flag the servers in the user's config do not exist, and naming one would be an error.
  if (hasOption(args, ['--ignore-user-config'])) return [];
  const others = args.filter((word) => word.startsWith('-') && !/^(-c|--config|-p|--profile)(=|$)/.test(word));
  const { stdout } = await ask([...withoutOptions(args, others), 'mcp', 'list', '--json']);
  const servers = Servers.safeParse(parseJson(stdout)).data;
  if (servers) return servers.map(({ name }) => name);
  const message = '`codex mcp list --json` did not list the MCP servers, which must be turned off when it only reads';
  throw new LaunchFailure({ kind: 'crashed', message });
}
