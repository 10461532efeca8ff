import { runChild } from '../exec/run-child.ts';
import type { ChildRequest, ChildResult } from '../exec/types.ts';
import { formatDuration } from '../support/text.ts';
import { timerAfter } from '../support/timer.ts';
import { runInterruptingFirst } from './interrupt-first.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

type AgentChild = Pick<ChildRequest, 'command' | 'env' | 'input' | 'logFile' | 'onLine'>;

/** Runs an agent's process within the request's limits, and lets whoever reads its output end it sooner. */
export class Cutoff {
  readonly #request: AgentRequest;
  readonly #controller = new AbortController();
  #lingering: NodeJS.Timeout | undefined;

  constructor(request: AgentRequest) {
    this.#request = request;
  }

  async run(child: AgentChild, interruptFirst = false): Promise<ChildResult> {
    const { cwd, env, timeoutMs, elapsedMs = 0, silenceMs, guardian, signal } = this.#request;
    const stop = (): void => this.now();
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    try {
      const limits = {
        timeoutMs: Math.max(1, timeoutMs - elapsedMs),
        silenceMs,
        guardian,
        signal: this.#controller.signal,
      };
      return await (interruptFirst ? runInterruptingFirst : runChild)({
        ...child,
        ...limits,
        cwd,
        env: { ...env, ...child.env },
      });
    } finally {
      signal.removeEventListener('abort', stop);
      this.keepGoing();
    }
  }

  now(): void {
    this.#controller.abort();
  }

  /** The agent has given its result, and has a little longer to exit by itself. */
  afterLinger(): void {
    this.#lingering ??= timerAfter(this.#request.lingerMs, () => this.now());
  }

  keepGoing(): void {
    clearTimeout(this.#lingering);
    this.#lingering = undefined;
  }
}

/** The failure of a call that was stopped from outside or never began: what the agent printed does not matter. */
export function interruption(child: ChildResult, { agent, signal }: AgentRequest): AgentFailure | null {
  if (child.ending === 'aborted' && signal.aborted) return { kind: 'aborted', message: `${agent.name} was stopped` };
  if (child.ending !== 'not-started') return null;
  return { kind: 'blocked', message: `${agent.name} could not be started: ${child.output}` };
}

export function timeOut(child: ChildResult, { agent, timeoutMs, silenceMs }: AgentRequest): AgentFailure | null {
  if (child.ending === 'timeout') {
    return { kind: 'timeout', message: `${agent.name} did not finish within ${formatDuration(timeoutMs)}` };
  }
  if (child.ending !== 'silent') return null;
  return { kind: 'timeout', message: `${agent.name} printed nothing for ${formatDuration(silenceMs)}` };
}

/** Quotes the end of the output, where a program says why it gave up. */
export function crash(child: ChildResult, { agent }: AgentRequest, output: string): AgentFailure {
  const how = child.exitCode === 0 ? 'ended without finishing its turn' : `exited with code ${child.exitCode}`;
  const lastWords = output.trim().split('\n').slice(-5).join('\n').slice(-400);
  return { kind: 'crashed', message: `${agent.name} ${how}${lastWords && `: ${lastWords}`}` };
}
