import * as z from 'zod';
import { type Adapter, anything, blocks, count, knownPrice, maybe, option, text, withoutOptions } from './adapter.ts';
import { failureFromStderr, providerError } from './provider-error.ts';
import type { Transcript } from './transcript.ts';

const READ_ONLY = ['--tools', 'read,grep,find,ls'];

const Message = z.object({
  role: z.literal('assistant'),
  content: blocks,
  stopReason: text,
  errorMessage: text,
  usage: maybe(
    z.object({
      input: count,
      output: count,
      cacheRead: count,
      cacheWrite: count,
      cost: maybe(z.object({ total: count })),
    }),
  ),
});
// `agent_end` is not used as the result. It also comes before each retry, and has the whole conversation on one line.
const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session'), id: text }),
  z.object({ type: z.literal('message_end'), message: Message }),
  z.object({ type: z.literal('tool_execution_start'), toolName: text, args: anything }),
  z.object({ type: z.literal('tool_execution_end'), result: z.object({ content: blocks }) }),
]);

export const pi: Adapter = {
  npmPackage: '@earendil-works/pi-coding-agent',
  reportsCost: 'maybe',

  launch: ({ agent, role, resume }) => ({
    args: [
      ...['-p', '--mode', 'json'],
      ...(role === 'review' ? [...withoutOptions(agent.args, ['--tools', '-t']), ...READ_ONLY] : agent.args),
      ...option('--model', agent.model),
      ...option('--session', resume?.id),
    ],
  }),

  reader: (transcript) => (json) => {
    const event = Event.safeParse(json).data;
    switch (event?.type) {
      case 'session':
        return transcript.setSession(event.id);
      case 'message_end':
        return readMessage(event.message, transcript);
      case 'tool_execution_start':
        return transcript.addToolCall(event.toolName, event.args);
      case 'tool_execution_end':
        return transcript.addToolResult(event.result.content);
    }
  },

  diagnose: ({ stderrTail }) =>
    failureFromStderr(
      stderrTail,
      /No session found|Session found in different project|Fork this session/,
      'lost-session',
    ) ?? failureFromStderr(stderrTail, /No API key|No models available/, 'blocked'),
};

/** Pi exits 0 after a failed request, so only the last message's `stopReason` shows the failure. */
function readMessage(
  { content, stopReason, errorMessage, usage }: z.infer<typeof Message>,
  transcript: Transcript,
): void {
  if (usage) {
    const tokens = { input: usage.input + usage.cacheWrite, cached: usage.cacheRead, output: usage.output };
    transcript.recordUsage({ costUsd: knownPrice(usage.cost?.total ?? 0), tokens });
  }
  if (stopReason === 'error' || stopReason === 'aborted') {
    transcript.recordError(providerError(errorMessage || `The request ended with "${stopReason}"`));
    return;
  }
  transcript.markActive();
  transcript.addMessage(content);
  if (stopReason === 'toolUse') transcript.checkBudget();
  else transcript.end();
}
