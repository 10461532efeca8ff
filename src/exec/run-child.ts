import { randomBytes } from 'node:crypto';
import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { countFreeHandles } from '../support/handles.ts';
import { idleTimer, setAwakeTimeout } from '../support/timer.ts';
import { killProcessTree, ProcessTree, watchProcessTree } from './end-processes.ts';
import { type Log, openLog } from './log.ts';
import { Excerpt, splitLines } from './output.ts';
import { hasFailedToStart } from './sandbox.ts';
import { type StartedChild, startChild } from './start-child.ts';
import type { ChildRequest, ChildResult, ProcessId, TrackedProcess } from './types.ts';

const KB = 1024;
/** How long to wait for the pipes to close. A descendant that could not be found may keep them open forever. */
const DRAIN_MS = 1000;
/** If fewer file handles than this are free, a child waits for another to exit before it starts. */
const MIN_FREE_HANDLES = 28;

let running = 0;

type Ending = ChildResult['ending'];

/**
 * Runs a command to completion, and kills any processes that it leaves behind. It rejects only if file handles run out,
 * or if the log, `onLine` or `tracker` throws. Even then it kills the child first.
 */
export async function runChild(request: ChildRequest): Promise<ChildResult> {
  while (running > 0 && !request.signal?.aborted && countFreeHandles(MIN_FREE_HANDLES) < MIN_FREE_HANDLES)
    await sleep(50);
  const log = openLog(request.logFile);
  running++;
  try {
    return await run(request, log);
  } finally {
    running--;
    log.close();
  }
}

async function run(request: ChildRequest, log: Log): Promise<ChildResult> {
  if (request.signal?.aborted) return { ending: 'aborted', exitCode: null, output: '', stderrTail: '' };
  const token = randomBytes(8).toString('hex');
  const child = await startChild(request, token);
  if (typeof child !== 'string') return supervise(child, token, request, log);
  log.write(`${child}\n`);
  return { ending: 'not-started', exitCode: null, output: child, stderrTail: child };
}

async function supervise(child: StartedChild, token: string, request: ChildRequest, log: Log): Promise<ChildResult> {
  const { tracker, signal, onLine } = request;
  const { id, subprocess } = child;
  const tree = new ProcessTree(token, [id], id);

  let end: (ending: Ending) => void;
  const ended = new Promise<Ending>((resolve) => {
    end = resolve;
  });
  const failures: unknown[] = [];
  const attempt = (step: () => void): void => {
    try {
      if (failures.length === 0) step();
    } catch (error) {
      failures.push(error);
      end('aborted');
    }
  };
  const deadline = setAwakeTimeout(request.timeoutMs, () => end('timeout'));
  const silence = request.silenceMs ? idleTimer(request.silenceMs, () => end('silent')) : undefined;
  const abort = (): void => end('aborted');
  signal?.addEventListener('abort', abort);
  if (signal?.aborted) abort();
  const exited = new Promise<void>((resolve) => subprocess.once('exit', () => resolve(end('exited'))));

  const output = new Excerpt(16 * KB, 48 * KB);
  const errors = new Excerpt(0, 8 * KB);
  const lines = onLine && splitLines(onLine);
  const collect = (stream: Readable, also?: { add(chunk: Buffer): void }): Promise<void> => {
    stream.on('data', (chunk: Buffer) =>
      attempt(() => {
        silence?.reset();
        log.write(chunk);
        output.add(chunk);
        also?.add(chunk);
      }),
    );
    return finished(stream);
  };
  const closed = Promise.allSettled([exited, collect(child.stdout, lines), collect(child.stderr, errors)]);
  const origin = { task: request.env?.LANES_TASK, isHook: request.env?.LANES_HOOK !== undefined };
  let recorded: TrackedProcess[] = [];
  const record = (processes: ProcessId[]): void => {
    const now = processes.map((each) => ({ ...each, ...origin }));
    for (const each of without(recorded, now)) tracker.ended(each);
    for (const each of without(now, recorded)) tracker.started(each);
    recorded = now;
  };
  attempt(() => record([id]));
  const stopWatching = watchProcessTree(tree, (unmarked) => attempt(() => record([id, ...without(unmarked, [id])])));

  const ending = await ended;
  clearTimeout(deadline);
  silence?.clear();
  signal?.removeEventListener('abort', abort);
  stopWatching();
  await killProcessTree(tree);
  await drain(child, closed);

  attempt(() => lines?.end());
  record([]);
  if (failures.length > 0) throw failures[0];
  const exitCode = subprocess.exitCode ?? 128 + constants.signals[subprocess.signalCode ?? 'SIGKILL'];
  const result = { ending, exitCode, output: output.text(), stderrTail: errors.text() };
  return hasFailedToStart(result, request.sandbox) ? { ...result, ending: 'not-started', exitCode: null } : result;
}

function without(processes: readonly ProcessId[], others: readonly ProcessId[]): ProcessId[] {
  return processes.filter(({ pid, start }) => !others.some((other) => other.pid === pid && other.start === start));
}

async function drain({ subprocess, stdout, stderr }: StartedChild, closed: Promise<unknown>): Promise<void> {
  await new Promise<void>((resolve) => {
    // The immediate lets a busy event loop read what is already in the pipes.
    const timer = setAwakeTimeout(DRAIN_MS, () => setImmediate(resolve));
    void closed.then(() => resolve(clearTimeout(timer)));
  });
  for (const stream of [subprocess.stdin, stdout, stderr]) stream?.destroy();
  subprocess.unref();
}
