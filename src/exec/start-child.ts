import { execFileSync } from 'node:child_process';
import { closeSync, constants, existsSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { execa, type Options, type ResultPromise } from 'execa';
import { codeOf, messageOf } from '../support/errors.ts';
import { countFreeHandles, isOutOfHandles, requireHandles } from '../support/handles.ts';
import { childEnvironment, markerVariable } from './environment.ts';
import { needsRealPipes, statusOf } from './platform.ts';
import { confine } from './sandbox.ts';
import type { ChildRequest, ProcessId } from './types.ts';

const START_FAILURES: Record<string, string> = {
  ENOENT: 'the program was not found',
  EACCES: 'the program is not executable',
  E2BIG: 'its arguments or environment are too long',
};

/** Creating pipes starts a process, so they are created in batches that use at most a quarter of the free handles. */
const MAX_PIPES_PER_BATCH = 24;
const FREE_HANDLES_PER_PIPE = 8;

export interface StartedChild {
  subprocess: ResultPromise;
  id: ProcessId;
  stdout: Readable;
  stderr: Readable;
}

/**
 * Starts a child in its own session, marked with `token` and the token of `tracker`. On failure, returns the reason.
 */
export async function startChild(request: ChildRequest, token: string): Promise<StartedChild | string> {
  const { command, input, tracker, sandbox } = request;
  const cwd = resolve(request.cwd);
  const plain = {
    argv: typeof command === 'string' ? (['/bin/sh', '-c', '--', command] as const) : command,
    env: childEnvironment({ ...request.env, PWD: cwd, ...markerVariable(tracker.token), ...markerVariable(token) }),
  };
  const { argv, env } = sandbox ? confine(sandbox, plain.argv, cwd, plain.env) : plain;
  const [program, ...args] = argv;
  const stdio = openStdio(input);
  try {
    requireHandles();
    const subprocess: ResultPromise = execa(program, args, {
      cwd,
      env,
      extendEnv: false,
      detached: true,
      // execa takes any descriptor, though its types list only the first few.
      stdio: (stdio ? [...stdio.fds] : 'pipe') as Options['stdio'],
      buffer: false,
      reject: false,
    });
    const { pid } = subprocess;
    const { stdout, stderr } = stdio ?? subprocess;
    if (pid === undefined || !stdout || !stderr) throw (await subprocess).cause;
    // A child may exit without reading its input.
    subprocess.stdin?.on('error', () => {}).end(input);
    // Node has not reaped the child yet, so even one that has already exited still has its start time.
    return { subprocess, id: { pid, start: statusOf(pid)?.start ?? '' }, stdout, stderr };
  } catch (error) {
    stdio?.stdout.destroy();
    stdio?.stderr.destroy();
    // This is not the command's fault, so it is not reported as the command's failure.
    if (isOutOfHandles(error)) throw error;
    const reason = START_FAILURES[codeOf(error) ?? ''] ?? messageOf(error);
    return `Cannot start ${program}: ${existsSync(cwd) ? reason : `the folder ${cwd} does not exist`}`;
  } finally {
    closeChildEnds(stdio);
  }
}

interface Pipe {
  read: number;
  write: number;
}

interface Stdio {
  /** The child's ends of the streams. Close them once it has started. */
  fds: [stdin: number, stdout: number, stderr: number];
  stdout: Socket;
  stderr: Socket;
}

const spare: Pipe[] = [];

/**
 * Opens real pipes for a child's output, and a file for its input. Node's own pipes are sockets, which Linux cannot
 * open by name, so `echo x > /dev/stderr` and `cat /dev/stdin` would fail although they work in a terminal. Returns
 * undefined if Node's pipes are good enough, or if there is no `mkfifo` or temporary folder.
 */
function openStdio(input: string | undefined): Stdio | undefined {
  if (!needsRealPipes()) return undefined;
  try {
    if (spare.length < 2) inTemporaryFolder(makePipes);
    const stdin = input === undefined ? openSync('/dev/null', 'r') : openInput(input);
    const [out, err] = spare.splice(0, 2) as [Pipe, Pipe];
    const reader = ({ read }: Pipe): Socket => new Socket({ fd: read, readable: true, writable: false });
    return { fds: [stdin, out.write, err.write], stdout: reader(out), stderr: reader(err) };
  } catch (error) {
    if (isOutOfHandles(error)) throw error;
    return undefined;
  }
}

function closeChildEnds(stdio: Stdio | undefined): void {
  for (const fd of stdio?.fds.splice(0) ?? []) closeSync(fd);
}

function makePipes(folder: string): void {
  const affordable = countFreeHandles(MAX_PIPES_PER_BATCH * FREE_HANDLES_PER_PIPE) / FREE_HANDLES_PER_PIPE;
  const paths = Array.from({ length: Math.max(2, Math.floor(affordable)) }, (_, index) => join(folder, String(index)));
  execFileSync('mkfifo', paths, { stdio: 'ignore' });
  for (const path of paths) {
    const read = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    spare.push({ read, write: openSync(path, constants.O_WRONLY) });
  }
}

function openInput(input: string): number {
  return inTemporaryFolder((folder) => {
    writeFileSync(join(folder, 'input'), input);
    return openSync(join(folder, 'input'), 'r');
  });
}

/** Runs `use` in a temporary folder. Files that it opens there stay usable after the folder is deleted. */
function inTemporaryFolder<T>(use: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'lanes-stdio-'));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
