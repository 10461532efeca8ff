import { join } from 'node:path';
import * as z from 'zod';
import { childEnvironment, type Variables } from '../exec/environment.ts';
import { formatList } from '../support/text.ts';
import { addUsage, type Usage } from '../support/usage.ts';
import { type Adapter, amount, anything, blocks, costSince, count, flag, homeOf, maybe, text } from './adapter.ts';
import { attachClaude, launchClaude, readJson } from './claude-launch.ts';
import { claudeRules } from './claude-rules.ts';
import { failureFromStderr, providerError } from './provider-error.ts';
import { overBudget, type Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

const UNKNOWN_SESSION = /No conversation found|--resume requires a valid session/;
const BLOCKING_ERRORS = ['authentication_failed', 'billing_error'];
/** A tool that is denied as a whole is not offered, so a call to it is missing from `permission_denials`. */
const DISABLED_TOOL = /^<tool_use_error>Error: No such tool available/;
const KEY_IS_BILLED =
  'Claude Code bills ANTHROPIC_API_KEY, although it is also logged in. To use your subscription, unset that variable.';

const Account = z.object({ oauthAccount: z.object({}) });
const Block = z.object({ type: text, text, id: text, name: text, input: anything, tool_use_id: text, content: blocks });
const ModelUsage = z.object({
  costUSD: z.number(),
  inputTokens: count,
  cacheCreationInputTokens: count,
  cacheReadInputTokens: count,
  outputTokens: count,
});
const Message = z.object({ content: z.array(Block) });
const Result = z.object({
  type: z.literal('result'),
  subtype: text,
  is_error: flag,
  result: text,
  errors: z.array(text).catch([]),
  api_error_status: amount,
  total_cost_usd: amount,
  model_usage_since_last_result: maybe(z.record(z.string(), ModelUsage)),
  permission_denials: z.array(z.object({ tool_name: text, tool_input: anything })).catch([]),
  usage: maybe(
    z.object({
      input_tokens: count,
      cache_creation_input_tokens: count,
      cache_read_input_tokens: count,
      output_tokens: count,
    }),
  ),
});
const System = z.object({
  type: z.literal('system'),
  subtype: text,
  session_id: text,
  apiKeySource: text,
  error: text,
  error_status: amount,
  tasks: z.array(z.object({ description: text })).catch([]),
});
const Event = z.discriminatedUnion('type', [
  System,
  z.object({ type: z.literal('assistant'), message: Message, error: text }),
  z.object({ type: z.literal('user'), message: Message }),
  z.object({ type: z.literal('rate_limit_event'), rate_limit_info: z.object({ status: text, resetsAt: amount }) }),
  Result,
]);
type Result = z.infer<typeof Result>;

export const claude: Adapter = {
  npmPackage: '@anthropic-ai/claude-code',
  reportsCost: 'yes',
  // After SIGTERM it does not report the call's cost.
  stopSignal: 'SIGINT',

  state: (variables) => ({
    folders: [variables.CLAUDE_CONFIG_DIR || join(homeOf(variables), '.claude')],
    files: [accountFile(variables)],
  }),
  reviewRules: claudeRules,
  launch: launchClaude,
  attachArgs: attachClaude,

  reader(transcript, request) {
    let apiError = '';
    let resetAt: number | null = null;
    let background: string[] = [];
    return (json) => {
      const event = Event.safeParse(json).data;
      switch (event?.type) {
        case 'system':
          if (event.subtype === 'background_tasks_changed') background = event.tasks.map((task) => task.description);
          return readSystem(event, transcript, request);
        case 'assistant':
          // When `error` is set, the text comes from the harness and not the model, and the result repeats it.
          apiError = event.error;
          if (!apiError) readBlocks(event.message.content, transcript);
          return;
        case 'user':
          for (const { content, tool_use_id: id } of event.message.content)
            transcript.addToolResult(content, { id, isDenied: DISABLED_TOOL.test(content) });
          return;
        case 'rate_limit_event': {
          const { status, resetsAt } = event.rate_limit_info;
          resetAt = status === 'rejected' && resetsAt ? resetsAt * 1000 : null;
          return;
        }
        case 'result': {
          transcript.recordUsage(usageOf(event, (request.resume?.costUsd ?? 0) + (transcript.usage.costUsd ?? 0)));
          for (const { tool_name, tool_input } of event.permission_denials)
            transcript.recordDenial(tool_name, tool_input);
          const failure = failureOf(event, apiError, request);
          if (!failure && event.result.trim() !== transcript.response) transcript.addMessage(event.result);
          // Claude Code takes another turn when these end, so this result is not its last.
          if (!failure && background.length > 0) {
            const message = `The turn ended with work still in the background: ${formatList(background)}`;
            return transcript.recordError({ kind: 'crashed', message });
          }
          transcript.end(failure?.kind === 'quota' ? { ...failure, resetAt: resetAt ?? failure.resetAt } : failure);
        }
      }
    };
  },

  diagnose: ({ stderrTail }) => failureFromStderr(stderrTail, UNKNOWN_SESSION, 'lost-session'),
};

function readSystem(event: z.infer<typeof System>, transcript: Transcript, request: AgentRequest): void {
  if (event.subtype === 'init') {
    transcript.setSession(event.session_id);
    // Every turn starts with this event, and the model's first reply may take longer than `linger`.
    transcript.markActive();
    if (event.apiKeySource === 'ANTHROPIC_API_KEY' && hasLogin(request)) transcript.warn(KEY_IS_BILLED);
  }
  if (event.subtype === 'api_retry') {
    const cause = [event.error_status, event.error].filter(Boolean).join(' ');
    transcript.recordError(providerError(`The request failed (${cause})`, event.error_status));
  }
}

function readBlocks(content: z.infer<typeof Block>[], transcript: Transcript): void {
  transcript.markActive();
  for (const block of content) {
    if (block.type === 'text') transcript.addMessage(block.text);
    if (block.type === 'tool_use') transcript.addToolCall(block.name, block.input, block.id);
  }
}

/**
 * `usage` covers this turn but leaves out subagents, and `total_cost_usd` covers the whole conversation. They are used
 * only if there are no figures by model, which have neither fault.
 */
function usageOf({ usage, total_cost_usd, model_usage_since_last_result }: Result, costBefore: number): Usage {
  const byModel = Object.values(model_usage_since_last_result ?? {}).map(
    ({ costUSD, inputTokens, cacheCreationInputTokens, cacheReadInputTokens, outputTokens }): Usage => ({
      costUsd: costUSD,
      tokens: { input: inputTokens + cacheCreationInputTokens, cached: cacheReadInputTokens, output: outputTokens },
    }),
  );
  if (byModel.length > 0) return byModel.reduce(addUsage);
  return {
    costUsd: total_cost_usd === null ? null : costSince(costBefore, total_cost_usd),
    tokens: usage && {
      input: usage.input_tokens + usage.cache_creation_input_tokens,
      cached: usage.cache_read_input_tokens,
      output: usage.output_tokens,
    },
  };
}

function failureOf(result: Result, apiError: string, request: AgentRequest): AgentFailure | null {
  if (result.subtype === 'error_max_budget_usd') return overBudget(request);
  if (!result.is_error) return null;
  const errors = result.errors.join('\n');
  if (UNKNOWN_SESSION.test(errors)) return { kind: 'lost-session', message: errors };
  const message = errors || result.result || result.subtype;
  if (BLOCKING_ERRORS.includes(apiError)) return { kind: 'blocked', message };
  const status = apiError === 'rate_limit' ? 429 : result.api_error_status;
  // Without an API error, `result` may be the model's own words, so it must not be classified.
  return status || apiError ? providerError(message, status) : { kind: 'crashed', message };
}

function accountFile(variables: Variables): string {
  return join(variables.CLAUDE_CONFIG_DIR || homeOf(variables), '.claude.json');
}

function hasLogin({ env }: AgentRequest): boolean {
  const variables = childEnvironment(env);
  return Boolean(variables.CLAUDE_CODE_OAUTH_TOKEN) || Account.safeParse(readJson(accountFile(variables))).success;
}
