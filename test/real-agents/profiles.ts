// For each agent: how to point it at the scripted model, and how that model calls its tools.
import type { Harness } from '../../src/domain/settings.ts';
import { anthropicMessages, geminiContent, openaiChat, openaiResponses, type Reply } from './protocols.ts';
import { anthropic, google, openai, type Refusals } from './refusals.ts';

export interface Profile {
  harness: Harness;
  route: RegExp;
  encode(reply: Reply, model: string): string;
  refusals: Refusals;
  write(path: string, content: string): Reply['tool'];
  shell(command: string): Reply['tool'];
  /** `home` holds files for the throw-away HOME. */
  setUp(url: string): { model?: string; args?: string[]; env: Record<string, string>; home?: Record<string, object> };
}

const PRICES = { input: 3, output: 15 };

export const PROFILES: Profile[] = [
  {
    harness: 'claude',
    route: /^\/v1\/messages(\?|$)/,
    encode: anthropicMessages,
    refusals: anthropic,
    write: (file_path, content) => ({ name: 'Write', input: { file_path, content } }),
    shell: (command) => ({ name: 'Bash', input: { command } }),
    setUp: (url) => ({
      model: 'sonnet',
      // Only a subscription's limit comes with a reset time, so this is a token and not an API key.
      env: { ANTHROPIC_BASE_URL: url, CLAUDE_CODE_OAUTH_TOKEN: 'dummy', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
      home: { '.claude.json': {} },
    }),
  },
  {
    harness: 'codex',
    route: /^\/v1\/responses$/,
    encode: openaiResponses,
    refusals: openai,
    write: (path, content) => ({
      name: 'apply_patch',
      input: `*** Begin Patch\n*** Add File: ${path}\n+${content.trimEnd()}\n*** End Patch\n`,
    }),
    shell: (cmd) => ({ name: 'exec_command', input: { cmd } }),
    setUp: (url) => ({
      args: [
        'model_provider="mock"',
        `model_providers.mock={name="mock",base_url="${url}/v1",env_key="OPENAI_API_KEY"}`,
        'analytics.enabled=false',
        'features.plugins=false',
      ].flatMap((setting) => ['-c', setting]),
      env: { OPENAI_API_KEY: 'dummy' },
    }),
  },
  {
    harness: 'pi',
    route: /^\/v1\/messages(\?|$)/,
    encode: anthropicMessages,
    refusals: anthropic,
    write: (path, content) => ({ name: 'write', input: { path, content } }),
    shell: (command) => ({ name: 'bash', input: { command } }),
    setUp(baseUrl) {
      const models = [{ id: 'm1', cost: { ...PRICES, cacheRead: 0.3, cacheWrite: 3.75 } }];
      const mock = { baseUrl, api: 'anthropic-messages', apiKey: 'dummy', models };
      return {
        model: 'mock/m1',
        env: { PI_OFFLINE: '1' },
        home: {
          '.pi/agent/models.json': { providers: { mock } },
          '.pi/agent/settings.json': { retry: { baseDelayMs: 50 } },
        },
      };
    },
  },
  {
    harness: 'gemini',
    route: /:streamGenerateContent/,
    encode: geminiContent,
    refusals: google,
    write: (file_path, content) => ({ name: 'write_file', input: { file_path, content } }),
    shell: (command) => ({ name: 'run_shell_command', input: { command } }),
    setUp: (url) => ({
      model: 'gemini-2.5-pro',
      env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy' },
      home: {
        '.gemini/settings.json': {
          security: { auth: { selectedType: 'gemini-api-key' } },
          privacy: { usageStatisticsEnabled: false },
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        },
      },
    }),
  },
  {
    harness: 'opencode',
    route: /^\/v1\/chat\/completions$/,
    encode: openaiChat,
    refusals: openai,
    write: (filePath, content) => ({ name: 'write', input: { filePath, content } }),
    shell: (command) => ({ name: 'bash', input: { command, description: 'Run a command' } }),
    setUp(url) {
      const options = { baseURL: `${url}/v1`, apiKey: 'dummy' };
      const mock = { npm: '@ai-sdk/openai-compatible', options, models: { m1: { cost: PRICES } } };
      return {
        model: 'mock/m1',
        env: {
          OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { mock } }),
          OPENCODE_DISABLE_MODELS_FETCH: '1',
          OPENCODE_DISABLE_AUTOUPDATE: '1',
          // It installs its plugin package in the background.
          npm_config_offline: 'true',
        },
      };
    },
  },
];
