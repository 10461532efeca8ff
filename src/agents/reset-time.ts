const MINUTE = 60_000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: MINUTE, h: 60 * MINUTE, d: 24 * 60 * MINUTE };
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

const EPOCH = /resets_at\W{1,4}(\d{10})\b/;
const DELAY = /(?:try again|retry|resets?) (?:in|after) ~?((?:\d+(?:\.\d+)? ?(?:ms|[smhd])[a-z]*,? ?)+)/i;
const CLOCK = /try again at (?:([a-z]{3}) (\d{1,2})\w\w, (\d{4}) )?(\d{1,2}):(\d\d)\s([AP])M/i;

/** Returns the time at which a provider's limit resets, in epoch milliseconds, if the error message states it. */
export function resetTimeIn(message: string, now: Date): number | null {
  const epoch = EPOCH.exec(message);
  if (epoch) return Number(epoch[1]) * 1000;
  const delay = DELAY.exec(message)?.[1];
  if (delay) return now.getTime() + durationOf(delay);
  const clock = CLOCK.exec(message);
  return clock && localTime(clock, now);
}

function durationOf(words: string): number {
  const parts = [...words.toLowerCase().matchAll(/([\d.]+) ?(ms|[smhd])/g)];
  return Math.ceil(parts.reduce((sum, [, number, unit = '']) => sum + Number(number) * (UNIT_MS[unit] ?? 0), 0));
}

/**
 * The message omits the date if it is today, and always omits seconds, so this returns the end of the stated minute.
 */
function localTime([, month, day, year, hour, minute, half]: RegExpExecArray, now: Date): number {
  const time = new Date(now);
  if (month) time.setFullYear(Number(year), MONTHS.indexOf(month.toLowerCase()), Number(day));
  time.setHours((Number(hour) % 12) + (half?.toUpperCase() === 'P' ? 12 : 0), Number(minute), 0, 0);
  return time.getTime() + MINUTE;
}
