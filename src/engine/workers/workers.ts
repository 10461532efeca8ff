import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CommitId, RefName } from '../../domain/ids.ts';
import type { Settings, WorkerSettings } from '../../domain/settings.ts';
import type { Task } from '../../domain/task.ts';
import { warnOnce } from '../../store/runs.ts';
import { hasCode, LanesError, messageOf } from '../../support/errors.ts';
import { formatDuration } from '../../support/text.ts';
import { awakeNow, pollDuring, unlessAborted } from '../../support/timer.ts';
import { secretMask } from '../../temporal/secrets.ts';
import { type Ending, type Started, Temporal } from '../../temporal/temporal.ts';
import { type Connected, remoteOf } from '../remote/connection.ts';
import type { Workspace } from '../workspace.ts';
import { JobRefs } from './job-refs.ts';
import {
  type Batch,
  buildId,
  CANCEL_GRACE_MS,
  checksQueue,
  type Job,
  type JobCalls,
  type JobResult,
  ownQueue,
  type PassFacts,
  type PassRequest,
  type Reply,
  type StageRequest,
  settingsToSend,
} from './protocol.ts';

/** With one of these errors no lane can work, so they end a run. */
export const WORKERS_GONE = ['temporal-not-installed', 'temporal-unavailable', 'no-worker'] as const;

/** How often a job may be lost before its task fails. */
const MAX_TRIES = 3;
/** A run waits this many times `workers.timeout` for the server or a worker to come back. */
const PATIENCE = 10;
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
  /** `signal` aborts when the attempt is over, and `output` is the ref to which the worker pushes. */
  calls(output: RefName, signal: AbortSignal): Omit<Calls, 'tell' | 'warnOnce'>;
  facts?(): PassFacts;
}

/** `lost` is a sentence that says what became of the job. */
export type Attempted<Outcome> = { outcome: Outcome } | { lost: string };

interface Lease {
  handlers: Record<string, (...args: unknown[]) => unknown>;
  facts?(): PassFacts;
  fail(error: unknown): void;
  /** The batches that are being handled. */
  pending: Set<Promise<unknown>>;
}

const activityOfPass = ({ record }: Pick<Task, 'record'>): string => `pass-${record}`;

/** A coordinator's connection to its workers. */
export class Workers {
  private readonly leases = new Map<string, Lease>();
  private readonly refs: JobRefs;
  private serial = 0;
  private heardAt = awakeNow();

  private constructor(
    private readonly ws: Workspace,
    private readonly temporal: Temporal,
    private readonly options: WorkerSettings,
  ) {
    this.refs = new JobRefs(ws);
  }

  static async connect(ws: Workspace, options: WorkerSettings): Promise<Workers> {
    const temporal = await connectToWorkers(ws.settings, options);
    const workers = new Workers(ws, temporal, options);
    const failAll = (error: unknown): void => {
      for (const lease of workers.leases.values()) lease.fail(error);
    };
    await temporal.serve(
      ownQueue(options.queue, ws.token),
      MAX_BATCHES,
      (batch: Batch) => workers.answer(batch),
      failAll,
    );
    return workers;
  }

  /** Runs a job once. After an abort it still returns what the worker did, if that comes in time. */
  async attempt<Calls extends JobCalls, Outcome>(
    attempt: Attempt<Calls>,
    signal: AbortSignal,
  ): Promise<Attempted<Outcome>> {
    const { ws, options } = this;
    const { task, request, commits, logsDir, facts } = attempt;
    const lease = randomBytes(6).toString('hex');
    const refs = await this.refs.push(lease, task, commits);
    const job: Job = {
      ...request,
      build: buildId(),
      lease,
      replyQueue: ownQueue(options.queue, ws.token),
      timeoutMs: options.timeoutMs,
      task: { id: task.id, record: task.record },
      settings: settingsToSend(ws.settings),
      refs,
      logsDir,
    };

    const [failed, over] = [new AbortController(), new AbortController()];
    const calls = attempt.calls(refs.output, AbortSignal.any([signal, over.signal]));
    let worker: string | undefined;
    const common: Pick<JobCalls, 'begin' | 'tell' | 'warnOnce'> = {
      begin(name) {
        worker = name;
        calls.begin(name);
      },
      tell: (type, text) => ws.board.emit({ type, task: task.id, text }),
      warnOnce: (text) => warnOnce(ws.board, text),
    };
    const handlers = { ...calls, ...common } as Lease['handlers'];
    const pending = new Set<Promise<unknown>>();
    this.leases.set(lease, { handlers, facts, pending, fail: (error) => failed.abort(error) });
    try {
      const interrupt = AbortSignal.any([signal, failed.signal]);
      const ending = await this.deliver<Outcome>(job, attempt.preferred, interrupt, () => worker !== undefined);
      if (!signal.aborted) failed.signal.throwIfAborted();
      const who = worker ? `The worker ${worker}` : 'A worker';
      if (ending.is !== 'done') return { lost: `${who} stopped answering.` };
      if ('gaveUp' in ending.result) return { lost: `${who} ${ending.result.gaveUp}` };
      if (request.kind === 'pass') this.refs.release([refs.output]);
      return ending.result;
    } catch (error) {
      if (!hasCode(error, 'temporal-unavailable')) throw error;
      await this.untilAvailable(signal);
      return { lost: `The connection to ${options.temporal} was lost.` };
    } finally {
      this.leases.delete(lease);
      over.abort();
      await Promise.allSettled(pending);
      this.refs.release(refs.input);
    }
  }

