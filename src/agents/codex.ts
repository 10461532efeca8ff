import { join } from 'node:path';
import * as z from 'zod';
import { type Adapter, count, homeOf, maybe, text, tokensSince } from './adapter.ts';
import { attachCodex, launchCodex } from './codex-launch.ts';
import { failureFromStderr, providerError } from './provider-error.ts';
import type { Transcript } from './transcript.ts';
import type { AgentFailure } from './types.ts';

const REFUSED_EDIT = /tools::router: error=patch rejected/;
const REFUSED_COMMAND = /tools::router: error=exec_command failed: .*?Rejected\(\\"`(.*?)` rejected/g;

const Item = z.object({
  type: text,
  text,
  message: text,
  command: text,
  aggregated_output: text,
  tool: text,
  query: text,
  error: maybe(z.object({ message: text })),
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

  state: (variables) => ({ folders: [variables.CODEX_HOME || join(homeOf(variables), '.codex')] }),
  launch: launchCodex,
  attachArgs: attachCodex,

  reader:
    (transcript, { resume }) =>
    (json) => {
      const event = Event.safeParse(json).data;
      switch (event?.type) {
        case 'thread.started':
          // If the id is not a UUID, Codex silently starts a new thread.
          if (!resume || resume.id === event.thread_id) return transcript.setSession(event.thread_id);
          return transcript.abort({ kind: 'lost-session', message: `Codex has no thread ${resume.id}` });
        case 'item.started':
          if (event.item.type === 'command_execution') transcript.addToolCall('shell', event.item.command);
          return;
        case 'item.completed':
          return readItem(event.item, transcript);
        case 'error':
          return transcript.recordError(failureOf(event.message));
        case 'turn.failed':
          return transcript.end(failureOf(event.error?.message ?? 'The turn failed'));
        case 'turn.completed':
          if (event.usage) {
            // The counts cover the whole thread, and the input count includes cached tokens.
            const { input_tokens, cached_input_tokens: cached, output_tokens: output } = event.usage;
            const total = { input: Math.max(0, input_tokens - cached), cached, output };
            transcript.recordUsage({ costUsd: null, tokens: tokensSince(resume?.tokens, total) });
          }
          return transcript.end();
      }
    },

  diagnose: ({ stderrTail }) =>
    failureFromStderr(stderrTail, /no rollout found|(thread|session) not found/i, 'lost-session'),

  readStderr(stderr, transcript) {
    if (REFUSED_EDIT.test(stderr)) transcript.recordDenial('edit', '');
    for (const [, command] of stderr.matchAll(REFUSED_COMMAND)) transcript.recordDenial('shell', command);
  },
};

function readItem(item: z.infer<typeof Item>, transcript: Transcript): void {
  if (item.type === 'agent_message') transcript.addMessage(item.text);
  if (item.type === 'command_execution') transcript.addToolResult(item.aggregated_output);
  if (item.type === 'file_change') transcript.addToolCall('edit', item.changes.map(({ path }) => path).join(' '));
  if (item.type === 'mcp_tool_call') transcript.addToolCall(item.tool, '');
  if (item.error?.message.includes('requires approval')) transcript.recordDenial(item.tool, '');
  if (item.type === 'web_search') transcript.addToolCall('search', item.query);
  if (item.type === 'error') transcript.log(`! ${item.message}`);
}

function failureOf(message: string): AgentFailure {
  // "Quota exceeded" is what Codex says when an account has no credit, so waiting would not help.
  const isBlocking = /^Quota exceeded\. Check your plan|^Missing environment variable/.test(message);
  return isBlocking ? { kind: 'blocked', message } : providerError(message);
}
