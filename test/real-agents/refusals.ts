// Error replies in the style of each provider. They imitate the real ones: no provider was called.

export type Refusals = Record<
  'login' | 'unpaid' | 'limit' | 'busy' | 'broken',
  (resetAt: number) => { status: number; headers?: Record<string, string>; error: object }
>;

const refusal = (status: number, error: object, headers?: Record<string, string>) => ({ status, error, headers });
const AN_HOUR = { 'retry-after': '3600' };

export const anthropic: Refusals = {
  login: () => refusal(401, { type: 'authentication_error', message: 'invalid x-api-key' }),
  unpaid: () => refusal(400, { type: 'invalid_request_error', message: 'Your credit balance is too low.' }),
  limit: (resetAt) =>
    refusal(
      429,
      { type: 'rate_limit_error', message: 'This request would exceed your rate limit.' },
      {
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-reset': String(resetAt / 1000),
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      },
    ),
  busy: () => refusal(429, { type: 'rate_limit_error', message: 'Slow down.' }, AN_HOUR),
  broken: () => refusal(400, { type: 'invalid_request_error', message: 'The request makes no sense.' }),
};

export const openai: Refusals = {
  login: () => refusal(401, { code: 'invalid_api_key', message: 'Incorrect API key provided.' }),
  unpaid: () =>
    refusal(
      429,
      { type: 'insufficient_quota', code: 'insufficient_quota', message: 'No credit is left.' },
      { 'retry-after': '1' },
    ),
  limit: (resetAt) =>
    refusal(
      429,
      {
        type: 'usage_limit_reached',
        message: 'The usage limit has been reached.',
        plan_type: 'plus',
        resets_at: resetAt / 1000,
      },
      { 'retry-after': '1' },
    ),
  busy: () => refusal(429, { type: 'rate_limit_exceeded', message: 'Rate limit reached.' }, AN_HOUR),
  broken: () => refusal(400, { type: 'invalid_request_error', message: 'The request makes no sense.' }),
};

const dailyQuota = {
  '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
  violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }],
};
const exhausted = { code: 429, status: 'RESOURCE_EXHAUSTED' };

export const google: Refusals = {
  login: () => refusal(401, { code: 401, status: 'UNAUTHENTICATED', message: 'The credentials are wrong.' }),
  unpaid: () => refusal(403, { code: 403, status: 'PERMISSION_DENIED', message: 'Billing is turned off.' }),
  limit: () => refusal(429, { ...exhausted, message: 'Quota exceeded: check your billing.', details: [dailyQuota] }),
  busy: () => refusal(429, { ...exhausted, message: 'Slow down.' }),
  broken: () => refusal(400, { code: 400, status: 'INVALID_ARGUMENT', message: 'The request makes no sense.' }),
};
