// All time limits use this clock, which pauses while the process is suspended: when a laptop sleeps, in a paused
// container or after Ctrl-Z. No system clock excludes all of those.

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const TICK_MS = 100;
/** A longer gap between two ticks means that the process was suspended, so it counts for only this much. */
const MAX_GAP_MS = 400;

let clock: { readAt: number; awakeMs: number } | undefined;

/** Returns the milliseconds for which this process has been awake, from an arbitrary starting point. */
export function awakeNow(): number {
  const now = performance.now();
  if (!clock) {
    clock = { readAt: now, awakeMs: 0 };
    setInterval(awakeNow, TICK_MS).unref();
  }
  clock.awakeMs += Math.min(now - clock.readAt, MAX_GAP_MS);
  clock.readAt = now;
  return clock.awakeMs;
}

/**
 * Works like `setTimeout`, but does not count time during which the process is suspended. `clearTimeout` cancels it.
 */
export function setAwakeTimeout(ms: number, fire: () => void): NodeJS.Timeout {
  const due = awakeNow() + ms;
  const timer = setInterval(
    () => {
      if (awakeNow() < due) return;
      clearInterval(timer);
      fire();
    },
    Math.min(ms, TICK_MS),
  );
  return timer;
}

export interface IdleTimer {
  reset(): void;
  clear(): void;
}

/**
 * Calls `fire` after `ms` of awake time without a `reset`. Pending output is read first, since it may reset the timer.
 */
export function idleTimer(ms: number, fire: () => void): IdleTimer {
  let resetAt = awakeNow();
  let firing: NodeJS.Immediate | undefined;
  const check = (): void => {
    const left = resetAt + ms - awakeNow();
    if (left > 0) timer = wait(left);
    else fire();
  };
  const wait = (forMs: number): NodeJS.Timeout =>
    setAwakeTimeout(forMs, () => {
      firing = setImmediate(check);
    });
  let timer = wait(ms);
  return {
    reset() {
      resetAt = awakeNow();
    },
    clear() {
      clearImmediate(firing);
      clearTimeout(timer);
    },
  };
}

/** Calls `poll` at intervals while `work` runs. If `poll` fails, its error is thrown once the work has ended. */
export async function pollDuring<T>(
  work: () => Promise<T>,
  intervalMs: number,
  poll: (count: number) => Promise<void>,
): Promise<T> {
  const done = new AbortController();
  const repeat = async (): Promise<void> => {
    for (let count = 1; await sleep(intervalMs, true, { signal: done.signal }).catch(() => false); count++)
      await poll(count);
  };
  const polling = repeat();
  polling.catch(() => {});
  try {
    return await work();
  } finally {
    done.abort();
    await polling;
  }
}

/** Resolves as `work` does, or with undefined once `graceMs` have passed since the signal aborted. */
export async function unlessAborted<T>(work: Promise<T>, signal: AbortSignal, graceMs = 0): Promise<T | undefined> {
  const done = new AbortController();
  const giveUp = async (): Promise<undefined> => {
    if (!signal.aborted) await once(signal, 'abort', { signal: done.signal });
    return sleep(graceMs, undefined, { signal: done.signal });
  };
  return Promise.race([work, giveUp()]).finally(() => done.abort());
}
