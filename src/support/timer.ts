// Every time limit is measured here, on a clock that stands still while this process does: in a laptop's sleep, in a
// paused container or after Ctrl-Z. No system clock leaves all of those out.

const TICK_MS = 100;
/** A longer gap between two ticks was a freeze, and counts for only this much. */
const LONGEST_GAP_MS = 400;

let clock: { readAt: number; awakeMs: number } | undefined;

/** Milliseconds for which this process has been awake, from an arbitrary start. */
export function awakeNow(): number {
  const now = performance.now();
  if (!clock) {
    clock = { readAt: now, awakeMs: 0 };
    setInterval(awakeNow, TICK_MS).unref();
  }
  clock.awakeMs += Math.min(now - clock.readAt, LONGEST_GAP_MS);
  clock.readAt = now;
  return clock.awakeMs;
}

/** `setTimeout` in waking time. `clearTimeout` cancels it. */
export function timerAfter(ms: number, fire: () => void): NodeJS.Timeout {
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

export interface Silence {
  heard(): void;
  clear(): void;
}

/** Fires when nothing has been heard for `ms` of waking time. Output that is waiting is read first. */
export function watchSilence(ms: number, fire: () => void): Silence {
  let heardAt = awakeNow();
  let firing: NodeJS.Immediate | undefined;
  const look = (): void => {
    const left = heardAt + ms - awakeNow();
    if (left > 0) timer = wait(left);
    else fire();
  };
  const wait = (forMs: number): NodeJS.Timeout =>
    timerAfter(forMs, () => {
      firing = setImmediate(look);
    });
  let timer = wait(ms);
  return {
    heard() {
      heardAt = awakeNow();
    },
    clear() {
      clearImmediate(firing);
      clearTimeout(timer);
    },
  };
}
