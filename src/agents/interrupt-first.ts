import { isAlive } from '../exec/platform.ts';
import { runChild } from '../exec/run-child.ts';
import type { ChildRequest, ChildResult, ProcessId } from '../exec/types.ts';
import { idleTimer, timerAfter } from '../support/timer.ts';

const GRACE_MS = 2000;

/** Works like `runChild`, except that a child that must be stopped first gets SIGINT and a short grace period. */
export async function runWithSigint(request: ChildRequest & { silenceMs: number }): Promise<ChildResult> {
  const { guardian, signal, timeoutMs, silenceMs } = request;
  if (signal?.aborted) return runChild(request);
  const force = new AbortController();
  let child: ProcessId | undefined;
  let ending: ChildResult['ending'] | undefined;

  const interrupt = (why: ChildResult['ending']): void => {
    if (ending || !child || !isAlive(child)) return;
    ending = why;
    timers.push(timerAfter(GRACE_MS, () => force.abort()));
    try {
      process.kill(child.pid, 'SIGINT');
    } catch {
      // It has just exited.
    }
  };
  const abort = (): void => interrupt('aborted');
  const silence = idleTimer(silenceMs, () => interrupt('silent'));
  const timers = [timerAfter(timeoutMs, () => interrupt('timeout'))];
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
      guardian: {
        token: guardian.token,
        started(id) {
          child = id;
          guardian.started(id);
          if (signal?.aborted) abort();
        },
        ended: (id) => guardian.ended(id),
      },
    });
    return { ...result, ending: ending ?? result.ending };
  } finally {
    silence.clear();
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener('abort', abort);
  }
}
