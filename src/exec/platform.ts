// Everything that differs between Linux, which has /proc, and macOS, which has ps.
import { spawn, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { uptime } from 'node:os';
import { isOutOfHandles } from '../support/handles.ts';
import { markerName } from './environment.ts';
import type { ProcessId } from './types.ts';

interface ProcessStatus extends ProcessId {
  parent: number;
  /** The ids of the process group and, if the system reports it, the session. Each is the pid of its leader. */
  leaders: number[];
  zombie: boolean;
  /** Whether a signal has stopped it, as Ctrl-Z does. */
  suspended: boolean;
}

export interface LiveProcess extends ProcessStatus {
  /** Each variable is preceded by a NUL. It is empty if the environment cannot be read. */
  environment: string;
}

const onLinux = (): boolean => process.platform === 'linux';

/** Whether `/dev/stdin`, `/dev/stdout` and `/dev/stderr` cannot be opened when they are sockets. */
export const needsRealPipes = onLinux;

export const hasBubblewrap = onLinux;

/** Returns a process's status, even if it has exited and has not been reaped yet. */
export function statusOf(pid: number): ProcessStatus | undefined {
  if (!Number.isInteger(pid) || pid <= 0) return undefined;
  return onLinux() ? readStat(pid) : runPs(['ww', '-p', String(pid)])[0];
}

export function identify(pid: number): ProcessId | null {
  const status = statusOf(pid);
  return status && !status.zombie ? { pid, start: status.start } : null;
}

export function isAlive(id: ProcessId): boolean {
  return identify(id.pid)?.start === id.start;
}

/**
 * Lists the live processes. With `since`, those that started before that process may be skipped, which is much faster.
 */
export function listProcesses(since?: ProcessId): LiveProcess[] {
  return onLinux() ? scanProc(since) : runPs(['axeww']).filter(({ zombie }) => !zombie);
}

export function hasVariable({ environment }: LiveProcess, name: string): boolean {
  return environment.includes(`\0${name}=`);
}

export function processesWithMarker(token: string): ProcessId[] {
  return listProcesses()
    .filter((live) => hasVariable(live, markerName(token)))
    .map(({ pid, start }) => ({ pid, start }));
}

/** Returns whether a process has a file open, or undefined if the system cannot tell. */
export function hasFileOpen(pid: number, file: string): boolean | undefined {
  try {
    const { dev, ino } = statSync(file);
    return readdirSync(`/proc/${pid}/fd`).some((fd) => {
      const open = statSync(`/proc/${pid}/fd/${fd}`, { throwIfNoEntry: false });
      return open?.ino === ino && open.dev === dev;
    });
  } catch {
    return undefined;
  }
}

export function notifyDesktop(title: string, body: string): void {
  // The texts are passed as arguments, so they cannot inject script. Notification daemons read the body as markup.
  const escaped = body.replace(/[\\&<>]/g, (sign) => MARKUP_ESCAPES[sign] ?? sign);
  const script = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];
  const [program, ...args] = onLinux()
    ? ['notify-send', '--app-name=Laneway', '--', title, escaped]
    : ['osascript', ...script.flatMap((line) => ['-e', line]), '--', title, body];
  try {
    spawn(program, args, { stdio: 'ignore', timeout: 10_000 })
      .on('error', () => {})
      .unref();
  } catch {
    // Notifications are best effort, so text that cannot be passed as an argument is not an error.
  }
}

