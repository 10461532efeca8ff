import { formatDuration, plural } from '../../support/text.ts';
import type { RetrySettings, Settings } from '../settings.ts';

const BY_HAND = {
  agent: 'lanes retry <id>',
  timeout: 'lanes retry <id>, after lanes edit <id> --timeout <time> if it needs longer',
  setup: 'mend setup in lanes.yaml and run lanes retry <id>',
  collision: 'lanes merge <id> --accept-collisions, or lanes retry <id>',
  conflict: 'lanes retry <id>',
  integration: 'lanes retry <id> --note <what broke>',
} as const;
const COUNTED = Object.keys(BY_HAND) as (keyof typeof BY_HAND)[];

/** What follows each kind of failure: what happens by itself, and then what a person runs. */
export function recoveries({ retry }: Settings): { failure: string; retry: string }[] {
  return [
    { failure: 'lost conversation', retry: 'lanes retry <id>, which keeps the work' },
    { failure: 'wrong task', retry: 'lanes edit <id> --prompt <text> and lanes retry <id> --fresh' },
    { failure: 'broken tree', retry: 'lanes retry <id> --fresh' },
    { failure: 'spent quota', retry: `${onQuota(retry)}, then lanes retry --failed and lanes run` },
    ...COUNTED.map((failure) => ({
      failure,
      retry:
        retry[failure] > 0 ? `retried ${plural(retry[failure], 'time')}, then ${BY_HAND[failure]}` : BY_HAND[failure],
    })),
  ];
}

export function recoverySummary(retry: RetrySettings): string {
  const retried = COUNTED.filter((failure) => retry[failure] > 0).map((failure) => `${failure} ×${retry[failure]}`);
  const automatic = retried.length > 0 ? `Retries ${retried.join(', ')}` : 'No automatic retries';
  return `${automatic}; on a spent quota it ${onQuota(retry)}`;
}

function onQuota({ quota, quotaLimitMs }: RetrySettings): string {
  return quota === 'wait' ? `waits up to ${formatDuration(quotaLimitMs)}` : 'stops the run';
}
