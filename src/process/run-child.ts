import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { execa, type ResultPromise } from 'execa';
import { codeOf, messageOf } from '../support/errors.ts';
import { type Log, openLog } from './capped-log.ts';
import { endFamily } from './end-processes.ts';
import { childEnvironment, markerOf } from './environment.ts';
import { Excerpt } from './excerpt.ts';
import { Family, watchFamily } from './family.ts';
import { splitLines } from './lines.ts';
import { statusOf } from './platform.ts';
import type { ChildRequest, ChildResult } from './types.ts';

const KB = 1024;
/** How long to wait for the pipes to close, which a process that could not be found may prevent for ever. */
const DRAIN_MS = 1000;
/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

type Outcome = Omit<ChildResult, 'wallMs'>;
type Ending = ChildResult['ending'];

/**
 * Runs a command to its end and leaves nothing of it running.
 * Rejects only when the log, `onLine` or the guardian fails, and ends the child first.
 */
export async function runChild(request: ChildRequest): Promise<ChildResult> {
  const began = performance.now();
  const log = openLog(request.logFile);
  try {
    return { ...(await run(request, log)), wallMs: Math.round(performance.now() - began) };
  } finally {
    log.close();
  }
}

async function run(request: ChildRequest, log: Log): Promise<Outcome> {
  if (request.signal?.aborted) return { ending: 'aborted', exitCode: null, output: '', stderrTail: '' };
  const { command, input, guardian } = request;
  const [program, ...args] = typeof command === 'string' ? ['/bin/sh', '-c', '--', command] : command;
  const cwd = resolve(request.cwd);
  const token = randomBytes(8).toString('hex');
  let child: ResultPromise;
  try {
    child = execa(program, args, {
      cwd,
      env: childEnvironment({ ...request.env, PWD: cwd, ...markerOf(guardian.token), ...markerOf(token) }),
      extendEnv: false,
      detached: true,
      stdin: input === undefined ? 'ignore' : 'pipe',
      buffer: false,
      reject: false,
    });
    if (child.pid === undefined) throw (await child).cause;
  } catch (error) {
    const output = `Cannot start ${program}: ${whyNotStarted(error, cwd)}`;
    log.write(`${output}\n`);
    return { ending: 'not-started', exitCode: null, output, stderrTail: output };
  }
  // A child is free not to read its input.
  child.stdin?.on('error', () => {}).end(input);
  return supervise(child, child.pid, token, request, log);
}

function whyNotStarted(error: unknown, cwd: string): string {
  if (!existsSync(cwd)) return `the folder ${cwd} does not exist`;
  const reasons: Record<string, string> = {
    ENOENT: 'the program was not found',
    EACCES: 'the program is not executable',
    E2BIG: 'its arguments or environment are too long',
  };
  return reasons[codeOf(error) ?? ''] ?? messageOf(error);
}

async function supervise(
  child: ResultPromise,
  pid: number,
  token: string,
  request: ChildRequest,
  log: Log,
): Promise<Outcome> {
  const { guardian, signal, onLine } = request;
  // Node has not reaped the child yet, so even one that has already exited still has its start time.
  const id = { pid, start: statusOf(pid)?.start ?? '' };
  const family = new Family(token, [id], id);
  const stopWatching = watchFamily(family);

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
  const endAfter = (ms: number, ending: Ending): NodeJS.Timeout =>
    setTimeout(() => end(ending), Math.min(ms, LONGEST_TIMER_MS));
  const deadline = endAfter(request.timeoutMs, 'timeout');
  let silence = request.silenceMs ? endAfter(request.silenceMs, 'silent') : undefined;
  const abort = (): void => end('aborted');
  signal?.addEventListener('abort', abort);
  child.once('exit', () => end('exited'));

  const output = new Excerpt(16 * KB, 48 * KB);
  const errors = new Excerpt(0, 8 * KB);
  const lines = onLine && splitLines(onLine);
  const collect = (stream: Readable | null, also?: { add(chunk: Buffer): void }): void => {
    stream?.on('data', (chunk: Buffer) =>
      attempt(() => {
        silence?.refresh();
        log.write(chunk);
        output.add(chunk);
        also?.add(chunk);
      }),
    );
  };
  collect(child.stdout, lines);
  collect(child.stderr, errors);
  const closed = new Promise<void>((resolve) => child.once('close', () => resolve()));
  attempt(() => guardian.started(id));

  const ending = await ended;
  clearTimeout(deadline);
  clearTimeout(silence);
  silence = undefined;
  signal?.removeEventListener('abort', abort);
  stopWatching();
  await endFamily(family);
  await drain(child, closed);

  attempt(() => lines?.end());
  guardian.ended(id);
  if (failures.length > 0) throw failures[0];
  const exitCode = child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'];
  return { ending, exitCode, output: output.text(), stderrTail: errors.text() };
}

async function drain(child: ResultPromise, closed: Promise<void>): Promise<void> {
  await new Promise<void>((resolve) => {
    // The immediate lets a busy event loop read what is already in the pipes.
    const timer = setTimeout(() => setImmediate(resolve), DRAIN_MS);
    void closed.then(() => resolve(clearTimeout(timer)));
  });
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
  child.unref();
}