/** Stops the machine from sleeping, where it has a command for that. Returns a function that allows sleep again. */
export function preventSleep(): () => void {
  const [program, ...args] = onLinux()
    ? ['systemd-inhibit', '--what=idle:sleep', '--who=Laneway', '--why=Lanes are running']
    : ['caffeinate', '-i'];
  // `cat` ends when its input closes, so the machine can sleep again even if this process is killed.
  const child = spawn(program, [...args, 'cat'], { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
  child.on('error', () => {}).unref();
  return () => void child.stdin?.destroy();
}

const MARKUP_ESCAPES: Record<string, string> = { '\\': '\\\\', '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const TICKS_PER_SECOND = 100;
const KERNEL_THREAD_FLAG = 0x200000;
const MAX_SCANS = 5;
const MAX_ENVIRONMENT_READS = 25;

let bootId: string | undefined;

function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch (error) {
    // Running out of file handles must not make a live process look dead.
    if (isOutOfHandles(error)) throw error;
    return undefined;
  }
}

function readStat(pid: number): (ProcessStatus & { running: boolean; kernel: boolean }) | undefined {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  // The program's name is in parentheses, and may itself contain spaces and parentheses.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parent, group, session, , , flags] = fields;
  bootId ??= readProc('sys/kernel/random/boot_id')?.trim() ?? '';
  return {
    pid,
    start: `${fields[19]}@${bootId}`,
    parent: Number(parent),
    leaders: [Number(group), Number(session)],
    // A process whose first thread has ended shows as a zombie while its other threads run.
    zombie: (state === 'Z' || state === 'X') && Number(fields[17]) <= 1,
    suspended: state === 'T',
    running: state === 'R' || state === 'D',
    kernel: (Number(flags) & KERNEL_THREAD_FLAG) !== 0,
  };
}

const startTicks = ({ start }: ProcessId): number => Number.parseInt(start, 10);

/** Pids increase until they wrap around, and they cannot go all the way round within one second. */
function lowestPidSince(since: ProcessId): number {
  const recent = Math.abs(uptime() - startTicks(since) / TICKS_PER_SECOND) < 1;
  const newestPid = Number(readProc('loadavg')?.split(' ')[4]);
  return recent && newestPid >= since.pid ? since.pid : 1;
}

function scanProc(since: ProcessId | undefined): LiveProcess[] {
  const found: LiveProcess[] = [];
  const seen = new Set<number>();
  // A process that exits during a scan may have forked first, as daemons do, so the scan is repeated.
  for (let scan = 0, again = true; again && scan < MAX_SCANS; scan++) {
    again = false;
    const pids = readdirSync('/proc').map(Number);
    const lowest = since ? lowestPidSince(since) : 1;
    for (const pid of pids.filter((pid) => pid >= lowest && !seen.has(pid))) {
      seen.add(pid);
      const status = readStat(pid);
      if (status && (status.kernel || (since && startTicks(status) < startTicks(since)))) continue;
      const environment = status && !status.zombie ? readEnvironment(pid) : '';
      if (!environment) again = true;
      if (status && !status.zombie) found.push({ ...status, environment });
    }
  }
  return found;
}

/** The environment reads as empty during an exec, so an empty result is trusted only once the process is sleeping. */
function readEnvironment(pid: number): string {
  for (let reads = 0, isSleeping = false; reads < MAX_ENVIRONMENT_READS; reads++) {
    const text = readProc(`${pid}/environ`);
    if (text) return `\0${text}`;
    if (text === undefined || isSleeping) break;
    isSleeping = !readStat(pid)?.running;
    if (!isSleeping) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
  return '';
}

const PS_ROW = /^ *(\d+) +(\d+) +(\d+) +(\S+) +(\w+ +\w+ +\d+ +[\d:]+ +\d+) (.*)$/gm;

function runPs(selection: string[]): LiveProcess[] {
  const columns = ['pid', 'ppid', 'pgid', 'stat', 'lstart', 'command'].flatMap((name) => ['-o', `${name}=`]);
  const { stdout, error } = spawnSync('/bin/ps', [...selection, ...columns], {
    // The start time is compared as text, so it must not depend on the caller's locale or time zone.
    env: { LC_ALL: 'C', TZ: 'UTC' },
    encoding: 'utf8',
    maxBuffer: 256 * 1024 * 1024,
  });
  if (error) throw error;
  return [...stdout.matchAll(PS_ROW)].map(([, pid, parent, group, state = '', start = '', command = '']) => ({
    pid: Number(pid),
    start,
    parent: Number(parent),
    leaders: [Number(group)],
    zombie: state.startsWith('Z'),
    suspended: state.startsWith('T'),
    environment: command.replaceAll(' ', '\0'),
  }));
}
