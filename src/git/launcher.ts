// Forking Node costs several times what a small git call does, and a task makes some thirty of them.
// So git is started by long-lived shells, each of which runs one call at a time.
import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { execa, type ResultPromise } from 'execa';
import { requireHandles, spareHandles } from '../support/handles.ts';
import { timerAfter } from '../support/timer.ts';

export interface Call {
  cwd: string;
  env: Record<string, string>;
  args: readonly string[];
  input: Buffer | undefined;
  /** Stdout past this is dropped. */
  maxBytes: number;
}

export interface CallResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

const TIMEOUT_MS = 30 * 60_000;
const IDLE_MS = 3000;
/** With fewer file handles to spare, calls take turns on the shells that there are. */
const HANDLES_LEFT_FREE = 96;
const MOST_STDERR = 1_000_000;
/** The exit code of a call whose shell was lost. */
const LOST = 128;

/** Runs git calls in one environment, on as many shells as are needed at once. */
export class Launcher {
  private readonly idle: Shell[] = [];
  private readonly calls = new Set<Promise<CallResult>>();

  constructor(private readonly env: Record<string, string>) {}

  async run(call: Call): Promise<CallResult> {
    let shell = this.takeIdle();
    while (!shell && this.calls.size > 0 && spareHandles(HANDLES_LEFT_FREE) < HANDLES_LEFT_FREE) {
      await Promise.race(this.calls).catch(() => {});
      shell = this.takeIdle();
    }
    const chosen = shell ?? new Shell(this.env);
    const result = chosen.run(call).finally(() => {
      this.calls.delete(result);
      this.idle.push(chosen);
    });
    this.calls.add(result);
    return result;
  }

  private takeIdle(): Shell | undefined {
    let shell = this.idle.pop();
    while (shell && !shell.isUsable) shell = this.idle.pop();
    return shell;
  }
}

class Shell {
  isUsable = true;
  private readonly subprocess: ResultPromise;
  private timer: NodeJS.Timeout | undefined;

  constructor(env: Record<string, string>) {
    requireHandles();
    // In a session of its own, git is not cut off mid-write by Ctrl-C or by the death of this process.
    // The shell then ends by itself, at the end of its input.
    this.subprocess = execa('/bin/sh', {
      cwd: '/',
      env,
      extendEnv: false,
      detached: true,
      buffer: false,
      reject: false,
    });
    this.subprocess.stdin?.on('error', () => {});
    void this.subprocess.then(() => this.retire());
  }

  async run(call: Call): Promise<CallResult> {
    const { stdin, stdout, stderr, pid } = this.subprocess;
    if (!stdin || !stdout || !stderr || pid === undefined) throw (await this.subprocess).cause;
    const end = randomUUID();
    const script = scriptFor(call, end);
    this.keepAlive(true, TIMEOUT_MS, () => process.kill(-pid, 'SIGKILL'));
    stdin.write(script);
    const [out, err] = await Promise.all([readUpTo(stdout, end, call.maxBytes), readUpTo(stderr, end, MOST_STDERR)]);
    this.keepAlive(false, IDLE_MS, () => this.retire());
    if (out.code === undefined) this.retire();
    return {
      code: out.code ?? LOST,
      stdout: out.bytes,
      stderr: out.code === undefined ? 'it was killed or timed out' : err.bytes.toString(),
    };
  }

  /** Only a shell at work keeps this process alive. */
  private keepAlive(isBusy: boolean, forMs: number, then: () => void): void {
    clearTimeout(this.timer);
    this.timer = timerAfter(forMs, then).unref();
    const { stdin, stdout, stderr } = this.subprocess;
    for (const handle of [this.subprocess, ...([stdin, stdout, stderr] as Socket[])])
      handle[isBusy ? 'ref' : 'unref']();
  }

  private retire(): void {
    this.isUsable = false;
    this.subprocess.stdin?.end();
  }
}

/** In braces, so that a script that arrives cut short does not run at all. Both outputs end on `end` and the exit code. */
function scriptFor({ cwd, env, args, input }: Call, end: string): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)} && `);
  const git = `(cd ${quote(cwd)} && ${exports.join('')}exec git ${args.map(quote).join(' ')})`;
  const fed = input ? `printf -- '${asPrintfFormat(input)}' 2>/dev/null | ${git}` : `${git} </dev/null`;
  return `{ ${fed}; set -- $?; printf '${end}%03d' $1; printf '${end}%03d' $1 >&2; }\n`;
}

function quote(word: string): string {
  if (word.includes('\0')) throw new Error('An argument for git holds a NUL character.');
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

function asPrintfFormat(bytes: Buffer): string {
  return bytes
    .toString('latin1')
    .replace(/[^\w ./:-]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
}

/** Reads one call's output. There is no code when the stream closed first. */
function readUpTo(
  stream: Readable,
  end: string,
  maxBytes: number,
): Promise<{ bytes: Buffer; code: number | undefined }> {
  const endLength = end.length + 3;
  const chunks: Buffer[] = [];
  let length = 0;
  let tail = '';
  return new Promise((resolve) => {
    const finish = (code?: number): void => {
      stream.off('data', onData).off('close', onClose);
      resolve({
        bytes: Buffer.concat(chunks).subarray(0, Math.min(maxBytes, code === undefined ? length : length - endLength)),
        code,
      });
    };
    const onClose = (): void => finish();
    const onData = (chunk: Buffer): void => {
      if (length < maxBytes) chunks.push(chunk);
      length += chunk.length;
      tail = (tail + chunk.subarray(-endLength).toString('latin1')).slice(-endLength);
      if (tail.length === endLength && tail.startsWith(end)) finish(Number(tail.slice(end.length)));
    };
    if (stream.destroyed) finish();
    else stream.on('data', onData).on('close', onClose);
  });
}
