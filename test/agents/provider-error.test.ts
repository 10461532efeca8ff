import { expect, test } from 'vitest';
import { providerError, resetTimeIn } from '../../src/agents/provider-error.ts';

test.each([
  ['unexpected status 403 Forbidden', 'blocked'],
  ['mock API error (402): pay first', 'blocked'],
  ['429 {"error":{"code":"insufficient_quota"}}', 'blocked'],
  ['400 API key not valid', 'blocked'],
  ['exceeded retry limit, last status: 429 Too Many Requests', 'quota'],
  ['You have hit your ChatGPT usage limit', 'quota'],
  ['500 the rate limit service is down', 'crashed'],
  ['529 overloaded', 'quota'],
  ['429 Extra usage is required for long context requests.', 'blocked'],
  ["429 You're out of extra usage. It resets at 3pm.", 'quota'],
  ['400 You have reached your specified API usage limits.', 'blocked'],
  [
    '400 You have reached your specified workspace API usage limits. You will regain access on 2040-01-01 at 00:00 UTC.',
    'quota',
  ],
  ['the prompt has 429 tokens too many (request 401)', 'crashed'],
  ['connect ECONNREFUSED 127.0.0.1:429', 'crashed'],
])('%j is %s', (message, kind) => {
  expect(providerError(message).kind).toBe(kind);
});

const NOW = new Date(2030, 5, 10, 9, 30);
const later = (seconds: number) => NOW.getTime() + seconds * 1000;

test.each([
  ['{"resets_at":1900000000}', 1_900_000_000_000],
  ['Try again in ~12 min.', later(720)],
  ['Please retry in 1.5s', later(1.5)],
  ['try again in 250ms', later(0.25)],
  ['Your quota will reset after 1h2m3s.', later(3723)],
  ['try again in 2 days 3 hours', later(51 * 3600)],
  ['try again at 12:03 PM.', new Date(2030, 5, 10, 12, 4).getTime()],
  ['try again at Jul 1st, 2030 12:59 AM.', new Date(2030, 6, 1, 1, 0).getTime()],
  ['You will regain access on 2030-07-01 at 00:00 UTC.', Date.UTC(2030, 6)],
  ['try again later', null],
])('the reset time in %j', (message, time) => {
  expect(resetTimeIn(message, NOW)).toBe(time);
});
