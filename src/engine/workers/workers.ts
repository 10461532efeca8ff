import { setTimeout as sleep } from 'node:timers/promises';
import type { CommitId, RefName } from '../../domain/ids.ts';
import type { WorkerSettings } from '../../domain/settings.ts';
import type { Task } from '../../domain/task.ts';
import { warnOnce } from '../../store/runs.ts';
import { hasCode, LanesError, messageOf } from '../../support/errors.ts';
import { formatDuration } from '../../support/text.ts';
import { awakeNow, pollDuring, unlessAborted } from '../../support/timer.ts';
import { type Ending, type Started, Temporal } from '../../temporal/temporal.ts';
import type { Workspace } from '../workspace.ts';
import { JobRefs } from './job-refs.ts';
import { type Handlers, Lease } from './lease.ts';
import { withoutSecrets } from './mask.ts';
import { despiteOutage, PATIENCE, requireWorker, WORKERS_GONE } from './outages.ts';
import {
  type Batch,
  buildId,
  CANCEL_GRACE_MS,
  checksQueue,
  type Job,
  type JobCalls,
  type JobResult,
  ownQueue,
  type PassRequest,
  type Reply,
  type StageRequest,
  settingsToSend,
} from './protocol.ts';

/** How often a job may be lost before its task fails. */
const MAX_TRIES = 3;
/** A job has at most two batches under way: its calls, and the one that renews its lease. */
const MAX_BATCHES = 2000;

/** One attempt at a job, as its caller describes it. */
export interface Attempt<Calls extends JobCalls> {
  task: Pick<Task, 'id' | 'record'>;
  request: PassRequest | StageRequest;
  /** The commits that the worker needs. */
  commits: readonly CommitId[];
  logsDir: string;
  /** The worker that gets the job if it is listening. */
  preferred?: string;
  /** `output` is the ref to which the worker pushes, and `signal` aborts when the attempt is over. */
  handlers(output: RefName, signal: AbortSignal): Handlers<Calls>;
}

/** `lost` is a sentence that says what became of the job. */
type Attempted<Outcome> = { outcome: Outcome } | { lost: string };

const activityOfPass = ({ record }: Pick<Task, 'record'>): string => `pass-${record}`;

/** A coordinator's connection to its workers. */
export class Workers {
  private readonly leases = new Map<string, Lease>();
  private readonly refs: JobRefs;
  /** When a worker last showed that it can do this board's jobs. */
  private workedAt = awakeNow();

  private constructor(
    private readonly ws: Workspace,
    private readonly temporal: Temporal,
    private readonly options: WorkerSettings,
  ) {
    this.refs = new JobRefs(ws);
  }

  static async connect(ws: Workspace, options: WorkerSettings): Promise<Workers> {
    const temporal = await Temporal.connect(options.temporal);
    try {
      await requireWorker(temporal, options);
      const workers = new Workers(ws, temporal, options);
      const failAll = (error: unknown): void => {
        for (const lease of workers.leases.values()) lease.failure.abort(error);
      };
      await temporal.serve(
        ownQueue(options.queue, ws.token),
        MAX_BATCHES,
        (batch: Batch) => workers.answer(batch),
        failAll,
      );
      return workers;
    } catch (error) {
      await temporal.close();
      throw error;
    }
  }

  /**
   * Runs a job once. A worker that cannot even start it always has room, and would take every retry. So the job is
   * offered again for as long as other workers are at work, which will have room in time.
   */
  async attempt<Calls extends JobCalls, Outcome>(
    attempt: Attempt<Calls>,
    signal: AbortSignal,
  ): Promise<Attempted<Outcome>> {
    const { timeoutMs } = this.options;
    let refusedAt: number | undefined;
    for (let offer = attempt; ; offer = { ...attempt, preferred: undefined }) {
      const ended = await this.offer<Calls, Outcome>(offer, signal);
      if (!('refused' in ended)) return ended;
      refusedAt ??= awakeNow();
      if (awakeNow() - Math.max(refusedAt, this.workedAt) > timeoutMs)
        throw new LanesError('workers-refused', { last: ended.refused });
      warnOnce(this.ws.board, `${ended.refused} Its jobs are offered to other workers.`);
      await sleep(timeoutMs / PATIENCE, undefined, { signal });
    }
  }

