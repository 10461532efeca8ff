import * as z from 'zod';
import { type Adapter, amount, anything, count, knownPrice, maybe, option, text, withoutOptions } from './adapter.ts';
import { failureFromStderr, pendingRetryFailure, providerError } from './provider-error.ts';
import type { Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

// With the default of "ask", a step outside the worktree ends the whole call. With "deny", the model can continue.
const EDITING = { external_directory: 'deny' };
const READ_ONLY = {
  '*': 'deny',
  edit: 'deny',
  bash: 'deny',
  read: 'allow',
  grep: 'allow',
  glob: 'allow',
  list: 'allow',
};
const RETRY = /^timestamp=.* message="stream error" .* error\.error="(.*)"/;
const PROGRESS = /^\{"/;

const Tool = z.object({ tool: text, state: z.object({ input: anything, output: text, error: text }) });
const Step = z.object({
  reason: text,
  cost: count,
  tokens: maybe(
    z.object({ input: count, output: count, reasoning: count, cache: z.object({ read: count, write: count }) }),
  ),
});
const ErrorInfo = z.object({
  name: text,
  data: maybe(
    z.object({
      message: text,
      statusCode: amount,
      responseBody: text,
      responseHeaders: maybe(z.object({ 'retry-after': text })),
    }),
  ),
});
const Event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start'), sessionID: text }),
  z.object({ type: z.literal('text'), sessionID: text, part: z.object({ text }) }),
  z.object({ type: z.literal('tool_use'), sessionID: text, part: Tool }),
  z.object({ type: z.literal('step_finish'), sessionID: text, part: Step }),
  z.object({ type: z.literal('error'), sessionID: text, error: ErrorInfo }),
]);

export const opencode: Adapter = {
  npmPackage: 'opencode-ai',
  reportsCost: 'maybe',

  launch: (request) => ({
    args: [
      ...['run', '--format', 'json', '--dir', request.cwd],
      // Retries produce no event, so they can only be seen in this log.
      ...['--print-logs', '--log-level', 'ERROR'],
      // A reviewer cannot choose an opencode agent, because its permissions would override the global ones.
      ...withoutOptions(request.agent.args, request.role === 'review' ? ['--agent', '--auto'] : []),
      ...option('-m', request.agent.model),
      ...option('-s', request.resume?.id),
    ],
    env: { OPENCODE_PERMISSION: permissionsFor(request) },
  }),

  reader: (transcript) => (json) => {
    const event = Event.safeParse(json).data;
    if (event) transcript.setSession(event.sessionID);
    switch (event?.type) {
      case 'step_start':
        return transcript.markActive();
      case 'text':
        return transcript.addMessage(event.part.text);
      case 'tool_use':
        transcript.addToolCall(event.part.tool, event.part.state.input);
        return transcript.addToolResult(event.part.state.error || event.part.state.output);
      case 'step_finish':
        return readStep(event.part, transcript);
      case 'error':
        return transcript.end(failureOf(event.error));
    }
  },

  diagnose: (child) =>
    failureFromStderr(child.stderrTail, /Session not found/, 'lost-session') ??
    pendingRetryFailure(child, RETRY, PROGRESS),
};

function permissionsFor({ role, env }: AgentRequest): string {
  if (role === 'review') return JSON.stringify(READ_ONLY);
  return { ...process.env, ...env }.OPENCODE_PERMISSION ?? JSON.stringify(EDITING);
}

/** opencode has no final event, so the turn ends at the first step that calls no tool. */
function readStep({ reason, cost, tokens }: z.infer<typeof Step>, transcript: Transcript): void {
  transcript.recordUsage({
    costUsd: knownPrice(cost),
    tokens: tokens && {
      input: tokens.input + tokens.cache.write,
      cached: tokens.cache.read,
      output: tokens.output + tokens.reasoning,
    },
  });
  if (reason === 'stop' || reason === 'length') transcript.end();
  else transcript.checkBudget();
}

function failureOf({ name, data }: z.infer<typeof ErrorInfo>): AgentFailure {
  const message = data?.message || name;
  if (name === 'ProviderAuthError') return { kind: 'blocked', message };
  const failure = providerError(`${message} ${data?.responseBody ?? ''}`, data?.statusCode);
  const seconds = Number(data?.responseHeaders?.['retry-after']);
  if (failure.kind === 'quota' && !failure.resetAt && seconds > 0)
    return { ...failure, message, resetAt: Date.now() + seconds * 1000 };
  return { ...failure, message };
}
