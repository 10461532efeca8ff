/** `setTimeout`, which by itself fires at once when asked to wait for more than 24 days. */
export function timerAfter(ms: number, fire: () => void): NodeJS.Timeout {
  return setTimeout(fire, Math.min(ms, 2 ** 31 - 1));
}
