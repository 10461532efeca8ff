import * as z from 'zod';
import type { Usage } from '../support/usage.ts';
import {
  type Adapter,
  amount,
  anything,
  blocks,
  costSince,
  count,
  flag,
  maybe,
  option,
  text,
  withoutOptions,
} from './adapter.ts';
import { failureFromStderr, providerError } from './provider-error.ts';
import { overBudget, type Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

const EDITING = ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'];
// A reviewer gets no shell, because the user's own allow rules could let it write. It gets no project settings either,
// because the lane could have added hooks to them.
const READ_ONLY = [
  ...['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob'],
  ...['--setting-sources', 'user', '--strict-mcp-config'],
];
const PERMISSION_FLAGS = ['--permission-mode', '--dangerously-skip-permissions', '--tools', '--mcp-config'];
const UNKNOWN_SESSION = /No conversation found|--resume requires a valid session/;
const BLOCKING_ERRORS = ['authentication_failed', 'billing_error'];

const Block = z.object({ type: text, text, name: text, input: anything, content: blocks });
const Message = z.object({ content: z.array(Block) });
const Result = z.object({
  type: z.literal('result'),
  subtype: text,
  is_error: flag,
  result: text,
  errors: z.array(text).catch([]),
  api_error_status: amount,
  total_cost_usd: amount,
  model_usage_since_last_result: maybe(z.record(z.string(), z.object({ costUSD: z.number() }))),
  usage: maybe(
    z.object({
      input_tokens: count,
      cache_creation_input_tokens: count,
      cache_read_input_tokens: count,
      output_tokens: count,
    }),
  ),
});
const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('system'), subtype: text, session_id: text, error: text, error_status: amount }),
  z.object({ type: z.literal('assistant'), message: Message, error: text }),
  z.object({ type: z.literal('user'), message: Message }),
  z.object({ type: z.literal('rate_limit_event'), rate_limit_info: z.object({ status: text, resetsAt: amount }) }),
  Result,
]);
type Result = z.infer<typeof Result>;

export const claude: Adapter = {
  npmPackage: '@anthropic-ai/claude-code',
  reportsCost: 'yes',
  interruptFirst: true,

  launch: ({ agent, role, resume, budgetUsd }) => ({
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose'],
      ...(role === 'review'
        ? [...withoutOptions(agent.args, PERMISSION_FLAGS), ...READ_ONLY]
        : [...EDITING, ...agent.args]),
      ...option('--model', agent.model),
      ...option('--max-budget-usd', budgetUsd),
      ...option('--resume', resume?.id),
    ],
  }),

  reader(transcript, request) {
    let apiError = '';
    let resetAt: number | null = null;
    return (json) => {
      const event = Event.safeParse(json).data;
      switch (event?.type) {
        case 'system':
          if (event.subtype === 'init') transcript.setSession(event.session_id);
          if (event.subtype === 'api_retry') {
            const cause = [event.error_status, event.error].filter(Boolean).join(' ');
            transcript.recordError(providerError(`The request failed (${cause})`, event.error_status));
          }
          return;
        case 'assistant':
          // When `error` is set, the text comes from the harness and not the model, and the result repeats it.
          apiError = event.error;
          if (!apiError) readBlocks(event.message.content, transcript);
          return;
        case 'user':
          for (const block of event.message.content) transcript.addToolResult(block.content);
          return;
        case 'rate_limit_event': {
          const { status, resetsAt } = event.rate_limit_info;
          resetAt = status === 'rejected' && resetsAt ? resetsAt * 1000 : null;
          return;
        }
        case 'result': {
          transcript.recordUsage(usageOf(event, (request.resume?.costUsd ?? 0) + (transcript.usage.costUsd ?? 0)));
          const failure = failureOf(event, apiError, request);
          if (!failure && event.result.trim() !== transcript.response) transcript.addMessage(event.result);
          transcript.end(failure?.kind === 'quota' ? { ...failure, resetAt: resetAt ?? failure.resetAt } : failure);
        }
      }
    };
  },

  diagnose: ({ stderrTail }) => failureFromStderr(stderrTail, UNKNOWN_SESSION, 'lost-session'),
};

function readBlocks(content: z.infer<typeof Block>[], transcript: Transcript): void {
  transcript.markActive();
  for (const block of content) {
    if (block.type === 'text') transcript.addMessage(block.text);
    if (block.type === 'tool_use') transcript.addToolCall(block.name, block.input);
  }
}

/** `usage` covers this call only, but `total_cost_usd` covers the whole conversation. */
function usageOf({ usage, total_cost_usd, model_usage_since_last_result }: Result, costBefore: number): Usage {
  const byModel = Object.values(model_usage_since_last_result ?? {});
  const fromTotal = total_cost_usd === null ? null : costSince(costBefore, total_cost_usd);
  return {
    costUsd: byModel.length > 0 ? byModel.reduce((sum, model) => sum + model.costUSD, 0) : fromTotal,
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
  // Without an API status, `result` may be the model's own words, so it must not be classified.
  return status ? providerError(message, status) : { kind: 'crashed', message };
}
