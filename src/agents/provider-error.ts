import type { ChildResult } from '../exec/types.ts';
import { resetTimeIn } from './reset-time.ts';
import type { AgentFailure } from './types.ts';

const STATUS = /(?:^|\bstatus(?:Code| code)?\W{1,4}|\bcode\W{1,4}|\berror \(|\bHTTP )([45]\d\d)\b/i;
// Some providers send these with status 429, but waiting does not fix them.
const UNPAID = /insufficient[_ ](?:quota|credits|balance|funds)|credit balance|billing_error/i;
const NO_LOGIN =
  /authentication[_ ](?:error|failed)|unauthori[sz]ed|(?:invalid|incorrect|no) (?:x-)?api.key|api.key (?:not valid|is missing)|not logged in|(?:log|sign) ?in again/i;
const LIMITED = /rate.?limit|usage.limit|too many requests|quota|resource.exhausted/i;

/**
 * Classifies a failed request to the model. `message` must come from the harness's own error report, because the model
 * and its tools can print anything.
 */
export function providerError(message: string, status: number | null = null): AgentFailure {
  const report = message.slice(0, 4000);
  const code = status ?? Number(STATUS.exec(report)?.[1] ?? 0);
  if (UNPAID.test(report) || [401, 402, 403].includes(code)) return { kind: 'blocked', message };
  if (code === 429 || (code === 0 && LIMITED.test(report))) {
    return { kind: 'quota', message, resetAt: resetTimeIn(report, new Date()) };
  }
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
