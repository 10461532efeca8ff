import { join } from 'node:path';
import * as z from 'zod';
import {
  type Adapter,
  anything,
  count,
  hasOption,
  homeOf,
  type Launcher,
  maybe,
  option,
  text,
  withoutOptions,
} from './adapter.ts';
import { failureFromStderr, pendingRetryFailure, providerError } from './provider-error.ts';
import type { AgentRequest } from './types.ts';

const APPROVAL_FLAGS = ['--approval-mode', '--yolo', '-y'];
const NO_LOGIN_EXIT = 41;
/** After a failed request Gemini exits with the HTTP status, which the system truncates to its low byte. */
const KNOWN_STATUSES = [401, 402, 403, 429];
/** A tool that the approval mode rules out is not registered. */
const REFUSALS = ['policy_violation', 'tool_not_registered'];
const BANNERS = /^(?:YOLO mode|Warning:).*/gm;
const LAST_ERROR = /.*^Error when talking to Gemini API.*?Error: ([^\n]*)/ms;
const RETRY = /^(Attempt \d+ failed.*)/;
const PROGRESS = /^\{"type":"(?:tool_|message".*?"role":"assistant")/;

// Plan mode is not read-only without a terminal, because the model may leave it without asking.
const READ_ONLY_POLICY = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`;

const ErrorInfo = maybe(z.object({ type: text, message: text }));
const Stats = z.object({ input_tokens: count, cached: count, output_tokens: count });
const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), session_id: text }),
  z.object({ type: z.literal('message'), role: z.literal('assistant'), content: text }),
  z.object({ type: z.literal('tool_use'), tool_id: text, tool_name: text, parameters: anything }),
  z.object({ type: z.literal('tool_result'), tool_id: text, output: text, error: ErrorInfo }),
  z.object({ type: z.literal('error'), message: text }),
  z.object({ type: z.literal('result'), status: text, error: ErrorInfo, stats: maybe(Stats) }),
]);

export const gemini: Adapter = {
  npmPackage: '@google/gemini-cli',
  reportsCost: 'no',
  // On a signal that it can catch while it waits for the model, it removes the whole call from its conversation.
  stopSignal: 'SIGKILL',

  state: (variables) => ({ folders: [join(variables.GEMINI_CLI_HOME || homeOf(variables), '.gemini')] }),

  launch: (request, launcher) => ({
    args: [
      ...['-o', 'stream-json', '--skip-trust'],
      ...withApprovals(request, launcher),
      ...option('-m', request.agent.model),
      ...option('--resume', request.resume?.id),
    ],
    // It would otherwise work in a child process, which `stopSignal` does not reach.
    defaultEnv: { GEMINI_CLI_NO_RELAUNCH: 'true' },
  }),

  attachArgs: ({ args, model }, session) => ['--skip-trust', ...args, ...option('-m', model), `--resume=${session}`],

  reader: (transcript) => (json) => {
    const event = Event.safeParse(json).data;
    switch (event?.type) {
      case 'init':
        return transcript.setSession(event.session_id);
      case 'message':
        return transcript.appendText(event.content);
      case 'tool_use':
        return transcript.addToolCall(event.tool_name, event.parameters, event.tool_id);
      case 'tool_result':
        return transcript.addToolResult(event.error?.message ?? event.output, {
          id: event.tool_id,
          isDenied: REFUSALS.includes(event.error?.type ?? ''),
        });
      case 'error':
        return transcript.recordError({ kind: 'crashed', message: event.message });
      case 'result':
        if (event.stats) {
          const { input_tokens, cached, output_tokens: output } = event.stats;
          transcript.recordUsage({
            costUsd: null,
            tokens: { input: Math.max(0, input_tokens - cached), cached, output },
          });
        }
        if (event.status === 'success') return transcript.end();
        return transcript.end(providerError(event.error?.message ?? transcript.failure?.message ?? 'The turn failed'));
    }
  },

  diagnose(child) {
    const { stderrTail, exitCode } = child;
    if (exitCode === NO_LOGIN_EXIT) return { kind: 'blocked', message: stderrTail.replace(BANNERS, '') };
    const status = KNOWN_STATUSES.find((candidate) => candidate % 256 === exitCode);
    if (status)
      return providerError(
        `The request failed (${status}): ${LAST_ERROR.exec(stderrTail)?.[1] ?? 'see the log'}`,
        status,
      );
    return (
      failureFromStderr(stderrTail, /^Error resuming session/, 'lost-session') ??
      pendingRetryFailure(child, RETRY, PROGRESS)
    );
  },
};

function withApprovals({ agent: { args }, role }: AgentRequest, { writeFile }: Launcher): string[] {
  // The mode that approves only edits has no shell, so it cannot run tests.
  if (role === 'execute') return hasOption(args, APPROVAL_FLAGS) ? args : ['--approval-mode', 'yolo', ...args];
  const policy = writeFile('read-only.policy.toml', READ_ONLY_POLICY);
  return [...withoutOptions(args, [...APPROVAL_FLAGS, '--policy']), '--policy', policy];
}
