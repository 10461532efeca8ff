import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runAgent } from '../../src/agents/run-agent.ts';
import type { AgentEvent, AgentRequest } from '../../src/agents/types.ts';

let serial = 0;

export type Called = Awaited<ReturnType<typeof callAgent>>;

/** `runAgent` with generous limits. Adds its events and logs to the result. */
export async function callAgent(dir: string, request: Partial<AgentRequest> & Pick<AgentRequest, 'agent'>) {
  const { filePrefix = join(dir, 'calls', String(++serial)) } = request;
  const events: AgentEvent[] = [];
  const result = await runAgent({
    role: 'execute',
    cwd: dir,
    prompt: 'Do the task.',
    env: {},
    timeoutMs: 100_000,
    silenceMs: 100_000,
    lingerMs: 100_000,
    signal: new AbortController().signal,
    guardian: { token: `test${process.pid}`, started() {}, ended() {} },
    ...request,
    filePrefix,
    onEvent(event) {
      events.push(event);
      request.onEvent?.(event);
    },
  });
  const read = (suffix: string) => (existsSync(filePrefix + suffix) ? readFileSync(filePrefix + suffix, 'utf8') : null);
  const activity = events.flatMap((event) => (event.type === 'activity' ? [event.text] : []));
  return { ...result, filePrefix, events, activity, log: read('.log'), rawLog: read('.raw.log') };
}
