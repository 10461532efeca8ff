import { DEFAULT_WORKERS, QUEUE_NAME, SERVER_ADDRESS } from '../domain/settings.ts';
import type { Project } from '../engine/project.ts';
import { usageError } from '../support/errors.ts';
import { oneLine } from '../support/text.ts';
import { sendWorkOfDeadWorker } from '../worker/unsent-work.ts';
import { watchWorker } from '../worker/watchdog.ts';
import { serve } from '../worker/worker.ts';
import { act, requireWorkingGit } from './act.ts';

/** Whatever is left out comes from the clone's settings. */
export interface WorkerRequest {
  temporal?: string;
  queue?: string;
  parallel?: number;
}

export function runWorker(project: Project, request: WorkerRequest, signal: AbortSignal): Promise<void> {
  const { workers, parallel: width } = project.settings;
  const defaults = { ...DEFAULT_WORKERS, ...workers };
  const { temporal = defaults.temporal, queue = defaults.queue, parallel = width } = request;
  const fix = 'Write it as in `lanes worker --temporal temporal.example.com:7233 --queue shop`.';
  if (temporal === undefined) throw usageError("A worker needs the address of Temporal's server.", { fix });
  if (!SERVER_ADDRESS.test(temporal))
    throw usageError(`--temporal must be a host and a port, and is "${oneLine(temporal, 60)}".`, { fix });
  if (!QUEUE_NAME.test(queue))
    throw usageError(`--queue must be a name of letters, digits, dots and dashes, and is "${oneLine(queue, 60)}".`, {
      fix,
    });
  requireWorkingGit(project);
  return act(project, (ws) => serve(ws, { temporal, queue, parallel, timeoutMs: defaults.timeoutMs }, signal));
}

/** Waits for a worker to die, and then ends its commands and sends their work. */
export async function runWatchdog(project: Project, token: string): Promise<void> {
  await watchWorker(project, token);
  await act(project, sendWorkOfDeadWorker);
}
