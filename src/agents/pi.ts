import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import {
  type Adapter,
  anything,
  blocks,
  count,
  hasOption,
  homeOf,
  knownPrice,
  type Launcher,
  maybe,
  option,
  text,
  withoutOptions,
} from './adapter.ts';
import { failureFromStderr, providerError } from './provider-error.ts';
import type { Transcript } from './transcript.ts';
import type { AgentRequest } from './types.ts';

const READ_ONLY = ['--tools', 'read,grep,find,ls'];
const APPROVE = ['--approve', '-a'];
const NEEDS_TRUST = ['.pi', '.agents/skills'];
/** Pi has no permissions, but `--tools` leaves tools out. */
const DISABLED_TOOL = /^Tool \S+ not found$/;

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
  z.object({ type: z.literal('tool_execution_start'), toolCallId: text, toolName: text, args: anything }),
  z.object({ type: z.literal('tool_execution_end'), toolCallId: text, result: z.object({ content: blocks }) }),
]);

export const pi: Adapter = {
  npmPackage: '@earendil-works/pi-coding-agent',
  reportsCost: 'maybe',

  state(variables) {
    const home = homeOf(variables);
    const folders = [variables.PI_CODING_AGENT_DIR || '~/.pi/agent', variables.PI_CODING_AGENT_SESSION_DIR];
    return { folders: folders.flatMap((folder) => folder?.replace(/^~(?=\/)/, () => home) ?? []) };
  },

  launch: async (request, launcher) => ({
    args: [
      ...['-p', '--mode', 'json'],
      ...(await withTrust(request, launcher)),
      ...option('--model', request.agent.model),
      ...option('--session', request.resume?.id),
    ],
  }),

  // Pi takes the word after a flag as its value, whatever it starts with.
  attachArgs: ({ args, model }, session) => [...args, ...option('--model', model), '--session', session],

  reader: (transcript) => (json) => {
    const event = Event.safeParse(json).data;
    switch (event?.type) {
      case 'session':
        return transcript.setSession(event.id);
      case 'message_end':
        return readMessage(event.message, transcript);
      case 'tool_execution_start':
        return transcript.addToolCall(event.toolName, event.args, event.toolCallId);
      case 'tool_execution_end':
        return transcript.addToolResult(event.result.content, {
          id: event.toolCallId,
          isDenied: DISABLED_TOOL.test(event.result.content),
        });
    }
  },

  diagnose: ({ stderrTail }) =>
    failureFromStderr(
      stderrTail,
      /No session found|Session found in different project|Fork this session/,
      'lost-session',
    ) ?? failureFromStderr(stderrTail, /No API key|No models available/, 'blocked'),
};

/** Pi trusts a project by its path, which is new for a lane. Only an executor runs its extensions, which can write. */
async function withTrust({ agent: { args }, role, cwd }: AgentRequest, launcher: Launcher): Promise<string[]> {
  const mustChoose = NEEDS_TRUST.some((name) => existsSync(join(cwd, name))) && (await knowsTrust(launcher));
  if (role !== 'execute')
    return [
      ...withoutOptions(args, ['--tools', '-t', ...APPROVE]),
      ...(mustChoose ? ['--no-approve'] : []),
      ...READ_ONLY,
    ];
  return mustChoose && !hasOption(args, [...APPROVE, '--no-approve', '-na']) ? ['--approve', ...args] : args;
}

/** Before 0.79, Pi loads every project's files and rejects the flags for trust. */
async function knowsTrust({ ask }: Launcher): Promise<boolean> {
  const { stdout, stderr } = await ask(['--version']);
  const [, major, minor] = /^(\d+)\.(\d+)\./m.exec(`${stdout}\n${stderr}`) ?? [];
  return Number(major) > 0 || Number(minor) >= 79;
}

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
