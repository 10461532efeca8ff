/** `setTimeout`, which by itself fires at once when asked to wait for more than 24 days. */
export function timerAfter(ms: number, fire: () => void): NodeJS.Timeout {
  return setTimeout(fire, Math.min(ms, 2 ** 31 - 1));
}

export interface Silence {
  heard(): void;
  clear(): void;
}

/** Fires when nothing has been heard for `ms`. After a stall, as by Ctrl-Z, output that is waiting is read first. */
export function watchSilence(ms: number, fire: () => void): Silence {
  let firing: NodeJS.Immediate | undefined;
  let timer: NodeJS.Timeout | undefined = timerAfter(ms, () => {
    firing = setImmediate(fire);
  });
  return {
    heard() {
      clearImmediate(firing);
      timer?.refresh();
    },
    clear() {
      clearImmediate(firing);
      clearTimeout(timer);
      timer = undefined;
    },
  };
}
