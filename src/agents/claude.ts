import * as z from 'zod';
import type { Usage } from '../support/usage.ts';
import type { Adapter } from './adapter.ts';
import { option, withoutOptions } from './arguments.ts';
import { amount, anything, blocks, count, flag, maybe, text } from './fields.ts';
import { providerError, reported } from './provider-error.ts';
import { overBudget, type Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';
import { costSince } from './usage.ts';

const EDITING = ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'];
// No shell, because a user's own allow rules would let it write. No project settings, because the lane could have
// put hooks there.
const READ_ONLY = [
  ...['--permission-mode', 'dontAsk', '--tools', 'Read,Grep,Glob'],
  ...['--setting-sources', 'user', '--strict-mcp-config'],
];
const PERMISSION_FLAGS = ['--permission-mode', '--dangerously-skip-permissions', '--tools', '--mcp-config'];
const UNKNOWN_SESSION = /No conversation found|--resume requires a valid session/;
const NEEDS_A_PERSON = ['authentication_failed', 'billing_error'];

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
          if (event.subtype === 'init') transcript.opened(event.session_id);
          if (event.subtype === 'api_retry') {
            const cause = [event.error_status, event.error].filter(Boolean).join(' ');
            transcript.stumbled(providerError(`The request failed (${cause})`, event.error_status));
          }
          return;
        case 'assistant':
          // With `error`, the text is the harness's own, and the result repeats it.
          apiError = event.error;
          if (!apiError) readBlocks(event.message.content, transcript);
          return;
        case 'user':
          for (const block of event.message.content) transcript.toolAnswered(block.content);
          return;
        case 'rate_limit_event': {
          const { status, resetsAt } = event.rate_limit_info;
          resetAt = status === 'rejected' && resetsAt ? resetsAt * 1000 : null;
          return;
        }
        case 'result': {
          transcript.spent(usageOf(event, (request.resume?.costUsd ?? 0) + (transcript.usage.costUsd ?? 0)));
          const failure = failureOf(event, apiError, request);
          if (!failure && event.result.trim() !== transcript.response) transcript.said(event.result);
          transcript.end(failure?.kind === 'quota' ? { ...failure, resetAt: resetAt ?? failure.resetAt } : failure);
        }
      }
    };
  },

  diagnose: ({ stderrTail }) => reported(stderrTail, UNKNOWN_SESSION, 'lost-session'),
};

function readBlocks(content: z.infer<typeof Block>[], transcript: Transcript): void {
  transcript.working();
  for (const block of content) {
    if (block.type === 'text') transcript.said(block.text);
    if (block.type === 'tool_use') transcript.usedTool(block.name, block.input);
  }
}

/** `usage` is this call's, but `total_cost_usd` is the whole conversation's. */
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
  if (NEEDS_A_PERSON.includes(apiError)) return { kind: 'blocked', message };
  const status = apiError === 'rate_limit' ? 429 : result.api_error_status;
  // Without a sign of an API error, `result` may be the model's own words.
  return status ? providerError(message, status) : { kind: 'crashed', message };
}
