// The package's entry point. Each call runs in a `lanes` process of its own, so the caller's process never opens the
// board, blocks on it or owns a lane, and a call has exactly the rights of the command with its name.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type {
  Added,
  AddRequest,
  Diff,
  EditRequest,
  Merged,
  MergeRequest,
  Plan,
  Queued,
  Report,
  RunRequest,
  Started,
  Status,
  Stopped,
  Task,
  TaskDetail,
  Waited,
} from './types.ts';

export type * from './types.ts';

/** A call that was refused or that failed. */
export class LanewayError extends Error {
  override readonly name = 'LanewayError';
  /** A fixed name for the cause, such as `no-such-task`. */
  readonly code: string;
  /** What to do next. */
  readonly fix: string;
  /** The place in a file or in the given tasks, if the cause is there. */
  readonly where: string | null;

  constructor({ code, message, fix, where }: { code: string; message: string; fix: string; where?: string | null }) {
    super(message);
    this.code = code;
    this.fix = fix;
    this.where = where ?? null;
  }
}

/** Drives the repository around `cwd`. It holds nothing open, so there is nothing to close. */
export class LanewayClient {
  private readonly cwd: string;
  private readonly signal: AbortSignal | undefined;

  /** `signal` interrupts this client's calls, as Ctrl-C interrupts a command. A run that has begun goes on. */
  constructor({ cwd = '.', signal }: { cwd?: string; signal?: AbortSignal } = {}) {
    this.cwd = resolve(cwd);
    this.signal = signal;
  }

  /** Adds all of the tasks, or none if one is refused. */
  add(request: AddRequest): Promise<Added> {
    return this.call('add', request);
  }

  /** Says which tasks would run together, as if `file` had been added. */
  plan(request: { file?: string; parallel?: number } = {}): Promise<Plan> {
    return this.call('plan', request);
  }

  /** Starts a run or joins the current one, and returns. The run outlives this process. */
  run(request: RunRequest = {}): Promise<Started> {
    return this.call('run', request);
  }

  status(): Promise<Status> {
    return this.call('status', {});
  }

  show(request: { id: string }): Promise<TaskDetail> {
    return this.call('show', request);
  }

  /** Waits until the run or these tasks have ended or need you. With `any`, one such task is enough. */
  wait(request: { ids?: readonly string[]; any?: boolean; timeoutMs?: number } = {}): Promise<Waited> {
    return this.call('wait', request);
  }

  /** Returns what a task has changed, or only what it has changed at or under `path`. */
  diff(request: { id: string; path?: string; stat?: boolean; maxBytes?: number }): Promise<Diff> {
    return this.call('diff', request);
  }

  /** Answers a lane's question, and queues it. */
  answer(request: { id: string; text: string }): Promise<Queued> {
    return this.call('answer', request);
  }

  /** Gives a running or waiting agent new guidance. */
  tell(request: { id: string; text: string }): Promise<Task> {
    return this.call('tell', request);
  }

  /** Queues tasks again. With `fresh` they start over, and their old work is saved under a ref. */
  retry(request: { ids: readonly string[]; note?: string; fresh?: boolean }): Promise<Queued> {
    return this.call('retry', request);
  }

  edit(request: EditRequest): Promise<TaskDetail> {
    return this.call('edit', request);
  }

  /** Widens a task's paths, if they are free. */
  claim(request: { id: string; paths: readonly string[] }): Promise<{ id: string; claimed: readonly string[] }> {
    return this.call('claim', request);
  }

  /** Checks a lane as it is, and makes it ready if it passes. */
  finish(request: { id: string }): Promise<TaskDetail> {
    return this.call('finish', request);
  }

  /** Checks ready lanes on the target, and lands them. Once it has begun, it outlives this process. */
  merge(request: MergeRequest = {}): Promise<Merged> {
    return this.call('merge', request);
  }

  /** Cancels these lanes, or ends the run. Their work is kept. */
  stop(request: { ids?: readonly string[]; all?: boolean }): Promise<Stopped> {
    return this.call('stop', request);
  }

  /** Abandons tasks, and saves their work under a ref. */
  drop(request: { ids: readonly string[] }): Promise<{ dropped: string[] }> {
    return this.call('drop', request);
  }

  /** Reports on the last run, or with `all` on the whole board. */
  report(request: { all?: boolean } = {}): Promise<Report> {
    return this.call('report', request);
  }

  private async call<Result>(operation: string, request: object): Promise<Result> {
    const { cwd, signal } = this;
    signal?.throwIfAborted();
    const input = JSON.stringify({ caller: process.pid, request });
    const program = fileURLToPath(new URL('lanes.mjs', import.meta.url));
    // In a session of its own, the call survives whatever ends this process's group.
    const child = spawn(process.execPath, [program, 'call', operation, '--json', '-C', cwd], { detached: true });
    const interrupt = (): void => void child.kill();
    signal?.addEventListener('abort', interrupt);
    // A call that is refused exits without reading its input.
    child.stdin?.on('error', () => {}).end(input);
    try {
      await once(child, 'spawn');
      const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
      signal?.throwIfAborted();
      return resultIn(stdout, stderr.trim() || `It ended with ${child.signalCode ?? child.exitCode}.`);
    } finally {
      signal?.removeEventListener('abort', interrupt);
    }
  }
}

function resultIn<Result>(stdout: string, cause: string): Result {
  let reply: { result: Result } | { error: ConstructorParameters<typeof LanewayError>[0] };
  try {
    reply = JSON.parse(stdout);
  } catch {
    const fix = 'Run `lanes status` to clean up and see where the tasks stand.';
    throw new LanewayError({ code: 'no-reply', message: `Laneway's process gave no reply. ${cause}`, fix });
  }
  if ('error' in reply) throw new LanewayError(reply.error);
  return reply.result;
}
