import { randomUUID } from 'node:crypto';
import type { Settings } from '../domain/settings.ts';
import { withoutSecrets } from '../engine/workers/mask.ts';
import {
  type Batch,
  CANCEL_GRACE_MS,
  type Job,
  type JobCalls,
  type PassFacts,
  type Reply,
} from '../engine/workers/protocol.ts';
import { inJson } from '../support/text.ts';
import { idleTimer, pollDuring, unlessAborted } from '../support/timer.ts';
import type { Temporal } from '../temporal/temporal.ts';
import { LogFolder } from './log-folder.ts';

/** How often progress and logs are sent. Each batch is an activity, which costs the server more than a call. */
const SEND_INTERVAL_MS = 1000;
/** A batch ends once its calls are this long, which keeps it well under Temporal's limit. */
const BATCH_LENGTH = 200_000;
/** Longer lists of files are cut, since they only inform. What a lane has changed is read from its commit. */
export const MAX_PATHS_SENT = 2000;

type Method<Calls, Name extends keyof Calls> = Extract<Calls[Name], (...args: never[]) => unknown>;

/** A job's way back to its coordinator. Calls arrive in order, each once, or else the link is broken for good. */
export class Link<Calls extends JobCalls> {
  /** What the coordinator last said. It is set once `begin` has been answered. */
  facts: PassFacts | undefined;
  private serial = 0;
  private readonly broken = new AbortController();
  private readonly logs: LogFolder;
  private readonly queue: Batch['calls'] = [];
  private sending: Promise<unknown> = Promise.resolve();

  /** What is written to `folder` is copied to the job's logs. */
  constructor(
    private readonly temporal: Temporal,
    private readonly job: Job,
    readonly folder: string,
    private readonly cancelled: AbortSignal,
    private readonly settings: Pick<Settings, 'env'>,
  ) {
    this.logs = new LogFolder(folder);
  }

  /** Aborts when the coordinator cannot be reached or has given the job up. */
  get signal(): AbortSignal {
    return this.broken.signal;
  }

  /** Queues a call for the next batch. */
  send<Name extends keyof Calls & string>(name: Name, ...args: Parameters<Method<Calls, Name>>): void {
    this.queue.push([name, ...args]);
  }

  /** Sends a call now, after all that are queued, and returns its answer. */
  async ask<Name extends keyof Calls & string>(
    name: Name,
    ...args: Parameters<Method<Calls, Name>>
  ): Promise<Awaited<ReturnType<Method<Calls, Name>>>> {
    return (await this.flush([name, ...args])) as Awaited<ReturnType<Method<Calls, Name>>>;
  }

  /** Holds back every call that has not been sent until `work` has succeeded. */
  after(work: () => Promise<void>): void {
    this.inTurn(work).catch(() => {});
  }

  /** Queues what has been written to the logs. Unless `isComplete`, an unfinished line waits for its end. */
  queueLogs(isComplete: boolean): void {
    for (const piece of this.logs.read(isComplete)) this.queue.push(['write', piece]);
  }

  /** Runs `work` while sending what it reports and renewing the lease, and then sends the rest. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    const send = async (): Promise<void> => {
      this.queueLogs(false);
      await this.flush().catch(() => {});
    };
    // Other calls may take long to answer. Without a reply to these, the link breaks before the job is given up.
    const { timeoutMs } = this.job;
    const silence = idleTimer(timeoutMs * 0.8, () => this.broken.abort());
    const renewing = setInterval(() => this.exchange([]).then(silence.reset, () => {}), timeoutMs / 5);
    try {
      return await pollDuring(work, SEND_INTERVAL_MS, send);
    } finally {
      this.queueLogs(true);
      await this.flush().finally(() => {
        clearInterval(renewing);
        silence.clear();
      });
    }
  }

  /** Returns a value as it may leave this machine: with no secrets, and with the paths of the logs' copies. */
  outgoing<T>(value: T): T {
    const json = JSON.stringify(withoutSecrets(value, this.settings));
    return JSON.parse(json.replaceAll(inJson(this.folder), () => inJson(this.job.logsDir)));
  }

  private flush(...last: Batch['calls']): Promise<unknown> {
    const batches = inBatches([...this.queue.splice(0), ...last]);
    return this.inTurn(async () => {
      let answer: unknown;
      for (const calls of batches) answer = await this.exchange(calls);
      return answer;
    });
  }

  private inTurn<T>(step: () => Promise<T>): Promise<T> {
    const done = this.sending.then(step);
    this.sending = done;
    done.catch((error: unknown) => this.broken.abort(error));
    return done;
  }

  private async exchange(calls: Batch['calls']): Promise<unknown> {
    const { lease, replyQueue: queue, timeoutMs } = this.job;
    const options = { queue, id: `call-${randomUUID()}`, silenceMs: timeoutMs, queuedMs: timeoutMs };
    const call = async (): Promise<Reply> => {
      const batch: Batch = { lease, calls: this.outgoing(calls) };
      const ending = await (await this.temporal.start<Reply>(batch, options)).ending;
      return ending.is === 'done' ? ending.result : null;
    };
    this.signal.throwIfAborted();
    const reply = await unlessAborted(unlessAborted(call(), this.cancelled, CANCEL_GRACE_MS), this.signal);
    if (!reply) {
      this.broken.abort();
      throw this.signal.reason;
    }
    if (reply.serial > this.serial) ({ serial: this.serial, facts: this.facts } = reply);
    return reply.answer;
  }
}

function inBatches(calls: Batch['calls']): Batch['calls'][] {
  const batches: Batch['calls'][] = [];
  let length = Number.POSITIVE_INFINITY;
  for (const call of calls) {
    if (length > BATCH_LENGTH) {
      batches.push([]);
      length = 0;
    }
    batches.at(-1)?.push(call);
    length += JSON.stringify(call).length;
  }
  return batches;
}
