import type { ChildResult } from '../exec/types.ts';
import type { AgentFailure } from './types.ts';

const STATUS = /(?:^|\bstatus(?:Code| code)?\W{1,4}|\bcode\W{1,4}|\berror \(|\bHTTP )([45]\d\d)\b/i;
// Some providers send these with status 429, but waiting does not fix them.
const UNPAID =
  /insufficient[_ ](?:quota|credits|balance|funds)|credit balance|billing_error|(?:extra usage|usage credits) (?:is |are )?required/i;
/** The account's own spending limit, which comes with status 400. */
const SPENDING_LIMIT = /reached your specified (?:\w+ )?API usage limits/i;
const NO_LOGIN =
  /authentication[_ ](?:error|failed)|unauthori[sz]ed|(?:invalid|incorrect|no) (?:x-)?api.key|api.key (?:not valid|is missing)|not logged in|(?:log|sign) ?in again/i;
const LIMITED = /rate.?limit|usage.limit|too many requests|quota|resource.exhausted|overloaded/i;

const MINUTE = 60_000;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: MINUTE, h: 60 * MINUTE, d: 24 * 60 * MINUTE };
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

const EPOCH = /resets_at\W{1,4}(\d{10})\b/;
const UTC_DATE = /regain access on (\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC/;
const DELAY = /(?:try again|retry|resets?) (?:in|after) ~?((?:\d+(?:\.\d+)? ?(?:ms|[smhd])[a-z]*,? ?)+)/i;
const CLOCK = /try again at (?:([a-z]{3}) (\d{1,2})\w\w, (\d{4}) )?(\d{1,2}):(\d\d)\s([AP])M/i;

/**
 * Classifies a failed request to the model. `message` must come from the harness's own error report, because the model
 * and its tools can print anything.
 */
export function providerError(message: string, status: number | null = null): AgentFailure {
  const report = message.slice(0, 4000);
  const code = status ?? Number(STATUS.exec(report)?.[1] ?? 0);
  if (UNPAID.test(report) || [401, 402, 403].includes(code)) return { kind: 'blocked', message };
  const resetAt = resetTimeIn(report, new Date());
  // This limit lasts until the month ends, so without a date there is no point in trying again soon.
  if (SPENDING_LIMIT.test(report)) return resetAt ? { kind: 'quota', message, resetAt } : { kind: 'blocked', message };
  // 529 means that the provider is overloaded, which passes like a rate limit and affects every lane.
  if (code === 429 || code === 529 || (code === 0 && LIMITED.test(report))) return { kind: 'quota', message, resetAt };
  return { kind: code < 500 && NO_LOGIN.test(report) ? 'blocked' : 'crashed', message };
}

/** Returns a failure of this kind if a line of the harness's stderr matches the pattern. */
export function failureFromStderr(
  stderr: string,
  pattern: RegExp,
  kind: 'blocked' | 'lost-session',
): AgentFailure | null {
  const message = stderr.split('\n').findLast((line) => pattern.test(line));
  return message === undefined ? null : { kind, message };
}

/** Returns the error that a harness was still retrying when it timed out, for harnesses that only log their retries. */
export function pendingRetryFailure(
  { ending, output }: ChildResult,
  retry: RegExp,
  progress: RegExp,
): AgentFailure | null {
  if (ending !== 'timeout' && ending !== 'silent') return null;
  const last = output.split('\n').findLast((line) => retry.test(line) || progress.test(line));
  const message = retry.exec(last ?? '')?.[1];
  return message ? providerError(message) : null;
}

/** Returns the time at which a provider's limit resets, in epoch milliseconds, if the error message states it. */
export function resetTimeIn(message: string, now: Date): number | null {
  const epoch = EPOCH.exec(message);
  if (epoch) return Number(epoch[1]) * 1000;
  const date = UTC_DATE.exec(message);
  if (date) return Date.parse(`${date[1]}T${date[2]}Z`) || null;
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
