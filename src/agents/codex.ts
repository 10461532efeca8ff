import * as z from 'zod';
import type { Adapter } from './adapter.ts';
import { hasOption, option, withoutOptions } from './arguments.ts';
import { count, maybe, text } from './fields.ts';
import { providerError, reported } from './provider-error.ts';
import type { Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';
import { tokensSince } from './usage.ts';

const SANDBOX_FLAGS = ['-s', '--sandbox', '--dangerously-bypass-approvals-and-sandbox', '--yolo'];
// Without the network, the sandbox also refuses a test server on localhost.
const NETWORK = ['-c', 'sandbox_workspace_write.network_access=true'];

const Item = z.object({
  type: text,
  text,
  message: text,
  command: text,
  aggregated_output: text,
  tool: text,
  query: text,
  changes: z.array(z.object({ path: text })).catch([]),
});
const Tokens = z.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count });
const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: text }),
  z.object({ type: z.literal('item.started'), item: Item }),
  z.object({ type: z.literal('item.completed'), item: Item }),
  z.object({ type: z.literal('error'), message: text }),
  z.object({ type: z.literal('turn.failed'), error: maybe(z.object({ message: text })) }),
  z.object({ type: z.literal('turn.completed'), usage: maybe(Tokens) }),
]);

export const codex: Adapter = {
  npmPackage: '@openai/codex',
  reportsCost: 'no',

  // A resumed thread forgets its sandbox and prefers its first folder, and options only count before `resume`.
  launch: (request) => ({
    args: [
      ...['exec', '--json', '-c', 'approval_policy="never"', '-C', request.cwd],
      ...withSandbox(request),
      ...option('-m', request.agent.model),
      ...option('resume', request.resume?.id),
      '-',
    ],
  }),

  reader:
    (transcript, { resume }) =>
    (json) => {
      const event = Event.safeParse(json).data;
      switch (event?.type) {
        case 'thread.started':
          // Given an id that is not a UUID, Codex starts a new thread without a word.
          if (!resume || resume.id === event.thread_id) return transcript.opened(event.thread_id);
          return transcript.cutShort({ kind: 'lost-session', message: `Codex has no thread ${resume.id}` });
        case 'item.started':
          if (event.item.type === 'command_execution') transcript.usedTool('shell', event.item.command);
          return;
        case 'item.completed':
          return readItem(event.item, transcript);
        case 'error':
          return transcript.stumbled(failureOf(event.message));
        case 'turn.failed':
          return transcript.end(failureOf(event.error?.message ?? 'The turn failed'));
        case 'turn.completed':
          if (event.usage) {
            // The counts are the whole thread's, and input includes what was cached.
            const { input_tokens, cached_input_tokens: cached, output_tokens: output } = event.usage;
            const total = { input: Math.max(0, input_tokens - cached), cached, output };
            transcript.spent({ costUsd: null, tokens: tokensSince(resume?.tokens, total) });
          }
          return transcript.end();
      }
    },

  diagnose: ({ stderrTail }) => reported(stderrTail, /no rollout found|(thread|session) not found/i, 'lost-session'),
};

function withSandbox({ agent: { args }, role }: AgentRequest): string[] {
  if (role === 'review') return [...withoutOptions(args, SANDBOX_FLAGS), '-s', 'read-only'];
  return hasOption(args, SANDBOX_FLAGS) ? args : ['-s', 'workspace-write', ...NETWORK, ...args];
}

function readItem(item: z.infer<typeof Item>, transcript: Transcript): void {
  if (item.type === 'agent_message') transcript.said(item.text);
  if (item.type === 'command_execution') transcript.toolAnswered(item.aggregated_output);
  if (item.type === 'file_change') transcript.usedTool('edit', item.changes.map(({ path }) => path).join(' '));
  if (item.type === 'mcp_tool_call') transcript.usedTool(item.tool, '');
  if (item.type === 'web_search') transcript.usedTool('search', item.query);
  if (item.type === 'error') transcript.note(`! ${item.message}`);
}

function failureOf(message: string): AgentFailure {
  // The first is Codex's wording for an account with no credit.
  const needsAPerson = /^Quota exceeded\. Check your plan|^Missing environment variable/.test(message);
  return needsAPerson ? { kind: 'blocked', message } : providerError(message);
}
