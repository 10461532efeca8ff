import type { ActivityHandle, Client, Connection } from '@temporalio/client';
import type { NativeConnection, NativeConnectionOptions, Worker } from '@temporalio/worker';
import { codeOf, LanesError, messageOf } from '../support/errors.ts';

// All that Laneway asks of Temporal. Each job is a standalone activity, because the board already is the durable state
// that a workflow would keep. It takes one JSON value and returns one.

const PACKAGES = ['activity@1.28', 'client@1.28', 'worker@1.28', 'envconfig@1'].map((name) => `@temporalio/${name}`);
const ACTIVITY = 'lanes';
const PROBE_TIMEOUT_MS = 10_000;
/** A cancellation arrives with the reply to a heartbeat. */
const HEARTBEAT_MS = 1000;
/** Temporal demands a limit. The real ones are Laneway's own, on each command. */
const MAX_RUNNING_TIME = '30 days';
/** The server's limit is 2 MiB, including some fields of its own. */
const MAX_PAYLOAD_MB = 2;

async function loadSdk() {
  try {
    const [activity, client, worker, envconfig] = await Promise.all([
      import('@temporalio/activity'),
      import('@temporalio/client'),
      import('@temporalio/worker'),
      import('@temporalio/envconfig'),
    ]);
    return { activity, client, worker, envconfig };
  } catch (cause) {
    if (codeOf(cause) !== 'ERR_MODULE_NOT_FOUND') throw cause;
    throw new LanesError('temporal-not-installed', { packages: PACKAGES }, { cause });
  }
}

type Sdk = Awaited<ReturnType<typeof loadSdk>>;

let isRuntimeInstalled = false;

/** The SDK's runtime keeps the process alive until its last connection closes, so it is installed only for one. */
function connectToServe({ worker }: Sdk, options: NativeConnectionOptions): Promise<NativeConnection> {
  if (!isRuntimeInstalled) {
    // By default it prints its own log, and takes Ctrl-C for itself.
    worker.Runtime.install({
      logger: new worker.DefaultLogger('ERROR', () => {}),
      telemetryOptions: { logging: { filter: { core: 'ERROR' }, forward: {} } },
      shutdownSignals: [],
    });
  }
  isRuntimeInstalled = true;
  return worker.NativeConnection.connect(options);
}

/** `unclaimed` means that no worker took the activity in time, and `lost` that its worker gave no result. */
export type Ending<Result> = { is: 'done'; result: Result } | { is: 'unclaimed' | 'lost'; why?: string };

export interface Started<Result> {
  ending: Promise<Ending<Result>>;
  cancel(): Promise<void>;
}

interface StartOptions {
  queue: string;
  /** The server runs only one activity with this id at a time. */
  id: string;
  /** How long its worker may be silent. */
  silenceMs: number;
  /** How long it may wait in the queue. By default there is no limit. */
  queuedMs?: number;
}

export class Temporal {
  private readonly servers: { worker: Worker; running: Promise<void> }[] = [];
  private native: NativeConnection | undefined;

  private constructor(
    private readonly sdk: Sdk,
    private readonly options: NativeConnectionOptions & { address: string },
    private readonly client: Client,
    /** The client's own connection repeats a failed call for half a minute, and then reports only that time is up. */
    private readonly withoutRetries: Connection,
  ) {}

  /** The namespace, TLS and any API key come from Temporal's own variables and profiles. */
  static async connect(address: string): Promise<Temporal> {
    const sdk = await loadSdk();
    const { Client, Connection } = sdk.client;
    let temporal: Temporal | undefined;
    try {
      const { connectionOptions, namespace = 'default' } = sdk.envconfig.loadClientConnectConfig();
      const options = { ...connectionOptions, address };
      const channelArgs = { 'grpc.max_reconnect_backoff_ms': PROBE_TIMEOUT_MS };
      const connection = Connection.lazy({ ...options, channelArgs });
      const client = new Client({ connection, namespace });
      temporal = new Temporal(sdk, options, client, Connection.lazy({ ...options, channelArgs, interceptors: [] }));
      await temporal.probe((service) => service.describeNamespace({ namespace }));
      return temporal;
    } catch (cause) {
      await temporal?.close();
      throw cause instanceof LanesError ? cause : unavailable(address, cause);
    }
  }

