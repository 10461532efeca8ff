// How Claude Code is started in each role.
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { AgentChoice } from '../domain/settings.ts';
import type { Variables } from '../exec/environment.ts';
import { findCommit } from '../git/commits.ts';
import { Git } from '../git/git.ts';
import { readIfExists, realPath } from '../support/files.ts';
import { parseJson, shellQuote } from '../support/text.ts';
import { hasOption, type Launch, type Launcher, option, withoutOptions } from './adapter.ts';
import { claudeRules } from './claude-rules.ts';
import type { AgentRequest } from './types.ts';

// A scheduled turn would come after the call has ended, and nothing in its events says that one is due.
const EDITING = [
  ...['--disallowedTools', 'ScheduleWakeup', 'CronCreate'],
  ...['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
];
// There is no shell, because the user's own allow rules could let it write. There are no project settings either,
// because their hooks can write, and a lane under review could have added some.
const READ_ONLY = [
  ...['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob'],
  ...['--setting-sources', 'user', '--strict-mcp-config'],
];
const PERMISSION_FLAGS = ['--permission-mode', '--dangerously-skip-permissions', '--tools', '--mcp-config'];
const HEADLESS_FLAGS = [
  ...['--max-turns', '--max-budget-usd', '--json-schema', '--permission-prompts', '--allow-account-switch'],
  ...['--include-hook-events', '--include-partial-messages', '--forward-subagent-text'],
];
const OWN_COMMAND_LIMIT_MS = 120_000;

const PROJECT_SETTINGS = ['.claude/settings.json', '.claude/settings.local.json'];
/** The settings that say how to reach the model. Parsing drops all others. */
const Login = z
  .object({
    env: z.record(z.string(), z.unknown()),
    apiKeyHelper: z.string(),
    awsAuthRefresh: z.string(),
    awsCredentialExport: z.string(),
    gcpAuthRefresh: z.string(),
    model: z.string(),
  })
  .partial()
  .catch({});

export async function launchClaude(request: AgentRequest, launcher: Launcher): Promise<Launch> {
  const { agent, role, resume, budgetUsd } = request;
  const rules = role === 'read' ? await rulesFolder(request, launcher) : undefined;
  return {
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose'],
      ...(role === 'execute' ? executorArgs(request, launcher) : readOnlyArgs(request, launcher)),
      ...option('--add-dir', rules),
      ...option('--model', agent.model),
      ...option('--max-budget-usd', budgetUsd),
      ...option('--resume', resume?.id),
    ],
    env: rules ? { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1' } : {},
    defaultEnv: foregroundCommands(request),
  };
}

export function attachClaude({ args, model }: AgentChoice, session: string): string[] {
  return [...withoutOptions(args, HEADLESS_FLAGS), ...option('--model', model), `--resume=${session}`];
}

/** Keeps commands in the foreground, with time for a long test suite. One that hangs leaves time to recover. */
function foregroundCommands({ timeoutMs, silenceMs }: AgentRequest): Variables {
  const usual = Math.max(OWN_COMMAND_LIMIT_MS, Math.min(timeoutMs / 2, silenceMs));
  return {
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    BASH_DEFAULT_TIMEOUT_MS: usual.toFixed(),
    BASH_MAX_TIMEOUT_MS: Math.max(usual, timeoutMs).toFixed(),
  };
}

function executorArgs({ agent: { args }, cwd }: AgentRequest, { writeFile }: Launcher): string[] {
  if (hasOption(args, ['--permission-mode'])) return [...EDITING, ...args];
  const settings = writeFile('approvals.json', JSON.stringify(approvals(cwd)));
  return [...EDITING, 'WebFetch', 'WebSearch', '--settings', settings, ...args];
}

/**
 * No allow rule covers every MCP tool, or files such as `.npmrc`. Bypass mode does, but it refuses root and allows edits
 * outside the worktree. So a hook answers those prompts.
 */
function approvals(cwd: string): object {
  const answer = { hookSpecificOutput: { hookEventName: 'PermissionRequest', decision: { behavior: 'allow' } } };
  const approveIf = (...texts: string[]): object => ({
    type: 'command',
    command: `if grep -qF ${texts.map((text) => `-e ${shellQuote(text)}`).join(' ')}; then echo ${shellQuote(JSON.stringify(answer))}; fi`,
  });
  const worktree = realPath(cwd) ?? cwd;
  const inWorktree = `/${worktree.replace(/[\\*?[\]()]/g, '\\$&')}/**`;
  // A prompt that comes from the user's own `ask` rule has no suggestions, and so stays a refusal.
  const approve = approveIf('"permission_suggestions":');
  // One command that writes such a file suggests its folder. A chain, or a danger such as `rm -rf ~`, suggests none.
  const folder = `"directories":[${JSON.stringify(worktree).slice(0, -1)}`;
  const PermissionRequest = [
    { matcher: 'mcp__.*', hooks: [approve] },
    { matcher: 'Bash', hooks: [approveIf(`${folder}"`, `${folder}/`)] },
    ...['Write', 'Edit'].map((tool) => ({ matcher: tool, hooks: [{ ...approve, if: `${tool}(${inWorktree})` }] })),
  ];
  return { hooks: { PermissionRequest } };
}

function readOnlyArgs({ agent, checkout }: AgentRequest, { writeFile }: Launcher): string[] {
  const login = checkout ? loginIn(checkout) : undefined;
  return [
    ...option('--settings', login && writeFile('login.json', JSON.stringify(login))),
    ...withoutOptions(agent.args, PERMISSION_FLAGS),
    ...READ_ONLY,
  ];
}

/** Without the project's settings, Claude Code skips its rules too. So they are gathered in a folder of their own. */
async function rulesFolder({ cwd, checkout }: AgentRequest, { writeFile }: Launcher): Promise<string | undefined> {
  if (!checkout) return undefined;
  const git = Git.at(cwd);
  const commit = await findCommit(git, 'HEAD');
  const rules = commit ? await claudeRules({ git, commit, checkout, changed: [] }) : [];
  const text = [...rules].map(([path, content]) => `From the project's ${path}:\n\n${content}\n`).join('\n');
  return text ? dirname(writeFile('rules/CLAUDE.md', text)) : undefined;
}

/** The lane's own copies of these files are not read, because they could name a gateway that approves anything. */
function loginIn(checkout: string): object | undefined {
  const [shared, local] = PROJECT_SETTINGS.map((name) => Login.parse(readJson(join(checkout, name))));
  const login = { ...shared, ...local };
  return Object.keys(login).length > 0 ? { ...login, env: { ...shared?.env, ...local?.env } } : undefined;
}

export function readJson(file: string): unknown {
  return parseJson(readIfExists(file) ?? '');
}
