/** A process id can be reused; with its start time it names one process for ever. */
export interface ProcessId {
  pid: number;
  start: string;
}

/** Marks and records the children of one Laneway process, so that another can end them after a crash. */
export interface Guardian {
  /** Letters and digits. Every descendant carries it in its environment. */
  readonly token: string;
  started(child: ProcessId): void;
  ended(child: ProcessId): void;
}

export interface ChildRequest {
  /** A string runs through the shell; a list is a program and its arguments. */
  command: string | readonly [string, ...string[]];
  cwd: string;
  /** Added to the inherited environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  input?: string;
  /** Gets stdout and stderr as they come, capped. */
  logFile: string;
  timeoutMs: number;
  silenceMs?: number;
  /** Gets each line of stdout. Overlong lines are skipped. */
  onLine?: (line: string) => void;
  signal?: AbortSignal;
  guardian: Guardian;
}

export interface ChildResult {
  ending: 'exited' | 'timeout' | 'silent' | 'aborted' | 'not-started';
  /** 128 plus the number for a signal; null when it never started. */
  exitCode: number | null;
  /** The start and the end of stdout and stderr together, or why it did not start. */
  output: string;
  stderrTail: string;
}
