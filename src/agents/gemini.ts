import { writeFileSync } from 'node:fs';
import * as z from 'zod';
import type { Adapter } from './adapter.ts';
import { hasOption, option, withoutOptions } from './arguments.ts';
import { anything, count, maybe, text } from './fields.ts';
import { providerError, reported, unfinishedRetry } from './provider-error.ts';
import type { AgentRequest } from './types.ts';

const APPROVAL_FLAGS = ['--approval-mode', '--yolo', '-y'];
const NO_LOGIN_EXIT = 41;
/** After a failed request Gemini exits with the HTTP status, of which only the low byte arrives. */
const TELLING_STATUSES = [401, 402, 403, 429];
const BANNERS = /^(?:YOLO mode|Warning:).*/gm;
const LAST_ERROR = /.*^Error when talking to Gemini API.*?Error: ([^\n]*)/ms;
const RETRY = /^(Attempt \d+ failed.*)/;
const PROGRESS = /^\{"type":"(?:tool_|message".*?"role":"assistant")/;

// Plan mode is not read-only without a terminal: the model may leave it unasked.
const READ_ONLY_POLICY = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`;

const Problem = maybe(z.object({ message: text }));
const Stats = z.object({ input_tokens: count, cached: count, output_tokens: count });
const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), session_id: text }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: text }),
  z.object({ type: z.literal('tool_use'), tool_name: text, parameters: anything }),
  z.object({ type: z.literal('tool_result'), output: text, error: Problem }),
  z.object({ type: z.literal('error'), message: text }),
  z.object({ type: z.literal('result'), status: text, error: Problem, stats: maybe(Stats) }),
]);

export const gemini: Adapter = {
  npmPackage: '@google/gemini-cli',
  reportsCost: 'no',

  launch: (request) => ({
    args: [
      ...['-o', 'stream-json', '--skip-trust'],
      ...withApprovals(request),
      ...option('-m', request.agent.model),
      ...option('--resume', request.resume?.id),
    ],
  }),

  reader: (transcript) => (json) => {
    const event = Event.safeParse(json).data;
    switch (event?.type) {
      case 'init':
        return transcript.opened(event.session_id);
      case 'message':
        return transcript.saying(event.content);
      case 'tool_use':
        return transcript.usedTool(event.tool_name, event.parameters);
      case 'tool_result':
        return transcript.toolAnswered(event.error?.message ?? event.output);
      case 'error':
        return transcript.stumbled({ kind: 'crashed', message: event.message });
      case 'result':
        if (event.stats) {
          const { input_tokens, cached, output_tokens: output } = event.stats;
          transcript.spent({ costUsd: null, tokens: { input: Math.max(0, input_tokens - cached), cached, output } });
        }
        if (event.status === 'success') return transcript.end();
        return transcript.end(providerError(event.error?.message ?? transcript.failure?.message ?? 'The turn failed'));
    }
  },

  diagnose(child) {
    const { stderrTail, exitCode } = child;
    if (exitCode === NO_LOGIN_EXIT) return { kind: 'blocked', message: stderrTail.replace(BANNERS, '') };
    const status = TELLING_STATUSES.find((candidate) => candidate % 256 === exitCode);
    if (status)
      return providerError(
        `The request failed (${status}): ${LAST_ERROR.exec(stderrTail)?.[1] ?? 'see the log'}`,
        status,
      );
    return reported(stderrTail, /^Error resuming session/, 'lost-session') ?? unfinishedRetry(child, RETRY, PROGRESS);
  },
};

function withApprovals({ agent: { args }, role, filePrefix }: AgentRequest): string[] {
  // The mode that approves only edits has no shell, and so cannot run tests.
  if (role === 'execute') return hasOption(args, APPROVAL_FLAGS) ? args : ['--approval-mode', 'yolo', ...args];
  const policy = `${filePrefix}.policy.toml`;
  writeFileSync(policy, READ_ONLY_POLICY, { mode: 0o600 });
  return [...withoutOptions(args, [...APPROVAL_FLAGS, '--policy']), '--policy', policy];
}
