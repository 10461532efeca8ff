import { isAlive } from '../exec/platform.ts';
import { runChild } from '../exec/run-child.ts';
import { commandProcess } from '../exec/sandbox.ts';
import type { ChildRequest, ChildResult, ProcessId } from '../exec/types.ts';
import { formatDuration } from '../support/text.ts';
import { idleTimer, setAwakeTimeout } from '../support/timer.ts';
import type { AgentFailure, AgentRequest } from './types.ts';

const GRACE_MS = 2000;

type AgentChild = Pick<ChildRequest, 'command' | 'env' | 'input' | 'logFile' | 'onLine'>;

/** Runs an agent's process within the request's limits, and lets the reader of its output stop it early. */
export class AgentProcess {
  readonly #request: AgentRequest;
  readonly #controller = new AbortController();
  #lingerTimer: NodeJS.Timeout | undefined;

  constructor(request: AgentRequest) {
    this.#request = request;
  }

  async run(child: AgentChild, stopSignal?: NodeJS.Signals): Promise<ChildResult> {
    const { cwd, env, sandbox, timeoutMs, elapsedMs = 0, silenceMs, tracker, signal } = this.#request;
    const stop = (): void => this.kill();
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    try {
      const limits = {
        timeoutMs: Math.max(1, timeoutMs - elapsedMs),
        silenceMs,
        tracker,
        signal: this.#controller.signal,
      };
      const request = { ...child, ...limits, cwd, sandbox, env: { ...env, ...child.env } };
      return await (stopSignal ? runWithStopSignal(request, stopSignal) : runChild(request));
    } finally {
      signal.removeEventListener('abort', stop);
      this.cancelLinger();
    }
  }

  kill(): void {
    this.#controller.abort();
  }

  /** Call this once the agent has given its result. It then has `lingerMs` to exit by itself. */
  killAfterLinger(): void {
    this.#lingerTimer ??= setAwakeTimeout(this.#request.lingerMs, () => this.kill());
  }

  cancelLinger(): void {
    clearTimeout(this.#lingerTimer);
    this.#lingerTimer = undefined;
  }
}

/** Returns the failure of a call that was aborted or never started. The agent's output is irrelevant in both cases. */
export function abortOrStartFailure(child: ChildResult, { agent, signal }: AgentRequest): AgentFailure | null {
  if (child.ending === 'aborted' && signal.aborted) return { kind: 'aborted', message: `${agent.name} was stopped` };
  if (child.ending !== 'not-started') return null;
  return { kind: 'blocked', message: `${agent.name} could not be started: ${child.output}` };
}

export function timeoutFailure(child: ChildResult, { agent, timeoutMs, silenceMs }: AgentRequest): AgentFailure | null {
  if (child.ending === 'timeout') {
    return { kind: 'timeout', message: `${agent.name} did not finish within ${formatDuration(timeoutMs)}` };
  }
  if (child.ending !== 'silent') return null;
  return { kind: 'timeout', message: `${agent.name} printed nothing for ${formatDuration(silenceMs)}` };
}

/** Describes a crash with the end of the output, which is where a program usually says why it failed. */
export function crashFailure(child: ChildResult, { agent }: AgentRequest, output: string): AgentFailure {
  const how = child.exitCode === 0 ? 'ended without finishing its turn' : `exited with code ${child.exitCode}`;
  const tail = output.trim().split('\n').slice(-5).join('\n').slice(-400);
  return { kind: 'crashed', message: `${agent.name} ${how}${tail && `: ${tail}`}` };
}

/** Works like `runChild`, except that a child that must be stopped first gets this signal and a short grace period. */
async function runWithStopSignal(
  request: ChildRequest & { silenceMs: number },
  stopSignal: NodeJS.Signals,
): Promise<ChildResult> {
  const { tracker, signal, timeoutMs, silenceMs } = request;
  if (signal?.aborted) return runChild(request);
  const force = new AbortController();
  let child: ProcessId | undefined;
  let ending: ChildResult['ending'] | undefined;

  const interrupt = (why: ChildResult['ending']): void => {
    if (ending || !child || !isAlive(child)) return;
    ending = why;
    timers.push(setAwakeTimeout(GRACE_MS, () => force.abort()));
    try {
      process.kill(commandProcess(child, request.sandbox).pid, stopSignal);
    } catch {
      // It has just exited.
    }
  };
  const abort = (): void => interrupt('aborted');
  const silence = idleTimer(silenceMs, () => interrupt('silent'));
  const timers = [setAwakeTimeout(timeoutMs, () => interrupt('timeout'))];
  signal?.addEventListener('abort', abort);
  try {
    const result = await runChild({
      ...request,
      timeoutMs: timeoutMs + GRACE_MS,
      silenceMs: silenceMs + GRACE_MS,
      signal: force.signal,
      onLine(line) {
        silence.reset();
        request.onLine?.(line);
      },
      tracker: {
        token: tracker.token,
        started(id) {
          child ??= id;
          tracker.started(id);
          if (signal?.aborted) abort();
        },
        ended: (id) => tracker.ended(id),
      },
    });
    return { ...result, ending: ending ?? result.ending };
  } finally {
    silence.clear();
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}