  /** Ends a task's pass that was given up or whose coordinator died, so that two agents never work on one task. */
  async endPass(task: Pick<Task, 'record'>, signal: AbortSignal): Promise<void> {
    const found = this.temporal.find(activityOfPass(task));
    await found.cancel();
    await unlessAborted(found.ending, signal);
    signal.throwIfAborted();
  }

  async close(): Promise<void> {
    const swept = this.refs.sweep().catch((error: unknown) => {
      this.ws.board.warn(null, `Refs for workers are left on the remote until the next run. ${messageOf(error)}`);
    });
    await Promise.all([swept, this.temporal.close()]);
  }

  private async deliver<Outcome>(
    job: Job,
    preferred: string | undefined,
    signal: AbortSignal,
    hasBegun: () => boolean,
  ): Promise<Ending<JobResult<Outcome>>> {
    const { queue, timeoutMs } = this.options;
    const send = async (to: string, queuedMs?: number): Promise<Ending<JobResult<Outcome>>> => {
      if (signal.aborted) return { is: 'unclaimed' };
      const id = job.kind === 'pass' ? activityOfPass(job.task) : `checks-${job.task.record}-${job.lease}`;
      const started = await this.temporal.start<JobResult<Outcome>>(job, {
        queue: to,
        id,
        silenceMs: timeoutMs,
        queuedMs,
      });
      return this.follow(started, signal, hasBegun);
    };
    const first = preferred ? await send(ownQueue(queue, preferred), timeoutMs) : undefined;
    return first && first.is !== 'unclaimed' ? first : send(job.kind === 'pass' ? queue : checksQueue(queue));
  }

  /** A job may wait in the queue for as long as there are workers. */
  private async follow<Result>(
    started: Started<Result>,
    signal: AbortSignal,
    hasBegun: () => boolean,
  ): Promise<Ending<Result>> {
    const [gone, ended] = [new AbortController(), new AbortController()];
    const stop = AbortSignal.any([signal, gone.signal]);
    let cancelled: Promise<void> | undefined;
    const cancel = (): void => {
      cancelled = started.cancel();
    };
    stop.addEventListener('abort', cancel, { signal: ended.signal });
    if (stop.aborted) cancel();
    const watch = async (): Promise<void> => {
      if (hasBegun()) return;
      this.warnIfIdle();
      await this.untilAvailable(AbortSignal.any([signal, ended.signal])).catch((error) => gone.abort(error));
    };
    const wait = (): Promise<Ending<Result> | undefined> =>
      unlessAborted(started.ending, stop, CANCEL_GRACE_MS).finally(() => ended.abort());
    const ending = await pollDuring(wait, this.options.timeoutMs, watch);
    if (ending) await cancelled;
    if (hasCode(gone.signal.reason, ...WORKERS_GONE)) throw gone.signal.reason;
    return ending ?? { is: 'lost' };
  }

  /** The server goes on listing a dead worker for some minutes, so silence is the first sign. */
  private warnIfIdle(): void {
    const { queue, timeoutMs } = this.options;
    if (awakeNow() - this.heardAt < timeoutMs) return;
    const text = `No worker has taken a job from the queue ${queue} for ${formatDuration(timeoutMs)}. The lanes wait for one.`;
    warnOnce(this.ws.board, text);
  }

  private async untilAvailable(signal: AbortSignal): Promise<void> {
    const { timeoutMs, temporal: address } = this.options;
    for (
      const deadline = awakeNow() + PATIENCE * timeoutMs;
      ;
      await sleep(timeoutMs / PATIENCE, undefined, { signal })
    ) {
      try {
        return await requireWorker(this.temporal, this.options);
      } catch (error) {
        if (awakeNow() > deadline || !(error instanceof LanesError)) throw error;
        const what = hasCode(error, 'no-worker') ? error.message : `The Temporal server at ${address} does not answer.`;
        warnOnce(
          this.ws.board,
          `${what} The run waits up to ${formatDuration(PATIENCE * timeoutMs)} for that to change.`,
        );
      }
    }
  }

  /** Carries out a worker's calls, unless its attempt has been given up. */
  private async answer({ lease: name, calls }: Batch): Promise<Reply> {
    const lease = this.leases.get(name);
    if (!lease) return null;
    this.heardAt = awakeNow();
    const handle = async (): Promise<Reply> => {
      let answer: unknown;
      for (const [call, ...args] of calls) {
        if (!this.leases.has(name)) return null;
        answer = await lease.handlers[call]?.(...args);
      }
      return { answer, serial: ++this.serial, facts: lease.facts?.() };
    };
    const handling = handle().catch((error: unknown) => {
      lease.fail(error);
      return null;
    });
    lease.pending.add(handling);
    return handling.finally(() => lease.pending.delete(handling));
  }
}

async function requireWorker(temporal: Temporal, { temporal: address, queue }: WorkerSettings): Promise<void> {
  // Checks are short, so even a worker that is full of passes keeps asking for them.
  if (!(await temporal.hasWorker(checksQueue(queue)))) throw new LanesError('no-worker', { address, queue });
}

/** Throws unless the server answers, a worker listens and git may push to the remote. It leaves nothing open. */
export async function requireWorkers(ws: Connected, options: WorkerSettings): Promise<void> {
  await remoteOf(ws).checkPush();
  await (await connectToWorkers(ws.settings, options)).close();
}

async function connectToWorkers({ env }: Settings, options: WorkerSettings): Promise<Temporal> {
  const temporal = await Temporal.connect(options.temporal, secretMask(process.env, env));
  try {
    await requireWorker(temporal, options);
    return temporal;
  } catch (error) {
    await temporal.close();
    throw error;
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