  /** Ends a task's pass that was given up or whose coordinator died, so that two agents never work on one task. */
  async endPass(task: Pick<Task, 'record'>, signal: AbortSignal): Promise<void> {
    const found = this.temporal.find(activityOfPass(task));
    // The cancellation must be over too, or it could hit the next attempt, which has the same id.
    await unlessAborted(Promise.all([found.ending, found.cancel()]), signal);
    signal.throwIfAborted();
  }

  /** Runs a git call that reaches the remote. If the remote stays away, the run ends and no task is blamed. */
  viaRemote<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
    return this.waitOut(call, signal).catch((error: unknown) => {
      throw hasCode(error, 'remote-unavailable')
        ? new LanesError('no-way-to-workers', error.facts, { cause: error })
        : error;
    });
  }

  async close(): Promise<void> {
    const swept = this.refs.sweep().catch((error: unknown) => {
      this.ws.board.warn(null, `Refs for workers are left on the remote until the next run. ${messageOf(error)}`);
    });
    await Promise.all([swept, this.temporal.close()]);
  }

  /** After an abort this still returns what the worker did, if that comes in time. */
  private async offer<Calls extends JobCalls, Outcome>(
    { task, request, commits, logsDir, preferred, handlers }: Attempt<Calls>,
    signal: AbortSignal,
  ): Promise<Attempted<Outcome> | { refused: string }> {
    const { ws, options } = this;
    const lease = new Lease();
    const refs = await this.viaRemote(() => this.refs.push(lease.name, task, commits), signal);
    const job: Job = {
      ...withoutSecrets(request, ws.settings),
      build: buildId(),
      lease: lease.name,
      replyQueue: ownQueue(options.queue, ws.token),
      timeoutMs: options.timeoutMs,
      task: { id: task.id, record: task.record },
      settings: settingsToSend(ws.settings),
      refs,
      logsDir,
    };
    lease.serve(ws.board, task.id, handlers(refs.output, AbortSignal.any([signal, lease.ended.signal])));
    this.leases.set(lease.name, lease);
    try {
      const ending = await this.deliver<Outcome>(job, lease, preferred, signal);
      if (!signal.aborted) lease.failure.signal.throwIfAborted();
      if (ending.is !== 'done')
        return { lost: ending.why ?? `${lease.worker ? `The worker ${lease.worker}` : 'A worker'} stopped answering.` };
      const { result } = ending;
      if ('gaveUp' in result)
        return lease.isAtWork || signal.aborted ? { lost: result.gaveUp } : { refused: result.gaveUp };
      if (request.kind === 'pass') this.refs.release([refs.output]);
      this.workedAt = awakeNow();
      return result;
    } finally {
      this.leases.delete(lease.name);
      await lease.end();
      this.refs.release(refs.input);
    }
  }

  private async deliver<Outcome>(
    job: Job,
    lease: Lease,
    preferred: string | undefined,
    signal: AbortSignal,
  ): Promise<Ending<JobResult<Outcome>>> {
    const { queue, timeoutMs } = this.options;
    const id = job.kind === 'pass' ? activityOfPass(job.task) : `checks-${job.task.record}-${job.lease}`;
    const send = async (to: string, queuedMs?: number): Promise<Ending<JobResult<Outcome>>> => {
      if (signal.aborted) return { is: 'unclaimed' };
      const start = this.temporal.start<JobResult<Outcome>>(job, { queue: to, id, silenceMs: timeoutMs, queuedMs });
      return this.follow(start, lease, signal);
    };
    const first = preferred ? await send(ownQueue(queue, preferred), timeoutMs) : undefined;
    return first && first.is !== 'unclaimed' ? first : send(job.kind === 'pass' ? queue : checksQueue(queue));
  }

  /** A job may wait in the queue for as long as there are workers. It counts as lost after an outage of the server. */
  private async follow<Outcome>(
    start: Promise<Started<JobResult<Outcome>>>,
    lease: Lease,
    signal: AbortSignal,
  ): Promise<Ending<JobResult<Outcome>>> {
    const ended = new AbortController();
    const stop = AbortSignal.any([signal, lease.failure.signal]);
    const untilAvailable = (): Promise<void> =>
      this.waitOut(() => requireWorker(this.temporal, this.options), AbortSignal.any([stop, ended.signal]));
    const watch = async (): Promise<void> => {
      if (awakeNow() - this.workedAt < this.options.timeoutMs / 2) return;
      if (!lease.worker) this.warnIfIdle();
      await untilAvailable().catch((error: unknown) => hasCode(error, ...WORKERS_GONE) && lease.failure.abort(error));
    };
    const wait = async (): Promise<Ending<JobResult<Outcome>>> => {
      try {
        const { ending, cancel } = await start;
        stop.addEventListener('abort', cancel, { signal: ended.signal });
        if (stop.aborted) void cancel();
        return (await unlessAborted(ending, stop, CANCEL_GRACE_MS)) ?? { is: 'lost' };
      } catch (error) {
        if (!hasCode(error, 'temporal-unavailable')) throw error;
        await untilAvailable().catch((last: unknown) => lease.failure.abort(last));
        return { is: 'lost', why: error.message };
      } finally {
        ended.abort();
      }
    };
    return pollDuring(wait, this.options.timeoutMs, watch);
  }

  /** The server goes on listing a dead worker for some minutes, so silence is the first sign. */
  private warnIfIdle(): void {
    const { queue, timeoutMs } = this.options;
    if (awakeNow() - this.workedAt < timeoutMs) return;
    const text = `No worker has taken a job from the queue ${queue} for ${formatDuration(timeoutMs)}. The lanes wait for one.`;
    warnOnce(this.ws.board, text);
  }

  private waitOut<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const { timeoutMs } = this.options;
    const advice = `The run waits up to ${formatDuration(PATIENCE * timeoutMs)} for that to change.`;
    return despiteOutage(work, {
      timeoutMs,
      signal,
      onWait: ({ message }) => warnOnce(this.ws.board, `${message} ${advice}`),
    });
  }

  private async answer(batch: Batch): Promise<Reply> {
    const lease = this.leases.get(batch.lease);
    const reply = lease ? await lease.answer(batch) : null;
    if (lease?.isAtWork) this.workedAt = awakeNow();
    return reply;
  }
}

/** Returns a function to call each time a task's job is lost. It throws once that has happened too often. */
export function lossCounter({ board }: Workspace, id: string): (what: string) => void {
  let tries = 0;
  return (what) => {
    if (++tries >= MAX_TRIES) throw new LanesError('workers-failed', { tries, last: what });
    board.warn(id, `${what} The job is sent out again.`);
  };
}

const connections = new WeakMap<Workspace['pool'], Promise<Workers>>();

/** Connects on first use. The connection lasts until `closeWorkers`, even if the settings change. */
export function workersOf(ws: Workspace, options: WorkerSettings): Promise<Workers> {
  const connection = connections.get(ws.pool) ?? Workers.connect(ws, options);
  connections.set(ws.pool, connection);
  return connection;
}

export async function closeWorkers({ pool }: Workspace): Promise<void> {
  const connection = connections.get(pool);
  connections.delete(pool);
  // Whoever asked for a connection that failed has had its error.
  await (await connection?.catch(() => undefined))?.close();
}
