import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { execa, type Options, type ResultPromise } from 'execa';
import { codeOf, messageOf } from '../support/errors.ts';
import { isOutOfHandles, requireHandles } from '../support/handles.ts';
import { childEnvironment, markerOf } from './environment.ts';
import { statusOf } from './platform.ts';
import { closeChildEnds, openStdio } from './stdio.ts';
import type { ChildRequest, ProcessId } from './types.ts';

export interface StartedChild {
  subprocess: ResultPromise;
  id: ProcessId;
  stdout: Readable;
  stderr: Readable;
}

const START_FAILURES: Record<string, string> = {
  ENOENT: 'the program was not found',
  EACCES: 'the program is not executable',
  E2BIG: 'its arguments or environment are too long',
};

/**
 * Starts a child in its own session, marked with `token` and the token of `guardian`. On failure, returns the reason.
 */
export async function startChild(request: ChildRequest, token: string): Promise<StartedChild | string> {
  const { command, input, guardian } = request;
  const [program, ...args] = typeof command === 'string' ? ['/bin/sh', '-c', '--', command] : command;
  const cwd = resolve(request.cwd);
  const stdio = openStdio(input);
  try {
    requireHandles();
    const subprocess: ResultPromise = execa(program, args, {
      cwd,
      env: childEnvironment({ ...request.env, PWD: cwd, ...markerOf(guardian.token), ...markerOf(token) }),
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