  /** Takes activities from a queue until `close`, at most `slots` at a time. `onError` is called if that fails for good. */
  async serve<Input, Result>(
    queue: string,
    slots: number,
    handle: (input: Input, cancelled: AbortSignal) => Promise<Result>,
    onError: (error: LanesError) => void,
  ): Promise<void> {
    const withHeartbeats = async (input: Input): Promise<Result> => {
      const context = this.sdk.activity.Context.current();
      const beating = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
      // The SDK's signal has a reason of its own, which is no `AbortError`.
      const cancelled = new AbortController();
      context.cancelled.catch(() => cancelled.abort());
      return handle(input, cancelled.signal).finally(() => clearInterval(beating));
    };
    const { namespace } = this.client.options;
    this.native ??= await this.request(() => connectToServe(this.sdk, this.options));
    const worker = await this.sdk.worker.Worker.create({
      connection: this.native,
      namespace,
      taskQueue: queue,
      activities: { [ACTIVITY]: withHeartbeats },
      maxConcurrentActivityTaskExecutions: slots,
      maxHeartbeatThrottleInterval: HEARTBEAT_MS,
    });
    this.servers.push({
      worker,
      running: worker.run().catch((cause) => onError(unavailable(this.options.address, cause))),
    });
  }

  /** Temporal does not repeat the activity, because each attempt needs a new lease and what the last one saved. */
  async start<Result>(input: unknown, { queue, id, silenceMs, queuedMs }: StartOptions): Promise<Started<Result>> {
    if (Buffer.byteLength(JSON.stringify(input)) > MAX_PAYLOAD_MB * 1e6)
      throw new LanesError('job-too-large', { maxMb: MAX_PAYLOAD_MB });
    const handle = await this.request(() =>
      this.client.activity.start<Result>(ACTIVITY, {
        id,
        taskQueue: queue,
        args: [input],
        heartbeatTimeout: silenceMs,
        scheduleToStartTimeout: queuedMs,
        startToCloseTimeout: MAX_RUNNING_TIME,
        retry: { maximumAttempts: 1 },
      }),
    );
    return this.follow(handle);
  }

  /** Follows the latest activity with this id. If there is none, it ends as `lost`. */
  find(id: string): Started<unknown> {
    return this.follow(this.client.activity.getHandle(id));
  }

  /** The server lists a worker for about five minutes after it last asked for work. */
  async hasWorker(queue: string): Promise<boolean> {
    const { namespace } = this.client.options;
    const activities = 2;
    const { pollers } = await this.probe((service) =>
      service.describeTaskQueue({ namespace, taskQueue: { name: queue }, taskQueueType: activities }),
    );
    return pollers.length > 0;
  }

  /** Cancels the activities that are being served, and waits for them to end. */
  async close(): Promise<void> {
    for (const { worker } of this.servers) if (worker.getState() === 'RUNNING') worker.shutdown();
    await Promise.all(this.servers.map(({ running }) => running));
    await Promise.allSettled([this.client.connection, this.withoutRetries, this.native].map((each) => each?.close()));
  }

  private follow<Result>(handle: ActivityHandle<Result>): Started<Result> {
    const { ActivityExecutionFailedError, ActivityNotFoundError, TimeoutFailure } = this.sdk.client;
    const ending = this.request(async (): Promise<Ending<Result>> => {
      try {
        return { is: 'done', result: await handle.result() };
      } catch (error) {
        if (!(error instanceof ActivityExecutionFailedError || error instanceof ActivityNotFoundError)) throw error;
        const isUnclaimed = error.cause instanceof TimeoutFailure && error.cause.timeoutType === 'SCHEDULE_TO_START';
        return { is: isUnclaimed ? 'unclaimed' : 'lost' };
      }
    });
    // The server refuses to cancel an activity that has ended. `ending` reports any other failure.
    return { ending, cancel: () => handle.cancel('The run no longer needs it.').catch(() => {}) };
  }

  private probe<T>(call: (service: Connection['workflowService']) => Promise<T>): Promise<T> {
    const connection = this.withoutRetries;
    return this.request(() =>
      connection.withDeadline(Date.now() + PROBE_TIMEOUT_MS, () => call(connection.workflowService)),
    );
  }

  private request<T>(call: () => Promise<T>): Promise<T> {
    return call().catch((cause: unknown) => {
      throw unavailable(this.options.address, cause);
    });
  }
}

/** The SDK wraps the server's own words in errors that say less. */
function unavailable(address: string, error: unknown): LanesError {
  const root = error instanceof Error && error.cause instanceof Error ? error.cause : error;
  const cause = messageOf(root).replace(
    /^\d+ [A-Z_]+: (No connection established\. Last error: (Error: )?)?| \(\d{4}-[^)]*Z\)|\. Resolution note:.*/g,
    '',
  );
  return new LanesError('temporal-unavailable', { address, cause }, { cause: error });
}
