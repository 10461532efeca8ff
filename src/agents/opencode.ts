import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../support/text.ts';
import {
  type Adapter,
  amount,
  anything,
  count,
  hasOption,
  homeOf,
  knownPrice,
  type Launch,
  type Launcher,
  maybe,
  option,
  text,
  withoutOptions,
} from './adapter.ts';
import { failureFromStderr, pendingRetryFailure, providerError } from './provider-error.ts';
import type { Transcript } from './transcript.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

const EDITING = { external_directory: 'deny' };
const READ_ONLY = { '*': 'deny', read: 'allow', grep: 'allow', glob: 'allow', list: 'allow' };
const HEADLESS_FLAGS = [
  ...['--command', '--file', '-f', '--title', '--variant', '--thinking'],
  ...['--attach', '--username', '-u', '--password', '-p'],
];
const XDG_FOLDERS = {
  XDG_DATA_HOME: '.local/share',
  XDG_STATE_HOME: '.local/state',
  XDG_CACHE_HOME: '.cache',
  XDG_CONFIG_HOME: '.config',
};
const REFUSED = /^The user (has specified a rule|rejected permission)/;
const DISABLED_TOOL = /unavailable tool '(.*?)'/;
const RETRY = /^timestamp=.* message="stream error" .* error\.error="(.*)"/;
const PROGRESS = /^\{"/;

const Config = z.looseObject({ agent: z.record(z.string(), z.unknown()).optional() });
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

  state: (variables) => ({
    folders: Object.entries(XDG_FOLDERS).map(([name, usual]) =>
      join(variables[name] || join(homeOf(variables), usual), 'opencode'),
    ),
  }),

  launch(request, launcher) {
    const { args, env } = (request.role === 'execute' ? asExecutor : asReadOnly)(request, launcher);
    return {
      args: [
        ...['run', '--format', 'json', '--dir', request.cwd],
        // Retries produce no event, so they can only be seen in this log.
        ...['--print-logs', '--log-level', 'ERROR'],
        ...args,
        ...option('-m', request.agent.model),
        ...option('-s', request.resume?.id),
      ],
      env,
    };
  },

  attachArgs: ({ args, model }, session, cwd) => [
    cwd,
    ...withoutOptions(args, HEADLESS_FLAGS),
    ...option('-m', model),
    `--session=${session}`,
  ],

  reader: (transcript) => (json) => {
    const event = Event.safeParse(json).data;
    if (event) transcript.setSession(event.sessionID);
    switch (event?.type) {
      case 'step_start':
        return transcript.markActive();
      case 'text':
        return transcript.addMessage(event.part.text);
      case 'tool_use':
        return readTool(event.part, transcript);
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

/** Without `--auto`, any permission that is set to "ask", such as reading `.env.test`, ends the whole call. */
function asExecutor({ agent: { args } }: AgentRequest, { variables }: Launcher): Launch {
  if (variables.OPENCODE_PERMISSION !== undefined) return { args };
  return {
    args: hasOption(args, ['--auto', '--no-auto']) ? args : ['--auto', ...args],
    env: { OPENCODE_PERMISSION: JSON.stringify(EDITING) },
  };
}

/** An agent's permissions override the global ones. Its name is random, so that no config in the lane can add to them. */
function asReadOnly({ agent }: AgentRequest, { variables, writeFile }: Launcher): Launch {
  const name = `laneway-read-only-${randomBytes(4).toString('hex')}`;
  const own = { [name]: { mode: 'primary', permission: READ_ONLY } };
  const inline = Config.safeParse(parseJson(variables.OPENCODE_CONFIG_CONTENT || '{}')).data;
  return {
    args: [...withoutOptions(agent.args, ['--agent', '--auto']), '--agent', name],
    // The user's inline config may have comments, and then cannot be extended.
    env: inline
      ? { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...inline, agent: { ...inline.agent, ...own } }) }
      : { OPENCODE_CONFIG: writeFile('opencode.json', JSON.stringify({ agent: own })) },
  };
}

function readTool({ tool, state }: z.infer<typeof Tool>, transcript: Transcript): void {
  transcript.addToolCall(tool, state.input);
  transcript.addToolResult(state.error || state.output);
  if (REFUSED.test(state.error)) transcript.recordDenial(tool, state.input);
  const disabled = tool === 'invalid' && DISABLED_TOOL.exec(state.output)?.[1];
  if (disabled) transcript.recordDenial(disabled, '');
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
