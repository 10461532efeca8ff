import type { Sandbox } from './sandbox.ts';

/** A pid can be reused, so a process is identified by its pid together with its start time. */
export interface ProcessId {
  pid: number;
  start: string;
}

/** macOS hides the environment of its own shells, so a process's task is recorded and not read from there. */
export interface TrackedProcess extends ProcessId {
  task?: string;
  isHook?: boolean;
}

/** Marks and records the children of one Laneway process, so that another process can kill them after a crash. */
export interface ProcessTracker {
  /** A string of letters and digits that every descendant has in its environment. */
  readonly token: string;
  /** Called for the child, and later for each descendant in which the token cannot be seen. */
  started(child: TrackedProcess): void;
  ended(child: ProcessId): void;
}

export interface ChildRequest {
  /** A string runs through the shell; a list is a program and its arguments. */
  command: string | readonly [string, ...string[]];
  cwd: string;
  /** Added to the inherited environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  sandbox?: Sandbox;
  input?: string;
  /** Receives stdout and stderr as they arrive, up to the log's size limit. */
  logFile: string;
  timeoutMs: number;
  silenceMs?: number;
  /** Receives each line of stdout. Overlong lines are skipped. */
  onLine?: (line: string) => void;
  signal?: AbortSignal;
  tracker: ProcessTracker;
}

export interface ChildResult {
  ending: 'exited' | 'timeout' | 'silent' | 'aborted' | 'not-started';
  /** For a signal, this is 128 plus the signal's number. It is null if the child never started. */
  exitCode: number | null;
  /** The start and the end of stdout and stderr combined, or the reason why the child did not start. */
  output: string;
  stderrTail: string;
}
