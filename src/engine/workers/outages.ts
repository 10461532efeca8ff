import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkerSettings } from '../../domain/settings.ts';
import { hasCode, LanesError } from '../../support/errors.ts';
import { awakeNow } from '../../support/timer.ts';
import { Temporal } from '../../temporal/temporal.ts';
import { type Connected, remoteOf } from '../remote/connection.ts';
import { presenceQueue } from './protocol.ts';

// Jobs need the server, a worker and the remote. An outage of one is waited out for a while, and then ends the run.

/** With one of these errors no lane can work, so they end a run. */
export const WORKERS_GONE = [
  'temporal-not-installed',
  'temporal-unavailable',
  'no-worker',
  'no-way-to-workers',
] as const;

/** An outage is waited out for this many times `workers.timeout`. */
export const PATIENCE = 10;

type Outage = LanesError<'temporal-unavailable' | 'no-worker' | 'remote-unavailable'>;

/** Repeats `work` while it fails because of an outage. Throws the last failure once patience runs out. */
export async function despiteOutage<T>(
  work: () => Promise<T>,
  { timeoutMs, signal, onWait }: { timeoutMs: number; signal: AbortSignal; onWait?: (outage: Outage) => void },
): Promise<T> {
  const deadline = awakeNow() + PATIENCE * timeoutMs;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!hasCode(error, 'temporal-unavailable', 'no-worker', 'remote-unavailable') || awakeNow() > deadline)
        throw error;
      onWait?.(error);
      await sleep(timeoutMs / PATIENCE, undefined, { signal });
    }
  }
}

export async function requireWorker(temporal: Temporal, { temporal: address, queue }: WorkerSettings): Promise<void> {
  if (!(await temporal.hasWorker(presenceQueue(queue)))) throw new LanesError('no-worker', { address, queue });
}

/** Throws unless git may push to the remote, the server answers and a worker listens. It leaves nothing open. */
export async function requireWorkers(ws: Connected, options: WorkerSettings): Promise<void> {
  await remoteOf(ws).checkPush();
  const temporal = await Temporal.connect(options.temporal);
  await requireWorker(temporal, options).finally(() => temporal.close());
}
