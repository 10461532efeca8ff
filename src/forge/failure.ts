import { STATUS_CODES } from 'node:http';
import { RequestError } from '@octokit/request-error';
import * as z from 'zod';
import { hasCode, LanesError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';

/** GitHub asks for at least a minute when it names no time. */
const SECONDARY_LIMIT_WAIT_MS = 60_000;

const ErrorReply = z.object({
  message: z.string(),
  errors: z.array(z.object({ message: z.string().optional() })).catch([]),
});

type Reply = NonNullable<RequestError['response']>;

/** Words a failed request. The original is not kept as the cause, since it may quote the token. */
export function forgeError(error: unknown, { url, action, token }: Record<'url' | 'action' | 'token', string>): Error {
  const clean = (text: string): string => oneLine(text.replaceAll(token, '[token]'), 400).replace(/\.$/, '');
  const unavailable = (cause: string, retryAt: number | null = null): Error =>
    new LanesError('forge-unavailable', { url, cause: clean(cause), retryAt });

  // Anything else comes from a reply that cannot be read, such as a proxy's login page.
  if (!(error instanceof RequestError)) return unavailable('its reply is not what its API describes');
  if (!error.response) return unavailable(error.message || 'the connection failed');

  const { status } = error;
  const cause = explanation(error.response);
  const retryAt = retryTime(error.response, cause);
  if (status === 429 || (status === 403 && retryAt !== null)) return unavailable('it is limiting the rate', retryAt);
  if (status === 408 || status >= 500) return unavailable(`${status} ${cause}`, retryAt);
  return new LanesError('forge-refused', { url, action, status, cause: clean(cause) });
}

/** For `catch`: answers with `value` if the forge refused with one of these statuses. */
export function ifRefused<T>(statuses: number[], value: T): (error: unknown) => T {
  return (error) => {
    if (hasCode(error, 'forge-refused') && statuses.includes(error.facts.status)) return value;
    throw error;
  };
}

function explanation({ data, status }: Reply): string {
  const reply = ErrorReply.safeParse(data).data;
  const messages = [reply, ...(reply?.errors ?? [])].flatMap((part) => part?.message || []);
  return messages.join(': ') || (STATUS_CODES[status] ?? 'no reason given');
}

function retryTime({ headers }: Reply, cause: string): number | null {
  // Either seconds or a date.
  const after = String(headers['retry-after']);
  const times = [
    /^\d+$/.test(after) ? Date.now() + Number(after) * 1000 : Date.parse(after),
    headers['x-ratelimit-remaining'] === '0' && Number(headers['x-ratelimit-reset']) * 1000,
    /secondary rate/i.test(cause) && Date.now() + SECONDARY_LIMIT_WAIT_MS,
  ];
  return times.find(Boolean) || null;
}
