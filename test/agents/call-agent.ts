import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { runAgent } from '../../src/agents/run-agent.ts';
import type { AgentEvent, AgentRequest } from '../../src/agents/types.ts';
import { temporaryRoot } from '../../src/exec/temporary-folder.ts';
import { awakeNow } from '../../src/support/timer.ts';
import { until } from '../support/until.ts';

let serial = 0;

export type Called = Awaited<ReturnType<typeof callAgent>>;

/** `runAgent` with generous limits. Adds its events and logs to the result. */
export async function callAgent(dir: string, request: Partial<AgentRequest> & Pick<AgentRequest, 'agent'>) {
  const { filePrefix = join(dir, 'calls', String(++serial)) } = request;
  const token = randomBytes(8).toString('hex');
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
    tracker: { token, started() {}, ended() {} },
    ...request,
    filePrefix,
    onEvent(event) {
      events.push(event);
      request.onEvent?.(event);
    },
  });
  rmSync(temporaryRoot(token), { recursive: true, force: true });
  const read = (suffix: string) => (existsSync(filePrefix + suffix) ? readFileSync(filePrefix + suffix, 'utf8') : null);
  const activity = events.flatMap((event) => (event.type === 'activity' ? [event.text] : []));
  return { ...result, filePrefix, events, activity, log: read('.log'), rawLog: read('.raw.log') };
}

/** Stops the clock until the agent is ready and then lets `ms` pass, so that no limit beats a slow start. */
export async function outOfTime<T>(ms: number, isReady: () => boolean, call: () => Promise<T>): Promise<T> {
  const realNow = performance.now.bind(performance);
  const now = vi.spyOn(performance, 'now').mockReturnValue(realNow());
  try {
    const result = call();
    await Promise.race([result, until(isReady)]);
    let skipped = 0;
    now.mockImplementation(() => realNow() + skipped);
    // One long step would be taken for a suspended process, and would not count.
    for (; skipped <= ms; skipped += 100) awakeNow();
    return await result;
  } finally {
    now.mockRestore();
  }
}
