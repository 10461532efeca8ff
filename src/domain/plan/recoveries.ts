import { formatDuration, plural } from '../../support/text.ts';
import type { RetrySettings, Settings } from '../settings.ts';

const MANUAL_STEPS = {
  agent: 'lanes retry <id>',
  timeout: 'lanes retry <id>, after lanes edit <id> --timeout <time> if it needs longer',
  setup: 'fix setup in lanes.yaml and run lanes retry <id>',
  collision: 'lanes merge <id> --accept-collisions, or lanes retry <id>',
  conflict: 'lanes retry <id>',
  integration: 'lanes retry <id> --note <what broke>',
} as const;
const RETRYABLE = Object.keys(MANUAL_STEPS) as (keyof typeof MANUAL_STEPS)[];

/** Describes what follows each kind of failure: the automatic retries, and then the command for the user to run. */
export function recoveries({ retry }: Settings): { failure: string; retry: string }[] {
  return [
    { failure: 'lost conversation', retry: 'lanes retry <id>, which keeps the work' },
    { failure: 'wrong task', retry: 'lanes edit <id> --prompt <text> and lanes retry <id> --fresh' },
    { failure: 'broken tree', retry: 'lanes retry <id> --fresh' },
    { failure: 'spent quota', retry: `${onQuota(retry)}, then lanes retry --failed and lanes run` },
    ...RETRYABLE.map((failure) => ({
      failure,
      retry:
        retry[failure] > 0
          ? `retried ${plural(retry[failure], 'time')}, then ${MANUAL_STEPS[failure]}`
          : MANUAL_STEPS[failure],
    })),
  ];
}

export function recoverySummary(retry: RetrySettings): string {
  const retried = RETRYABLE.filter((failure) => retry[failure] > 0).map((failure) => `${failure} ×${retry[failure]}`);
  const automatic = retried.length > 0 ? `Retries ${retried.join(', ')}` : 'No automatic retries';
  return `${automatic}; on a spent quota it ${onQuota(retry)}`;
}

function onQuota({ quota, quotaLimitMs }: RetrySettings): string {
  return quota === 'wait' ? `waits up to ${formatDuration(quotaLimitMs)}` : 'stops the run';
}
