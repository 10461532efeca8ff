import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isOutOfHandles, spareHandles } from '../support/handles.ts';
import { needsRealPipes } from './platform.ts';

/** Creating pipes starts a process, so they are created in batches that use at most a quarter of the free handles. */
const MAX_PIPES_PER_BATCH = 24;
const FREE_HANDLES_PER_PIPE = 8;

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
export function openStdio(input: string | undefined): Stdio | undefined {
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

export function closeChildEnds(stdio: Stdio | undefined): void {
  for (const fd of stdio?.fds.splice(0) ?? []) closeSync(fd);
}

function makePipes(folder: string): void {
  const affordable = spareHandles(MAX_PIPES_PER_BATCH * FREE_HANDLES_PER_PIPE) / FREE_HANDLES_PER_PIPE;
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
