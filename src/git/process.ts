// Starts one git process and collects its output. This uses Node's own `spawn` because a task makes about 25
// git calls, and execa's work around each of them costs more than a small call itself.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, writeSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { openNamelessFile } from '../support/files.ts';
import { countFreeHandles, isOutOfHandles } from '../support/handles.ts';
import { awakeNow, setAwakeTimeout } from '../support/timer.ts';

export interface GitCall {
  program: string;
  cwd: string;
  env: Record<string, string>;
  args: readonly string[];
  input?: Buffer;
  /** Stdout past this many bytes is dropped. */
  maxBytes?: number;
  /** An open file that takes stdout in place of a pipe. */
  outputFile?: number;
  signal?: AbortSignal;
  timeoutMs: number;
}

export interface GitExit {
  /** Null when a signal ended git. */
  code: number | null;
  killedBy: NodeJS.Signals | null;
  timedOut: boolean;
  stdout: Buffer;
  stderr: string;
}

/** The time between SIGTERM and SIGKILL, in which git removes its lock files. */
const FORCE_KILL_AFTER_MS = 2000;
/** This much is kept from the start of stderr, and as much from its end. */
const STDERR_KEPT_BYTES = 500_000;
/** More than any pipe holds. Output beyond this after git's exit comes from a process that git left behind. */
const MAX_BYTES_AFTER_EXIT = 32 * 2 ** 20;
/** With fewer file handles to spare, calls take turns. */
const RESERVED_HANDLES = 96;

/**
 * Runs git in a session of its own, so that neither Ctrl-C nor the death of this process cuts it off mid-write.
 * The call ends when git has exited and its output is read, even if a process that git started still holds the pipes.
 */
export async function runGit(call: GitCall): Promise<GitExit> {
  while (!call.signal?.aborted && !hasRoomForCall()) await anyCallEnds(call.signal);
  throwIfAborted(call.signal);
  running++;
  try {
    return await supervise(start(call), call);
  } finally {
    running--;
    for (const wake of waiting) wake();
  }
}

export function isGitRunning(): boolean {
  return leaders.size > 0;
}

/**
 * Kills every git call, for a process that is about to exit. SIGTERM would let git remove its lock files, by which
 * recovery knows that a move of the checkout had begun.
 */
export function endGitCalls(): void {
  for (const leader of leaders) signalGroup(leader, 'SIGKILL');
}

/** The process groups of the git calls in progress. */
const leaders = new Set<number>();
let running = 0;
/** The largest number of simultaneous calls that the limit on file handles is known to allow. */
let allowed = 1;
const waiting = new Set<() => void>();

function hasRoomForCall(): boolean {
  if (running >= allowed && countFreeHandles(RESERVED_HANDLES) === RESERVED_HANDLES) allowed = running + 1;
  return running < allowed;
}

function anyCallEnds(signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      waiting.delete(wake);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    waiting.add(wake);
    signal?.addEventListener('abort', wake);
  });
}

/** Unlike the signal's own method, this throws an `AbortError` whatever the signal's reason is. */
function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new DOMException('The git call was interrupted.', 'AbortError');
}

function start({ program, cwd, env, args, input, outputFile }: GitCall): ChildProcess {
  const file = input && openInputFile(input);
  try {
    const stdin = input ? (file ?? 'pipe') : 'ignore';
    const child = spawn(program, args, { cwd, env, detached: true, stdio: [stdin, outputFile ?? 'pipe', 'pipe'] });
    // Git may exit before it has read its input.
    child.stdin?.on('error', () => {}).end(input);
    return child;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/**
 * Puts the input in a nameless file, so that git gets all of it even if this process dies. Half of a list of refs or
 * paths would be a different command. Returns undefined when no file can be written, as on a full disk.
 */
function openInputFile(input: Buffer): number | undefined {
  let file: number | undefined;
  try {
    file = openNamelessFile();
    // Writing at a given position leaves the file's offset at the start, where git begins to read.
    if (writeSync(file, input, 0, input.length, 0) === input.length) return file;
  } catch (error) {
    if (isOutOfHandles(error)) throw error;
  }
  if (file !== undefined) closeSync(file);
  return undefined;
}

async function supervise(child: ChildProcess, { maxBytes = Infinity, signal, timeoutMs }: GitCall): Promise<GitExit> {
  const { pid, stdin, stdout, stderr } = child;
  if (pid === undefined || !stderr) throw (await once(child, 'error'))[0];
  const output = stdout && new Output(stdout, maxBytes, 0);
  const errors = new Output(stderr, STDERR_KEPT_BYTES, STDERR_KEPT_BYTES);

  let termination: Promise<void> | undefined;
  const terminate = (): void => {
    termination ??= terminateGroup(pid);
  };
  const timer = setAwakeTimeout(timeoutMs, terminate);
  signal?.addEventListener('abort', terminate);
  leaders.add(pid);
  await once(child, 'exit');
  leaders.delete(pid);
  clearTimeout(timer);
  signal?.removeEventListener('abort', terminate);

  const [out, err] = await Promise.all([output?.finish() ?? Buffer.alloc(0), errors.finish()]);
  stdin?.destroy();
  if (termination) {
    await termination;
    throwIfAborted(signal);
  }
  return {
    code: child.exitCode,
    killedBy: child.signalCode,
    timedOut: termination !== undefined,
    stdout: out,
    stderr: err.toString(),
  };
}

/** Ends git together with its filters, merge drivers and other children. */
async function terminateGroup(leader: number): Promise<void> {
  const deadline = awakeNow() + FORCE_KILL_AFTER_MS;
  signalGroup(leader, 'SIGTERM');
  while (signalGroup(leader, 0)) {
    if (awakeNow() >= deadline) return void signalGroup(leader, 'SIGKILL');
    await sleep(10);
  }
}

/** Returns false when the group has no process left that this one may signal. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    return false;
  }
}

/** Keeps the start and the end of a stream's output, each up to a number of bytes. */
class Output {
  private readonly head: Buffer[] = [];
  private readonly tail: Buffer[] = [];
  private tailLength = 0;
  private received = 0;

  constructor(
    private readonly stream: Readable,
    headBytes: number,
    tailBytes: number,
  ) {
    stream.on('data', (chunk: Buffer) => {
      const room = Math.max(0, headBytes - this.received);
      this.received += chunk.length;
      if (room > 0) this.head.push(chunk.subarray(0, room));
      if (room >= chunk.length) return;
      this.tail.push(chunk.subarray(room));
      this.tailLength += chunk.length - room;
      while (this.tailLength > tailBytes) this.tailLength -= this.tail.shift()?.length ?? 0;
    });
  }

  /**
   * Reads the rest and closes the stream. Once git has exited, all that it wrote is in the pipe, so it has been read
   * when a whole turn of the event loop brings no more. The stream's end may never come.
   */
  async finish(): Promise<Buffer> {
    const { stream } = this;
    const limit = this.received + MAX_BYTES_AFTER_EXIT;
    // The current turn does not count, because it may have polled the pipe before git's last write.
    if (!stream.readableEnded) await nextTurn();
    for (let before = -1; !stream.readableEnded && before < this.received && this.received < limit; ) {
      before = this.received;
      await nextTurn();
    }
    stream.destroy();
    return Buffer.concat([...this.head, ...this.tail]);
  }
}
